"""Read proteins from users' files: one `Protein` for every record, in input order."""

import marshal
import threading
import weakref
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from tempfile import SpooledTemporaryFile

from cristae.errors import CristaeError
from cristae.io.records import Record, read_records
from cristae.io.residues import clean_protein
from cristae.io.sources import Source, open_content, open_source, temporary_space
from cristae.protein import Protein

__all__ = ["ProteinFiles", "clean_protein", "parse_proteins", "read_proteins", "require_usable"]

_IN_MEMORY_BYTES = 8_000_000


class ProteinFiles:
    """The proteins of checked files, which can be iterated many times in bounded memory.

    Records wait in a temporary file, so pipes work and later edits to an input change nothing.
    """

    def __init__(self, sources: Iterable[AbstractContextManager[Source]]) -> None:
        self._spool = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        self._lock = threading.Lock()
        self._sizes = array("I")
        self._files: list[tuple[int, bool]] = []  # how many records; whether an alignment
        id_hashes, sequence_hashes = array("q"), array("q")
        for opening in sources:
            before, lengths, gapped = len(self), set(), False
            with opening as source, temporary_space():
                for record in read_records(source):
                    id = record.id or f"sequence_{len(self) + 1}"
                    self._sizes.append(self._spool.write(marshal.dumps((id, *record[1:]))))
                    id_hashes.append(hash(id))
                    sequence_hashes.append(hash(record.text.upper().rstrip("*.")))
                    lengths.add(len(record.text))
                    gapped = gapped or "-" in record.text
                self._spool.flush()
            self._files.append((len(self) - before, gapped and len(lengths) == 1))
        self._ambiguous = _with_several_values(id_hashes, sequence_hashes)

    def __len__(self) -> int:
        return len(self._sizes)

    def __iter__(self) -> Iterator[Protein]:
        records = self._records()
        for count, aligned in self._files:
            for _ in range(count):
                id, description, text = next(records)
                protein = clean_protein(id, text, description, aligned=aligned)
                if hash(id) in self._ambiguous:
                    note = "another record has this id and a different sequence"
                    protein = replace(protein, notes=(*protein.notes, note))
                yield protein

    def _records(self) -> Iterator[Record]:
        offset = 0
        for size in self._sizes:
            with self._lock:  # iterators share the file's position
                self._spool.seek(offset)
                stored = self._spool.read(size)
            offset += size
            yield Record(*marshal.loads(stored))


def read_proteins(paths: Sequence[str | Path]) -> ProteinFiles:
    """Check and read every file now. "-" is standard input."""
    return ProteinFiles(map(open_source, paths))


def parse_proteins(content: bytes | str, name: str = "input") -> list[Protein]:
    """The proteins of an upload or of pasted text. Messages call it `name`."""
    return list(ProteinFiles([open_content(content, name)]))


def require_usable(proteins: Iterable[Protein]) -> None:
    """Refuse input in which every record is skipped, with the first one's reason."""
    if all(protein.skipped for protein in proteins):
        first = next((f" {protein.id}: {protein.skipped}." for protein in proteins), "")
        raise CristaeError(f"No record can be used.{first}")


def _with_several_values(keys: Sequence[int], values: Sequence[int]) -> set[int]:
    repeated = {key for key, following in pairwise(sorted(keys)) if key == following}
    seen = defaultdict(set)
    for key, value in zip(keys, values, strict=True):
        if key in repeated:
            seen[key].add(value)
    return {key for key, distinct in seen.items() if len(distinct) > 1}
