"""Time the sequence descriptors beside propy3, check that they agree, and time a whole proteome.

    OMP_NUM_THREADS=1 python benchmarks/descriptors.py proteome.fasta.gz

Both sides compute what propy3 offers: adjacent dipeptides, PseAAC at λ = 45, and 30 lags of
autocorrelation on the ten scales. Most of propy3's time goes to PseAAC, where it standardises the
scales again for every pair of residues, so the ratio is also given without it.
"""

import argparse
import timeit
from collections.abc import Callable, Iterable

import numpy as np
from propy import AAComposition, Autocorrelation, PseudoAAC

from cristae.descriptors import AMINO_ACIDS, SCALES, Descriptors
from cristae.io.sequences import read_proteins

SEQUENCE_KINDS = ("dipeptide", "pseaac", "autocorrelation")
PROPY_SCALES = {
    name: dict(zip(AMINO_ACIDS, scale.tolist(), strict=True)) for name, scale in SCALES.items()
}
PAIRS = [first + second for first in AMINO_ACIDS for second in AMINO_ACIDS]
SAMPLE_LENGTH = 300


def propy_dipeptides(sequence: str) -> list[float]:
    percentages = AAComposition.CalculateDipeptideComposition(sequence)
    return [percentages[pair] / 100 for pair in PAIRS]


def propy_pseaac(sequence: str) -> list[float]:
    scales = [PROPY_SCALES["hydrophobicity"], PROPY_SCALES["hydrophilicity"]]
    values = list(PseudoAAC.GetPseudoAAC(sequence, 45, 0.05, scales).values())
    composition = [values[PseudoAAC.AALetter.index(letter)] for letter in AMINO_ACIDS]
    return [percentage / 100 for percentage in composition + values[20:]]


def propy_autocorrelation(sequence: str) -> list[float]:
    compute = Autocorrelation.CalculateEachNormalizedMoreauBrotoAuto
    by_scale = [compute(sequence, scale, name) for name, scale in PROPY_SCALES.items()]
    return [value for values in by_scale for value in values.values()]


PROPY = dict(
    zip(SEQUENCE_KINDS, (propy_dipeptides, propy_pseaac, propy_autocorrelation), strict=True)
)


def ours(kinds: Iterable[str]) -> Descriptors:
    return Descriptors(tuple(kinds), gap=0, lags=30)


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeats))


def check_agreement(sequence: str) -> None:
    """To within propy3's rounding. Its autocorrelation has another definition, on z-scores."""
    [dipeptides], [pseaac] = (ours([kind]).compute([sequence]) for kind in SEQUENCE_KINDS[:2])
    unlike = [first != second for first, second in PAIRS]  # propy3 finds AA only once in AAA
    theirs = np.array(propy_dipeptides(sequence))
    np.testing.assert_allclose(dipeptides[unlike], theirs[unlike], atol=1e-4)
    np.testing.assert_allclose(pseaac, propy_pseaac(sequence), atol=2e-5)
    print("Dipeptides of unlike residues and all of PseAAC agree with propy3.")


def compare(sample: list[str]) -> None:
    def propy_seconds(kind: str) -> float:
        some = sample[:1] if kind == "pseaac" else sample  # it takes seconds a protein
        return seconds(lambda: [PROPY[kind](sequence) for sequence in some]) / len(some)

    def our_seconds(kinds: Iterable[str]) -> float:
        return seconds(lambda: ours(kinds).compute(sample), repeats=3) / len(sample)

    theirs = {kind: propy_seconds(kind) for kind in SEQUENCE_KINDS}
    rows = {kind: (kind,) for kind in SEQUENCE_KINDS}
    rows |= {"all but pseaac": ("dipeptide", "autocorrelation"), "all three": SEQUENCE_KINDS}
    print(f"{f'ms for {SAMPLE_LENGTH} residues':20}{'propy3':>10}{'cristae':>10}{'ratio':>10}")
    for name, kinds in rows.items():
        slow, fast = sum(theirs[kind] for kind in kinds), our_seconds(kinds)
        print(f"{name:20}{slow * 1000:10.2f}{fast * 1000:10.3f}{slow / fast:10.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the sequence descriptors.")
    parser.add_argument("proteome")
    proteins = read_proteins([parser.parse_args().proteome])
    sequences = [protein.sequence for protein in proteins if not protein.skipped]
    sample = [
        sequence[:SAMPLE_LENGTH]
        for sequence in sequences
        if len(sequence) >= SAMPLE_LENGTH and set(sequence) <= set(AMINO_ACIDS)
    ][:100]
    if not sample:
        parser.error(f"the proteome needs a protein of {SAMPLE_LENGTH} residues or more")
    check_agreement(sample[0])
    compare(sample)
    elapsed = seconds(lambda: Descriptors(SEQUENCE_KINDS).compute(sequences))
    residues = sum(map(len, sequences))
    print(f"{len(sequences):,} proteins, {residues:,} residues, 565 columns: {elapsed:.2f} s")


if __name__ == "__main__":
    main()
