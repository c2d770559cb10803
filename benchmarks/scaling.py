"""Large runs with `fast`: ten times the input, a kill at 70%, two Dask workers, and titin's length.

python benchmarks/scaling.py PROTEINS [--residues N]

Inputs are distinct stretches of real proteins. `--residues` cuts them short, to save time.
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
    parser.add_argument("--residues", type=int)
    arguments = parser.parse_args()
    proteins = sample(arguments.proteins, None)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def command(some: list[Protein], cache: str, model: str = "fast") -> list:
            fresh_cache(folder / cache)
            path = write_fasta(some, folder / f"{cache}.fasta")
            return [*CRISTAE, "predict", path, "--model", model, "-o", folder / "out.tsv"]

        few, many = (stretches(proteins, count, arguments.residues) for count in (6_000, 60_000))
        small, large = run(*command(few, "small")), run(*command(many, "large"))
        print(f"6,000: {small}\n60,000: {large}")
        print(f"time ×{large.seconds / small.seconds:.2f}")
        print(f"memory ×{large.gigabytes / small.gigabytes:.2f}")

        killed = command(few, "killed")
        with suppress(subprocess.TimeoutExpired):
            subprocess.run(killed, timeout=0.7 * small.seconds)
        print(f"after a kill at 70%: {run(*killed).seconds / small.seconds:.2f} of the whole time")

        seconds = []
        for workers in (1, 2):
            shared = command(sample(arguments.proteins, 960), f"workers-{workers}")
            with LocalCluster(
                n_workers=workers, threads_per_worker=1, dashboard_address=None
            ) as cluster:
                seconds.append(run(*shared, "--scheduler", cluster.scheduler_address).seconds)
        print(
            f"one worker {seconds[0]:.1f} s, two {seconds[1]:.1f} s: ×{seconds[0] / seconds[1]:.2f}"
        )

        giant = [Protein("giant", "".join(protein.sequence for protein in proteins)[:35_000])]
        for model in ("default", "mito-mixer"):
            print(
                f"35,000 residues, {model}: {run(*command(giant, model, model), '--assume-mito')}"
            )


if __name__ == "__main__":
    main()
