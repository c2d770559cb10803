"""What the benchmarks share: samples, whole-process timings, and the baseline."""

import os
import random
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from cristae.io.sequences import read_proteins
from cristae.protein import Protein

CRISTAE = [sys.executable, "-m", "cristae"]


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


def sample(path: Path, count: int | None, seed: int = 0) -> list[Protein]:
    """Random proteins of a file, or all of them."""
    proteins = [protein for protein in read_proteins([path]) if not protein.skipped]
    return proteins if count is None else random.Random(seed).sample(proteins, count)


def write_fasta(proteins: list[Protein], path: Path) -> Path:
    path.write_text("".join(f">{protein.id}\n{protein.sequence}\n" for protein in proteins))
    return path


def run(*command: object) -> Cost:
    """A whole process's wall time and peak memory."""
    start = time.perf_counter()
    # Through GNU time: a child forked from this process would inherit its peak memory.
    timed = ["/usr/bin/time", "-f", "%M", *map(str, command)]
    result = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    return Cost(time.perf_counter() - start, int(result.stderr.split()[-1]) * 1024 / 1e9)


def fresh_cache(folder: Path) -> None:
    """Point `CRISTAE_CACHE` at a new folder that has the prepared weights and no results."""
    from cristae.storage import cache_folder

    folder.mkdir()
    (folder / "weights").symlink_to(cache_folder("weights").resolve())
    os.environ["CRISTAE_CACHE"] = str(folder)


def with_transformers(size: str, sequences: list[str]) -> tuple[list, float]:
    """Last-layer states in fp32, one protein a call (padding only slows a CPU), and the seconds.

    Importing and loading the model are not counted.
    """
    import torch
    from transformers import AutoTokenizer, EsmModel, logging

    from cristae.esm.backbone import PINNED

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    source, revision = PINNED[size].source, PINNED[size].revision
    model = EsmModel.from_pretrained(source, revision=revision, add_pooling_layer=False)
    for parameter in model.parameters():  # mapped weights could be dropped and read again mid-run
        parameter.data = parameter.data.clone()
    tokenizer = AutoTokenizer.from_pretrained(source, revision=revision)

    @torch.inference_mode()
    def embed(sequence: str) -> object:
        return model(**tokenizer(sequence, return_tensors="pt")).last_hidden_state[0, 1:-1].numpy()

    embed(sequences[0][:50])
    start = time.perf_counter()
    states = [embed(sequence) for sequence in sequences]
    return states, time.perf_counter() - start
