"""Large runs: ten times the input, a kill at 70%, two Dask workers, and titin's length.

python benchmarks/scaling.py PROTEINS [--only PART...] [--residues N]

The first two take distinct stretches of real proteins. `--residues` cuts those short, to save time.
"""

import argparse
import random
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from common import CRISTAE, fresh_cache, run, sample, write_fasta
from distributed import LocalCluster

from cristae.protein import Protein

PARTS = ("growth", "resuming", "workers", "titin")


def stretches(proteins: list[Protein], count: int, residues: int | None) -> list[Protein]:
    rng = random.Random(count)
    found: dict[str, None] = {}
    while len(found) < count:
        sequence = rng.choice(proteins).sequence
        found["M" + sequence[rng.randint(1, 30) :][:residues]] = None
    return [Protein(f"p{number}", sequence) for number, sequence in enumerate(found)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("proteins", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--residues", type=int)
    arguments = parser.parse_args()
    proteins = sample(arguments.proteins, None)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def command(some: list[Protein], cache: str, model: str = "fast") -> list:
            fresh_cache(folder / cache)
            path = write_fasta(some, folder / f"{cache}.fasta")
            return [*CRISTAE, "predict", path, "--model", model, "-o", folder / "out.tsv"]

        if {"growth", "resuming"} & set(arguments.only):
            few = stretches(proteins, 6_000, arguments.residues)
            print(f"6,000: {(small := run(*command(few, 'small')))}", flush=True)

        if "resuming" in arguments.only:
            killed = command(few, "killed")
            with suppress(subprocess.TimeoutExpired):
                subprocess.run(killed, timeout=0.7 * small.seconds)
            share = run(*killed).seconds / small.seconds
            print(f"after a kill at 70%: {share:.2f} of the whole time", flush=True)

        if "growth" in arguments.only:
            large = run(*command(stretches(proteins, 60_000, arguments.residues), "large"))
            time, memory = (ten / one for ten, one in zip(large, small, strict=True))
            print(f"60,000: {large}: time ×{time:.2f}, memory ×{memory:.2f}", flush=True)

        if "workers" in arguments.only:
            seconds = []
            for workers in (1, 2):
                shared = command(sample(arguments.proteins, 960), f"workers-{workers}")
                with LocalCluster(
                    n_workers=workers, threads_per_worker=1, dashboard_address=None
                ) as cluster:
                    seconds.append(run(*shared, "--scheduler", cluster.scheduler_address).seconds)
            one, two = seconds
            print(f"one worker {one:.1f} s, two {two:.1f} s: ×{one / two:.2f}", flush=True)

        if "titin" in arguments.only:
            giant = [Protein("giant", "".join(protein.sequence for protein in proteins)[:35_000])]
            for model in ("default", "mito-mixer"):
                cost = run(*command(giant, model, model), "--assume-mito")
                print(f"35,000 residues, {model}: {cost}", flush=True)


if __name__ == "__main__":
    main()
