"""Recognise a sequence file's format and split it into records, without judging their residues."""

import io
import re
import warnings
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from cristae.io.residues import is_three_letter_code, strip_layout
from cristae.io.sources import MAX_LINE_LENGTH, Source
from cristae.io.tables import ID_COLUMNS, SEQUENCE_COLUMNS, Table, find_table

MAX_RECORD_LENGTH = MAX_LINE_LENGTH

_COMMENT_SIGNS = ";#!"
# These come along when a sequence is copied from a GenBank page or exported from BioMart.
_FRAME_LINES = {"ORIGIN", "//", "[success]"}
_WHAT_IS_READ = (
    "Give proteins as FASTA, GenPept, Swiss-Prot, or a table with columns 'id' and 'sequence'."
)
_OTHER_FORMATS = {
    r"<": "an HTML or XML page, perhaps a failed download",
    r'\[?\s*\{\s*"': "JSON, perhaps a failed download",
    r"@.*\n(?:[A-Za-z.]+\n)+\+": "FASTQ, which holds sequencing reads",
    r"CLUSTAL|MUSCLE \(|# STOCKHOLM|#NEXUS": "an alignment that is not in FASTA format",
    r"HEADER {4}|ATOM {2}|data_\S+\n#": "a structure file",
    r"##gff-version": "a GFF annotation",
    r"version https://git-lfs": "a Git LFS pointer, not the file itself",
}


class Record(NamedTuple):
    """`text` is the sequence less its layout. `id` is empty where the file gives none."""

    id: str
    description: str
    text: str


def read_records(source: Source) -> Iterator[Record]:
    """The records of a file in any supported format. There is at least one."""
    records = _records_by_format(source)
    first = next(records, None)
    if first is None:
        raise source.error(f"it holds no sequences. {_WHAT_IS_READ}")
    return chain([first], records)


def is_sequence_header(keys: set[str]) -> bool:
    """Whether these column keys head a table of sequences."""
    return not keys.isdisjoint(ID_COLUMNS) and not keys.isdisjoint(SEQUENCE_COLUMNS)


def holds_entries(source: Source) -> bool:
    """Whether the file is FASTA, GenPept or Swiss-Prot."""
    return any(line.lstrip().startswith((">", "LOCUS   ", "ID   ")) for line in source.head)


def _records_by_format(source: Source) -> Iterator[Record]:
    start = "\n".join(source.head).lstrip()
    for pattern, kind in _OTHER_FORMATS.items():
        if re.match(pattern, start):
            raise source.error(f"this is {kind}. {_WHAT_IS_READ}")
    if table := find_table(source, is_sequence_header):
        return _table_records(table)
    for line in source.head:
        if line.lstrip().startswith(">"):
            return _fasta_records(source)
        if line.startswith("LOCUS   "):
            return _database_records(source, "genbank")
        if line.startswith("ID   "):
            return _database_records(source, "embl" if line.rstrip().endswith("BP.") else "swiss")
    if source.is_workbook:
        raise source.error("no sheet has columns named 'id' and 'sequence'. Name them so.")
    return _fasta_records(source)


def _table_records(table: Table) -> Iterator[Record]:
    ids = table.required_column(ID_COLUMNS)
    sequences = table.required_column(SEQUENCE_COLUMNS)
    descriptions = table.column(("description", "proteinnames"))
    for _, cells in table.rows():
        description = "" if descriptions is None else " ".join(cells[descriptions].split())
        id = " ".join(cells[ids].strip().removeprefix(">").split())
        yield Record(id, description, strip_layout(cells[sequences]))


def _fasta_records(source: Source) -> Iterator[Record]:
    header: str | None = None
    body = io.StringIO()
    for number, line in enumerate(source.lines(), 1):
        line = line.strip()
        if not line or line[0] in _COMMENT_SIGNS or line in _FRAME_LINES:
            continue
        # A header starts mid-line after `cat` of a file with no final newline.
        residues, mark, title = line.partition(">")
        body.write(residues + "\n")
        if body.tell() > MAX_RECORD_LENGTH:
            raise _record_too_long(source, number)
        if not mark:
            continue
        if header is not None:
            yield _record(header, body.getvalue())
        elif re.search(r"[A-Z]{20}|[a-z]{30}|(?:[A-Za-z]{10} ){3}", body.getvalue()):
            yield _bare_record(source, body.getvalue())  # anything less is a title
        header, body = title, io.StringIO()
    if header is not None:
        yield _record(header, body.getvalue())
    elif body.tell():
        yield _bare_record(source, body.getvalue())


def _record(header: str, body: str) -> Record:
    id, *description = header.split() or [""]
    return Record(id, " ".join(description), strip_layout(body.replace("\n", "")))


def _bare_record(source: Source, body: str) -> Record:
    """Text under no header. Lists and prose are spelt in residues too, so it must look the part."""
    lines = body.strip().split("\n", 1000)[:1000]
    words = [word for line in lines for word in line.split() if not word.isdigit()]
    first, second = (len(strip_layout(line)) for line in (lines[0], lines[min(1, len(lines) - 1)]))
    if all(re.search(r"[A-Za-z].*[\t,;][ \"]*[A-Za-z]{11}", line[:500]) for line in lines[-2:]):
        raise source.error("the table has no columns named 'id' and 'sequence'. Name them so.")
    if not _looks_like_residues(words):
        if all(re.fullmatch(r"[\w|.:;,-]{1,200}", line) for line in lines):
            raise source.error(
                "this is a list of accessions or names, with no sequences. "
                "Give their FASTA file, and this list with --ids."
            )
        raise source.error(f"it holds no sequences. {_WHAT_IS_READ}")
    # Wrapped lines seldom all start with Met; and then the first is the longest, and short.
    one_a_line = len(lines) > 2 or first < second or (len(lines) == 2 and first > 120)
    if one_a_line and all(line[:1] in "Mm" for line in lines):
        raise source.error("it seems to hold one sequence a line. Put a '>name' line above each.")
    if first < second / 2 or re.search(r"[|_=]|^[A-Z]+\d+\b(?<!\w{12})", lines[0]):
        raise source.error(f"{lines[0][:40]!r} looks like a name. Start its line with '>'.")
    return _record("", body)


def _looks_like_residues(words: list[str]) -> bool:
    text = "".join(words)
    if is_three_letter_code(re.sub("[^A-Z]", "", text.upper())):
        return True
    if len(words) == 1 and text.isalpha():
        return True
    if text.isalpha() and len(text) == len(words):  # a space after every residue
        return True
    in_long_runs = sum(len(run) for word in words for run in re.findall(r"[A-Za-z*.-]{10,}", word))
    return in_long_runs > len(text) / 2


def _database_records(source: Source, format: str) -> Iterator[Record]:
    """Biopython gets one entry at a time, so that memory is bounded and errors have a line."""
    entry, start = io.StringIO(), 0
    for number, line in enumerate(source.lines(), 1):
        if line.startswith(("LOCUS   ", "ID   ")):
            if start:
                break
            start = number
        elif line.startswith(">") and not start:
            raise source.error("FASTA follows database entries. Split the file.", f"line {number}")
        if start and line.strip():
            entry.write(line.rstrip() + "\n")
        if entry.tell() > MAX_RECORD_LENGTH:
            raise _record_too_long(source, number)
        if start and line.startswith("//"):
            yield _database_record(source, entry, format, start)
            entry, start = io.StringIO(), 0
    if start:
        raise source.error("the entry has no closing '//'. Download it again.", f"line {start}")


def _database_record(source: Source, entry: io.StringIO, format: str, start: int) -> Record:
    from Bio import SeqIO

    entry.seek(0)
    try:
        with warnings.catch_warnings(action="ignore"):  # about annotation, which we do not use
            record = SeqIO.read(entry, format)
    except Exception as error:  # Biopython reports malformed entries with many types
        cause = " ".join(str(error).split())[:80] or type(error).__name__
        raise source.error(
            f"the entry is malformed ({cause}). Download it again, or as FASTA.", f"line {start}"
        ) from None
    text = strip_layout(str(record.seq)) if record.seq.defined else ""
    return Record(record.id, record.description, text)


def _record_too_long(source: Source, line: int) -> Exception:
    return source.error(
        f"one record is past the limit of {MAX_RECORD_LENGTH:,} characters. "
        "Give proteins, not a genome.",
        f"line {line}",
    )
