"""Annotate a list of accessions or a mass-spectrometry table with predictions."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Self, TextIO

from cristae.errors import CristaeError
from cristae.io.accessions import accession, canonical
from cristae.io.cells import write_rows
from cristae.io.sources import Source, open_source
from cristae.io.tables import ID_COLUMNS, find_table, headless_rows
from cristae.protein import COLUMNS, SKIPPED, Prediction, Protein

# MaxQuant, Perseus, DIA-NN, Spectronaut and Proteome Discoverer. These come before a plain
# "id", which in MaxQuant's tables is the row's number.
_ACCESSION_COLUMNS = (
    *("majorityproteinids", "tmajorityproteinids", "proteingroup", "proteinids", "tproteinids"),
    *("pgproteingroups", "pgproteinaccessions", "masterproteinaccessions", "leadingproteins"),
    *("accession", "accessions", "entry", "proteinid", "uniprot", "uniprotid"),
)
_OTHER_COLUMNS = ("proteins", *ID_COLUMNS, "ids")
_CONTAMINANT = re.compile(r"CON__|contam_|(?:sp\|)?Cont_|cRAP-")
_DECOY = re.compile(r"REV__|rev_(?:sp|tr)\||DECOY_")


class IdTable:
    """A user's table. Call `resolve` with the sequences, then `write` with their predictions."""

    def __init__(self, header: list[str], rows: list[list[str]], column: int) -> None:
        self.header = header
        self.rows = rows
        self._groups = [_members(row[column]) for row in rows]
        self._wanted = dict.fromkeys(id for group in self._groups for id in _real(group))
        self._proteins: dict[str, Protein] = {}
        self._notes: dict[str, list[str]] = defaultdict(list)

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """Read a table with a column of ids, or a list with one id or group a line."""
        with open_source(path) as source:
            for names in (_ACCESSION_COLUMNS, _OTHER_COLUMNS):
                if table := find_table(source, set(names).intersection):
                    rows = [cells for _, cells in table.rows()]
                    found = cls(table.header, rows, table.required_column(names))
                    break
            else:
                found = cls(["query"], [[id] for id in _listed_ids(source)], 0)
            if not found.rows:
                raise source.error("it lists no ids. Check the step that made it.")
        return found

    @property
    def unresolved(self) -> list[str]:
        """The ids that `resolve` did not find, less decoys and contaminants."""
        return [id for id in self._wanted if id not in self._proteins]

    def resolve(self, proteins: Iterable[Protein]) -> list[Protein]:
        """The proteins that the table names, each once."""
        keys = {key for id in self._wanted for key in _keys_to_try(id)}
        by_id, by_alias = defaultdict(list), defaultdict(list)
        for protein in proteins:
            if _DECOY.match(protein.id):  # a search database's reversed sequences
                continue
            if protein.id in keys:
                by_id[protein.id].append(protein)
            for alias in _aliases(protein.id) & keys:
                by_alias[alias].append(protein)

        self._proteins.clear()
        self._notes.clear()
        for id in self._wanted:
            key = next((key for key in _keys_to_try(id) if key in by_id or key in by_alias), None)
            if key is None:
                continue
            candidates = by_id.get(key) or by_alias[key]
            self._proteins[id] = candidates[0]
            if key not in (id, accession(id)):
                self._notes[id].append(
                    f"isoform {id} is not among the sequences, so canonical {key} was used: "
                    "their N-termini may differ"
                )
            if len({protein.sequence for protein in candidates}) > 1:
                self._notes[id].append(f"{key} has several sequences: the first was used")
        return list(dict.fromkeys(self._proteins.values()))

    def write(self, predictions: Iterable[Prediction], stream: TextIO, format: str = "tsv") -> None:
        """Write the user's rows and columns, then ours. A name that is taken gains "cristae_"."""
        if format not in ("tsv", "csv"):
            raise CristaeError(f"A table of ids cannot be written as {format}. Choose tsv or csv.")
        by_protein = {(each.protein.id, each.protein.sequence): each for each in predictions}
        by_id = {id: by_protein[hit.id, hit.sequence] for id, hit in self._proteins.items()}
        write_rows(self._annotated_rows(by_id), stream, "," if format == "csv" else "\t")

    def _annotated_rows(self, predictions: Mapping[str, Prediction]) -> Iterator[list[object]]:
        header = list(self.header)
        for name in COLUMNS:
            while name in (taken.strip().lower() for taken in header):
                name = f"cristae_{name}"
            header.append(name)
        yield [*header]
        for row, group in zip(self.rows, self._groups, strict=True):
            values = self._annotation(group, predictions)
            yield [*row, *map(values.get, COLUMNS)]

    def _annotation(
        self, group: list[str], predictions: Mapping[str, Prediction]
    ) -> Mapping[str, object]:
        """A group takes the prediction of its first member that has one: the leading protein."""
        found = [id for id in _real(group) if id in predictions]
        if not found:
            return {"prediction": SKIPPED, "notes": _why_not_found(group)}
        answered = [id for id in found if predictions[id].prediction != SKIPPED]
        leader = (answered or found)[0]
        notes = [*predictions[leader].notes, *self._notes.get(leader, ())]
        if len({predictions[id].prediction for id in answered}) > 1:
            calls = ", ".join(f"{id} {predictions[id].prediction}" for id in answered)
            notes.append(f"the group's members disagree: {calls}")
        if missing := [id for id in _real(group) if id not in predictions]:
            notes.append(f"not among the sequences: {', '.join(missing)}")
        if any(map(_CONTAMINANT.match, group)):
            notes.append("the group includes a contaminant")
        return predictions[leader].row() | {"notes": "; ".join(notes)}


def _listed_ids(source: Source) -> list[str]:
    rows = [
        (number, filled)
        for number, cells in headless_rows(source, "\t")
        if (filled := [cell.strip() for cell in cells if cell.strip()]) and filled[0][0] != "#"
    ]
    ids: list[str] = []
    for number, cells in rows:
        words = re.split(r"[\s,]+", re.sub(r" ?; ?", ";", " ".join(cells)).strip(", "))
        # Several words are a list pasted on one line; on many lines they are columns or prose.
        if words[0].startswith((">", "<")) or (len(words) > 1 and len(rows) > 1):
            raise source.error(
                "this is neither a list with one id a line nor a table with a known id column. "
                "Name that column 'accession'.",
                f"{'row' if source.is_workbook else 'line'} {number}",
            )
        ids += filter(None, words)
    return ids


def _members(cell: str) -> list[str]:
    return [member.strip() for member in re.split("[;,]", cell) if member.strip()]


def _real(group: list[str]) -> list[str]:
    return [id for id in group if not _DECOY.match(id) and not _CONTAMINANT.match(id)]


def _keys_to_try(id: str) -> list[str]:
    return [id, accession(id), canonical(accession(id))]


def _aliases(id: str) -> set[str]:
    """The accession, and the entry name of a canonical UniProt sequence."""
    key = accession(id)
    named = id.startswith(("sp|", "tr|")) and key == canonical(key)
    return {key, id.rpartition("|")[2]} if named else {key}


def _why_not_found(group: list[str]) -> str:
    if _real(group):
        return f"not among the sequences: {', '.join(_real(group))}"
    if not group:
        return "the row has no id"
    return "decoy hit" if _DECOY.match(group[0]) else "contaminant"
