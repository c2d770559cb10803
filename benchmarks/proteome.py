"""Whole `cristae predict` processes, with nothing cached, beside the paper's way.

The paper's way is transformers embedding with 650M in fp32. It is timed on a sample, and scaled by
residues.

python benchmarks/proteome.py PROTEINS [--sample N] [--keep FOLDER]
"""

import argparse
import tempfile
from pathlib import Path

from common import CRISTAE, fresh_cache, run, sample, with_transformers, write_fasta

PAPER_LIMIT = 4096  # Mito-Mixer's authors embed no more of a protein than this


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("proteins", type=Path)
    parser.add_argument("--sample", type=int)
    parser.add_argument("--keep", type=Path, help="a folder for the predictions")
    arguments = parser.parse_args()
    proteins = sample(arguments.proteins, arguments.sample)
    timed = [p.sequence[:PAPER_LIMIT] for p in sample(arguments.proteins, 16)]
    rate = sum(map(len, timed)) / with_transformers("650M", timed)[1]
    baseline = sum(len(protein.sequence[:PAPER_LIMIT]) for protein in proteins) / rate
    print(f"{len(proteins)} proteins; the paper's way: {rate:.0f} residues/s, {baseline:.0f} s")
    print("model\tseconds\tratio\tpeak GB\trerun seconds\trerun ratio")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fresh_cache(folder / "cache")
        path = write_fasta(proteins, folder / "proteins.fasta")
        for model in ("default", "fast"):
            output = (arguments.keep or folder) / f"{model}.tsv"
            first, again = (
                run(*CRISTAE, "predict", path, "--model", model, "-o", output) for _ in "12"
            )
            print(
                f"{model}\t{first.seconds:.1f}\t{baseline / first.seconds:.1f}\t"
                f"{first.gigabytes:.2f}\t{again.seconds:.1f}\t{first.seconds / again.seconds:.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
