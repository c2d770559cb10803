"""Find a table by its column names in delimited text or a workbook, and read it as text."""

import csv
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from cristae.io.sources import MAX_LINE_LENGTH, Source

# Column names as `column_key` gives them, the most specific first.
ID_COLUMNS = (
    *("id", "accession", "entry", "proteinid", "proteinaccession", "accessionnumber"),
    *("uniprot", "uniprotid", "uniprotac", "uniprotaccession", "sequenceid", "seqid"),
    *("identifier", "acc", "protein", "name", "entryname", "proteinname", "header"),
    *("geneid", "gene", "genename"),
)
SEQUENCE_COLUMNS = (
    *("proteinsequence", "aminoacidsequence", "aasequence", "aaseq", "proteinseq"),
    *("sequence", "sequences", "seq"),
)

_DELIMITERS = "\t,;"
_MAX_TITLE_ROWS = 100
_DAMAGED = "the workbook is damaged. Save it again, or as CSV."

Rows = Iterator[tuple[int, list[str]]]
HeaderTest = Callable[[set[str]], object]


def column_key(name: str) -> str:
    """A column's name without case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


@dataclass
class Table:
    """A header and the numbered rows below it, which can be read once."""

    source: Source
    header: list[str]
    body: Rows

    def column(self, names: Iterable[str]) -> int | None:
        """The position of the first of `names` that is a column."""
        keys = [column_key(name) for name in self.header]
        for name in names:
            if keys.count(name) > 1:
                raise self.source.error(
                    f"two columns are named {self.header[keys.index(name)]!r}. Rename one."
                )
            if name in keys:
                return keys.index(name)
        return None

    def required_column(self, names: Sequence[str]) -> int:
        """Like `column`, for one that the table cannot do without."""
        position = self.column(names)
        if position is None:
            raise self.source.error(f"no column is named {names[0]!r}. Name one so.")
        return position

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Each row's place and cells, less blank rows, comments and repeats of the header."""
        width = len(self.header)
        for number, cells in self.body:
            place = f"{'row' if self.source.is_workbook else 'line'} {number}"
            filled = [cell for cell in cells if cell.strip()]
            comment = len(filled) == 1 < width and cells[0].startswith("#")
            if not filled or comment or cells[:width] == self.header:
                continue
            if not self.source.is_workbook and any(cell.strip() for cell in cells[width:]):
                raise self.source.error(
                    f"{len(cells)} cells under {width} column names. "
                    "Put quotes around a cell that holds the separator.",
                    place,
                )
            yield place, cells[:width] + [""] * (width - len(cells))


def find_table(source: Source, is_header: HeaderTest) -> Table | None:
    """The table under the first row whose column keys satisfy `is_header`."""
    if source.is_workbook:
        return _find_sheet(source, is_header)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    for index, line in enumerate(source.head[:_MAX_TITLE_ROWS]):
        if line.lstrip().startswith(">"):  # FASTA, whatever words its headers hold
            return None
        splits = {
            delimiter: cells
            for delimiter in _DELIMITERS
            if is_header(_keys(cells := next(csv.reader([line], delimiter=delimiter), [])))
        }
        if splits:
            delimiter = max(splits, key=lambda delimiter: len(splits[delimiter]))
            return Table(source, splits[delimiter], _text_rows(source, delimiter, index + 1))
    return None


def headless_rows(source: Source, delimiter: str | None = None) -> Rows:
    """Every row of a table that has no column names."""
    if source.is_workbook:
        return _sheet_rows(source, _sheets(source)[0])
    first = next((line for line in source.head if line.strip() and line[0] != "#"), "")
    delimiter = delimiter or next((sign for sign in _DELIMITERS if sign in first), " ")
    return _text_rows(source, delimiter, 0)


def _keys(cells: Iterable[str]) -> set[str]:
    return {column_key(cell) for cell in cells}


def _text_rows(source: Source, delimiter: str, skip: int) -> Rows:
    lines = islice(source.lines(), skip, None)
    # Strict, or one stray quote would swallow the rows after it without a word.
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t")
    number = skip + 1
    try:
        for cells in reader:
            yield number, cells
            number = skip + reader.line_num + 1
    except csv.Error as error:
        raise source.error(
            f"the row cannot be split into cells ({error}). Check its quotes.", f"line {number}"
        ) from None


def _find_sheet(source: Source, is_header: HeaderTest) -> Table | None:
    tables = {}
    for sheet in _sheets(source):
        rows = _sheet_rows(source, sheet)
        for _, cells in islice(rows, _MAX_TITLE_ROWS):
            if is_header(_keys(cells)):
                tables[sheet.title] = Table(source, cells, rows)
                break
    if len(tables) > 1:
        raise source.error(
            f"several sheets hold such a table ({', '.join(tables)}). Save one of them alone."
        )
    return next(iter(tables.values()), None)


def _sheets(source: Source) -> list[Any]:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not concern us
            book = openpyxl.load_workbook(source.stream, read_only=True, data_only=True)
    except Exception as error:  # openpyxl lets its XML and zip errors through
        raise source.error(_DAMAGED) from error
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if not sheets:
        raise source.error("the workbook shows no sheet. Save the table as CSV.")
    return sheets


def _sheet_rows(source: Source, sheet: Any) -> Rows:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut the table
    try:
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            yield number, ["" if value is None else str(value) for value in values]
    except Exception as error:
        raise source.error(_DAMAGED) from error
