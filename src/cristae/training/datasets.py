"""Labelled proteins as one table, with one label for each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from cristae.io.accessions import accession
from cristae.io.benchmarks import benchmark_name, load_benchmark
from cristae.io.labels import LabelledSet, read_labelled
from cristae.models.folder import sequence_hash
from cristae.protein import EITHER_MEMBRANE, MITOCHONDRIAL, NOT_MITOCHONDRIAL, Compartment

COMPARTMENTS = [place.value for place in Compartment]
_MEMBRANES = {Compartment.INNER_MEMBRANE, Compartment.OUTER_MEMBRANE, EITHER_MEMBRANE}
_EXPERIMENTAL = "swissprot"  # the one named set whose every label has experimental evidence


class Dataset(NamedTuple):
    """`table` has the columns id, sequence and label. `notes` are for the user, before training."""

    table: pd.DataFrame
    notes: list[str]


def load_dataset(sources: Sequence[str | Path]) -> Dataset:
    """Benchmarks by name, and files. The files together make one set."""
    names = [name for source in sources if (name := _named(source))]
    sets = {name: load_benchmark(name) for name in names}
    if files := [source for source in sources if not _named(source)]:
        sets[", ".join(map(str, files))] = read_labelled(files)
    notes = [f"{name}: {note}" for name, found in sets.items() for note in found.notes]
    if len(sets) == 1:  # as it stands, repeats included, so that counts match its publication
        (only,) = sets.values()
        rows = [(p.id, p.sequence, _common_label(p.labels)) for p in only.proteins]
    else:
        rows, disputed = _merge(sets)
        if disputed:
            notes.append(
                f"The sets disagree on {len(disputed):,} proteins ({', '.join(disputed[:5])}…). "
                "Experimental evidence decides, then the majority, then what all agree on."
            )
    table = pd.DataFrame(rows, columns=["id", "sequence", "label"], dtype=object)
    if unsettled := int(table["label"].isna().sum()):
        notes.append(f"Left out, as labelled both mitochondrial and not: {unsettled:,} proteins.")
    return Dataset(table.dropna().reset_index(drop=True), notes)


def _named(source: str | Path) -> str | None:
    return None if Path(source).is_file() else benchmark_name(str(source))


def _common_label(labels: Iterable[str]) -> str | None:
    """The most specific label that is true if any of these is."""
    labels = set(map(str, labels))
    if len(labels) == 1:
        return labels.pop()
    if NOT_MITOCHONDRIAL in labels:
        return None
    return EITHER_MEMBRANE if labels <= _MEMBRANES else MITOCHONDRIAL


def _merge(sets: dict[str, LabelledSet]) -> tuple[list[tuple], list[str]]:
    """One row for each protein, which is known by its accession or by its sequence."""
    proteins: list[tuple[str, str, dict[str, frozenset[str]]]] = []
    known: dict[str, int] = {}
    for name in sorted(sets, key=lambda name: name != _EXPERIMENTAL):  # it has the newest sequences
        for protein in sets[name].proteins:
            key = accession(protein.id)
            row = known.get(protein.sequence, known.get(key, len(proteins)))
            # Users' ids such as "1" repeat between files, so an id alone is not enough.
            if row < len(proteins) and not _overlap(proteins[row][1], protein.sequence):
                row = len(proteins)
            if row == len(proteins):
                proteins.append((protein.id, protein.sequence, {}))
            known[key] = known[protein.sequence] = row
            votes = proteins[row][2]
            votes[name] = votes.get(name, frozenset()) | protein.labels
    rows, disputed = [], []
    for id, sequence, votes in proteins:
        labels = frozenset().union(*votes.values())
        places = [found.intersection(COMPARTMENTS) for found in votes.values()]
        if len(set(filter(None, places))) > 1:
            disputed.append(id)
        if NOT_MITOCHONDRIAL not in labels and any(places):
            counts = Counter(place for found in places for place in found)
            majority = frozenset(place for place in counts if counts[place] == max(counts.values()))
            labels = votes.get(_EXPERIMENTAL, frozenset()).intersection(COMPARTMENTS) or majority
        rows.append((id, sequence, _common_label(labels)))
    return rows, disputed


def _overlap(first: str, second: str) -> bool:
    """Whether these could be two versions of one entry."""
    return first == second or any(
        first[i : i + 12] in second for i in range(0, len(first) - 11, 12)
    )


def lowest_hashes(sequences: Iterable[str], count: int) -> np.ndarray:
    """A sample by sequence alone. Samples of overlapping sets overlap, and share embeddings."""
    return np.argsort([sequence_hash(sequence) for sequence in sequences], kind="stable")[:count]
