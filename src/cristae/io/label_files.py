"""What one file says of proteins' sequences and labels, before files are joined."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from cristae.errors import CristaeError
from cristae.io.locations import known_label, parse_label, parse_labels, uniprot_labels
from cristae.io.records import holds_entries, is_sequence_header
from cristae.io.sequences import ProteinFiles, clean_protein
from cristae.io.sources import Source
from cristae.io.tables import (
    ID_COLUMNS,
    SEQUENCE_COLUMNS,
    Table,
    column_key,
    find_table,
    headless_rows,
)
from cristae.protein import EITHER_MEMBRANE, MITOCHONDRIAL, NOT_MITOCHONDRIAL, Compartment, Protein

LABEL_COLUMNS = (
    *("label", "labels", "truth", "compartment", "compartments", "subcompartment"),
    *("submitochondriallocation", "submitochondriallocalization", "submitochondriallocalisation"),
    *("mitocarta30submitolocalization", "sublocation", "location", "locations", "localization"),
    *("localisation", "subcellularlocationcc", "subcellularlocation", "class"),
)
_NAME_THE_COLUMNS = "the table has no columns named 'id' and 'label'. Name them so."
_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}

Labeller = Callable[[list[str]], frozenset[str]]


class Entry(NamedTuple):
    """A record or a row. `protein` is None in a table of labels alone."""

    id: str
    protein: Protein | None
    labels: frozenset[str]


def read_entries(source: Source, *, any_evidence: bool = False) -> Iterator[Entry]:
    """The entries of a labelled table, a sequence file, or a headless list of ids and labels."""
    if table := find_table(source, _is_label_header):
        return _table_entries(table, _labeller(table, any_evidence))
    if not holds_entries(source) and not find_table(source, is_sequence_header):
        if table := _headless_table(source):
            return _table_entries(table, _labeller(table, any_evidence))
        if find_table(source, lambda keys: not keys.isdisjoint(ID_COLUMNS + LABEL_COLUMNS)):
            raise source.error(_NAME_THE_COLUMNS)
    return _sequence_entries(source)


def split_header(header: str) -> tuple[str, frozenset[str]]:
    """The id and labels of "id[Matrix]" or "id name [Matrix]". Other brackets are no label."""
    labels: set[str] = set()
    id = header
    if attached := re.match(r"([^\s\[]+)\[([^\[\]]*)\]", header):
        id = attached[1]
        labels |= parse_labels(attached[2])
    for bracket in re.findall(r"\[([^\[\]]*)\]", header[attached.end() if attached else 0 :]):
        if all(map(known_label, re.split(r"[;,|/]", bracket))):
            labels |= parse_labels(bracket)
    return id.partition(" ")[0], frozenset(labels)


@contextmanager
def located(source: Source, place: str) -> Iterator[None]:
    """Name the file and place in an error about a label."""
    try:
        yield
    except CristaeError as error:
        raise source.error(str(error), place) from None


def _sequence_entries(source: Source) -> Iterator[Entry]:
    named = known_label(Path(source.name).name.partition(".")[0])
    for number, protein in enumerate(ProteinFiles([nullcontext(source)]), 1):
        with located(source, f"record {number}"):
            id, labels = split_header(f"{protein.id} {protein.description}")
        if "[" not in protein.id:
            id = protein.id  # a table's id may hold spaces
        yield Entry(id, protein, labels or frozenset([named] if named else []))


def _is_label_header(keys: set[str]) -> bool:
    labelled = not keys.isdisjoint((*LABEL_COLUMNS, MITOCHONDRIAL)) or len(_one_hot(keys)) > 1
    return labelled and not keys.isdisjoint(ID_COLUMNS + SEQUENCE_COLUMNS)


def _headless_table(source: Source) -> Table | None:
    """Two columns in either order, of which one holds labels."""
    rows = headless_rows(source)
    for number, cells in islice(rows, 100):
        is_label = [known_label(cell) is not None for cell in cells if cell.strip()]
        if len(is_label) < 2:  # a title
            continue
        if not any(is_label):
            return None
        if is_label not in ([True, False], [False, True]):
            raise source.error(_NAME_THE_COLUMNS)
        header = ["label", "id"] if is_label[0] else ["id", "label"]
        return Table(source, header, chain([(number, cells)], rows))
    return None


def _table_entries(table: Table, labeller: Labeller) -> Iterator[Entry]:
    ids, sequences = table.column(ID_COLUMNS), table.column(SEQUENCE_COLUMNS)
    for number, (place, cells) in enumerate(table.rows(), 1):
        id = "" if ids is None else " ".join(cells[ids].strip().removeprefix(">").split())
        with located(table.source, place):
            labels = labeller(cells)
            if not id and sequences is None:
                raise CristaeError("the row has no id. Fill it in, or remove the row.")
        id = id or f"sequence_{number}"
        yield Entry(id, None if sequences is None else clean_protein(id, cells[sequences]), labels)


def _labeller(table: Table, any_evidence: bool) -> Labeller:
    """How to get a row's labels, for each layout of columns."""
    column = table.column(LABEL_COLUMNS)
    flag = table.column([MITOCHONDRIAL])
    locations = table.column(["locations"])
    one_hot = {
        table.required_column([key]): label
        for key, label in _one_hot(set(map(column_key, table.header))).items()
    }

    def labels_of(cells: list[str]) -> frozenset[str]:
        if column is None:
            labels = frozenset(label for at, label in one_hot.items() if _is_set(cells[at]))
        elif cells[column].lstrip().upper().startswith("SUBCELLULAR LOCATION:"):
            return uniprot_labels(cells[column], any_evidence=any_evidence)
        else:
            labels = parse_labels(cells[column])
        if flag is None or not cells[flag].strip():
            return labels
        if not _is_set(cells[flag]):
            return labels | {NOT_MITOCHONDRIAL}
        if not labels and locations is not None:
            listed = {known_label(location) for location in cells[locations].split("|")}
            if EITHER_MEMBRANE in listed:
                return frozenset([EITHER_MEMBRANE])
        return labels | {MITOCHONDRIAL}

    return labels_of


def _one_hot(keys: set[str]) -> dict[str, str]:
    """The columns that are named for compartments."""
    columns = {
        key: parse_label(key) for key in sorted(keys) if known_label(key) in set(Compartment)
    }
    if "inter" in keys and Compartment.INNER_MEMBRANE in columns.values():
        columns["inter"] = Compartment.INTERMEMBRANE_SPACE.value  # the other meaning is taken
    return columns


def _is_set(cell: str) -> bool:
    value = _FLAGS.get(re.sub(r"[.,]0+$", "", cell.strip().lower()) or "0")
    if value is None:
        raise CristaeError(f"{cell[:40]!r} stands where 1 or 0 is expected. Write one of them.")
    return value
