"""What a model was trained on, so that an evaluation can set it and its homologues apart.

A model folder gets shared, so it names its training sequences by hash. The sequences themselves
stay in the cache of whoever trained it.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from cristae.errors import CristaeError
from cristae.io.benchmarks import benchmark_name
from cristae.models.folder import sequence_hash
from cristae.models.runtime import Runtime
from cristae.store import Store
from cristae.training.datasets import load_dataset


def record_training(sequences: Iterable[str], runtime: Runtime) -> dict[str, str]:
    """The entry of a model's record that `find_training` follows."""
    distinct = sorted(set(sequences))
    hashes = " ".join(sorted(map(sequence_hash, distinct)))
    if runtime.cache:
        Store("results").put({f"training {hashes}": " ".join(distinct).encode()})
    return {"training_hashes": hashes}


def find_training(record: dict[str, Any], trained_on: Sequence[str]) -> list[str]:
    """As much of a model's training data as is at hand."""
    stored = Store("results").get(f"training {record.get('training_hashes')}")
    sequences = stored.decode().split() if stored else []
    if trained_on:
        sequences += list(load_dataset(trained_on).table["sequence"])
    # Only names are looked up: the paths in a stranger's folder are not followed.
    for name in () if stored else filter(benchmark_name, record.get("data", [])):
        with suppress(CristaeError):  # the caller reports what is missing
            sequences += list(load_dataset([name]).table["sequence"])
    return sequences
