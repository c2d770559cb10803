"""Table cells that keep users' text as text when a spreadsheet opens them."""

import csv
import re
from collections.abc import Iterable
from numbers import Integral, Real
from typing import TextIO

DECIMALS = 4

_NUMBER = r"[-+]?(?:\d[\d.,]*|\.\d+|inf)(?:e[-+]?\d+)?%?"
# MaxQuant marks rows with a lone "+", and lists numbers with ";".
_NO_FORMULA = re.compile(rf"[-+]|{_NUMBER}(?:;{_NUMBER})*", re.IGNORECASE)
_CONTROLS = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]")
_FORMULA_SIGNS = ("=", "+", "-", "@")


def safe_cell(value: object) -> str:
    """A value on one line, with an apostrophe before text that would be taken for a formula."""
    if value is None:
        return ""
    if isinstance(value, Real) and not isinstance(value, Integral):  # NumPy's floats too
        return f"{float(value):.{DECIMALS}f}"
    text = _CONTROLS.sub(" ", str(value))
    is_formula = text.lstrip().startswith(_FORMULA_SIGNS) and not _NO_FORMULA.fullmatch(
        text.strip()
    )
    return f"'{text}" if is_formula else text


def restore_cell(cell: str) -> str:
    """Take away the apostrophe that `safe_cell` added."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_SIGNS) else cell


def write_rows(rows: Iterable[Iterable[object]], stream: TextIO, delimiter: str = "\t") -> None:
    """Write a table of safe cells, each row as it arrives."""
    writer = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
    writer.writerows(map(safe_cell, row) for row in rows)
