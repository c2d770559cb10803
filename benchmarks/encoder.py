"""The encoder beside transformers in fp32: the same proteins, all layers, all cores.

python benchmarks/encoder.py PROTEINS.fasta
"""

import sys
import time
from pathlib import Path

import numpy as np
from common import sample, with_transformers

from cristae.esm.backbone import PINNED
from cristae.esm.encoder import MAX_RESIDUES, Encoder
from cristae.hardware import allowed_cpus

COUNTS = {"8M": 60, "35M": 30, "150M": 16, "650M": 10}


def cosines(ours: list, theirs: list) -> np.ndarray:
    a, b = np.concatenate(ours), np.concatenate(theirs)
    return (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)


def main(path: Path) -> None:
    fitting = [p.sequence for p in sample(path, 200) if len(p.sequence) <= MAX_RESIDUES]
    print("size\tprecision\ttransformers residues/s\tours\tratio\tlowest cosine\tmean cosine")
    for size, count in COUNTS.items():
        sequences = sorted(fitting[:count], key=len, reverse=True)  # the order that runs use
        residues, depth = sum(map(len, sequences)), PINNED[size].depth
        expected, baseline = with_transformers(size, sequences)
        for precision in ("fp32", "int8"):
            encoder = Encoder(PINNED[size], precision=precision, threads=allowed_cpus())
            list(encoder.embed([sequences[0][:50]], [depth]))
            start = time.perf_counter()
            states = [found[depth] for found in encoder.embed(sequences, [depth])]
            seconds = time.perf_counter() - start
            agreement = cosines(states, expected)
            print(
                f"{size}\t{precision}\t{residues / baseline:.0f}\t{residues / seconds:.0f}\t"
                f"{baseline / seconds:.1f}\t{agreement.min():.6f}\t{agreement.mean():.6f}",
                flush=True,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
