"""Features written out, for other people's models."""

import csv
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from cristae.errors import CristaeError
from cristae.io.sequences import ProteinFiles, require_usable
from cristae.io.writers import format_for, open_output, safe_cell
from cristae.models.batch import Batch
from cristae.models.features import Described, Pooled
from cristae.models.runtime import Runtime
from cristae.protein import Protein
from cristae.storage import atomic


def export_features(
    features: Described | Pooled, proteins: ProteinFiles, runtime: Runtime, path: Path
) -> None:
    """A table, or .npz arrays `ids`, `columns` and `features`. A skipped record's row is NaN."""
    require_usable(proteins)
    rows = _rows(features, proteins, runtime)
    if path.suffix.lower() == ".npz":
        ids, values = zip(*((protein.id, row) for protein, row in rows), strict=True)
        with atomic(path) as draft, draft.open("wb") as file:
            np.savez(file, ids=ids, columns=features.names, features=values)
        return
    if format_for(path) not in ("tsv", "csv"):
        raise CristaeError(f"{path}: features are written as .tsv, .csv or .npz.")
    delimiter = "," if format_for(path) == "csv" else "\t"
    numbers = f"{delimiter}%.7g" * len(features.names) + "\n"
    with open_output(path, ()) as stream:
        stream.write(delimiter.join(["id", *features.names]) + "\n")
        id_cell = csv.writer(stream, delimiter=delimiter, lineterminator="")
        for protein, row in rows:
            id_cell.writerow([safe_cell(protein.id)])
            stream.write(numbers % tuple(row.tolist()))


def _rows(
    features: Described | Pooled, proteins: ProteinFiles, runtime: Runtime
) -> Iterator[tuple[Protein, np.ndarray]]:
    remaining, done = iter(proteins), 0
    blank = np.full(len(features.names), np.nan, np.float32)
    while chunk := list(islice(remaining, 256)):
        batch = Batch([p.sequence for p in chunk if not p.skipped], runtime, features.views)
        table = iter(features.table(batch) if len(batch) else ())
        for protein in chunk:
            if note := protein.skipped or batch.notes.get(protein.sequence):
                runtime.tell(f"{protein.id}: {note}")
            yield protein, blank if protein.skipped else next(table)
        runtime.report("Proteins", done := done + len(chunk), len(proteins))
