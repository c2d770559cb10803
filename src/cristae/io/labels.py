"""Join labelled files into one data set, and report whatever does not fit."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cristae.errors import CristaeError
from cristae.io.accessions import accession
from cristae.io.cells import restore_cell
from cristae.io.label_files import LABEL_COLUMNS, Entry, located, read_entries
from cristae.io.locations import is_missing, known_label, most_specific, parse_label
from cristae.io.sources import open_source
from cristae.io.tables import ID_COLUMNS, find_table
from cristae.protein import SKIPPED, LabelledProtein

__all__ = ["LabelledSet", "accession", "parse_label", "read_labelled", "read_predictions_table"]

_PREDICTION_COLUMNS = (
    *("prediction", "predicted", "predictedlabel", "predictedclass", "predictedlocation"),
    *("predictedlocalization", "pred", *(name for name in LABEL_COLUMNS if name != "truth")),
)
_EXAMPLES_IN_A_NOTE = 5


@dataclass
class LabelledSet:
    """Proteins in input order, and what the user should know of them before training."""

    proteins: list[LabelledProtein]
    notes: list[str] = field(default_factory=list)


def read_labelled(paths: Sequence[str | Path], *, any_evidence: bool = False) -> LabelledSet:
    """Read files that together make one data set.

    `any_evidence` also accepts UniProt locations that have no experimental evidence.
    """
    files = {}
    for path in paths:
        with open_source(path) as source:
            files[source.name] = list(read_entries(source, any_evidence=any_evidence))
            if not files[source.name]:
                raise source.error("the table has no rows. Check the step that made it.")
    return join_entries(files)


def join_entries(files: Mapping[str, Sequence[Entry]]) -> LabelledSet:
    """Give each sequence all the labels that any file has for it."""
    entries = [entry for entries in files.values() for entry in entries]
    ids = {entry.id for entry in entries if entry.protein}
    if not ids:
        raise CristaeError(f"{', '.join(files)}: labels with no sequences. Add their FASTA file.")
    by_id, by_accession = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for id, protein, labels in entries:
        if protein is None:
            (by_id[id] if id in ids else by_accession[accession(id)]).update(labels)

    found = defaultdict[str, list[str]](list)
    accessions = set(map(accession, ids))
    for id, protein, _ in entries:
        if protein is None and accession(id) not in accessions:
            found["Labels with no sequence, left out"].append(id)

    joined: dict[tuple[str, str], LabelledProtein] = {}
    for name, file_entries in files.items():
        any_label = False
        for id, protein, labels in file_entries:
            key = accession(id)
            labels = labels.union(by_id.get(id, ()), by_accession.get(key, ()))
            any_label = any_label or bool(labels)
            if protein is None:
                continue
            if protein.skipped:
                found["Skipped records"].append(f"{id} ({protein.skipped})")
            elif not labels:
                found["Sequences with no label, left out"].append(id)
            else:
                if earlier := joined.get((key, protein.sequence)):
                    found["Repeated records, merged"].append(id)
                    id, labels = earlier.id, earlier.labels | labels
                joined[key, protein.sequence] = LabelledProtein(
                    id, protein.sequence, most_specific(labels)
                )
        if not any_label:
            raise CristaeError(
                f"{name}: no protein has a label. Write headers as >id[Matrix], add a table with "
                "the same ids and a 'label' column, or name the file for its class (matrix.fasta). "
                "UniProt locations need experimental evidence."
            )
    notes = [_note(topic, items) for topic, items in found.items()]
    if not joined:
        raise CristaeError(f"{', '.join(files)}: no usable labelled protein. {' '.join(notes)}")
    proteins = list(joined.values())
    return LabelledSet(proteins, notes + conflicts(proteins))


def conflicts(proteins: Iterable[LabelledProtein]) -> list[str]:
    """Notes on proteins whose labels or sequences are not one and the same throughout."""
    several = []
    by_sequence, by_accession = defaultdict(list), defaultdict(set)
    for protein in proteins:
        by_sequence[protein.sequence].append(protein)
        by_accession[accession(protein.id)].add(protein.sequence)
        if len(protein.labels) > 1:
            several.append(f"{protein.id} ({' + '.join(sorted(protein.labels))})")
    found = {
        "Proteins with several or conflicting labels": several,
        "Identical sequences with conflicting labels": [
            " = ".join(twin.id for twin in twins[:_EXAMPLES_IN_A_NOTE])
            for twins in by_sequence.values()
            if len(most_specific(label for twin in twins for label in twin.labels))
            > min(len(twin.labels) for twin in twins)
        ],
        "Ids with several sequences, all kept": [
            key for key, sequences in by_accession.items() if len(sequences) > 1
        ],
    }
    return [_note(topic, items) for topic, items in found.items() if items]


def read_predictions_table(path: str | Path) -> dict[str, str]:
    """Each id's label in a table of predictions, with `SKIPPED` where the tool gave none."""
    predictions: dict[str, str] = {}
    with open_source(path) as source:
        table = find_table(
            source,
            lambda keys: not (keys.isdisjoint(ID_COLUMNS) or keys.isdisjoint(_PREDICTION_COLUMNS)),
        )
        if table is None:
            raise source.error("it has no columns named 'id' and 'prediction'. Name them so.")
        ids, calls = table.required_column(ID_COLUMNS), table.required_column(_PREDICTION_COLUMNS)
        for place, cells in table.rows():
            id, call = _without_label(restore_cell(cells[ids].strip())), cells[calls].strip()
            with located(source, place):
                unanswered = is_missing(call) or call.lower() == SKIPPED
                label = SKIPPED if unanswered else parse_label(call)
                if not id:
                    raise CristaeError("the row has no id. Fill it in, or remove the row.")
                if predictions.setdefault(id, label) != label:
                    raise CristaeError(f"{id} is also predicted {predictions[id]}. Keep one row.")
        if not predictions:
            raise source.error("the table has no rows. Check the step that made it.")
    return predictions


def _without_label(id: str) -> str:
    """A tool that was run on a labelled FASTA file repeats "P33416[Matrix]" as the id."""
    bare, _, bracket = id.partition("[")
    return bare if known_label(bracket) else id


def _note(topic: str, items: Sequence[str]) -> str:
    more = ", …" if len(items) > _EXAMPLES_IN_A_NOTE else "."
    return f"{topic} ({len(items):,}): {', '.join(items[:_EXAMPLES_IN_A_NOTE])}{more}"
