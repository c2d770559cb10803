"""Check an output path before computing, and write it whole or not at all."""

import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import TextIO

from xopen import xopen

from cristae.errors import CristaeError
from cristae.storage import atomic

_COMPRESSED = (".gz", ".bz2", ".xz")
# Text under one of these names would not open in the program that the name calls up.
_NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".docx", ".pdf", ".parquet", ".zip", ".zst", ".7z")


def plain_suffix(path: Path) -> str:
    """The suffix in lower case, looking through one of compression."""
    return (path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path).suffix.lower()


def check_output(path: Path, inputs: Sequence[str | Path]) -> None:
    """Refuse a file path that cannot be written, or that would replace one of `inputs`."""
    try:
        if path.is_dir():
            raise CristaeError(f"{path}: this is a folder. Name a file for the output.")
        if path.is_file() and any(_is_same_file(path, input) for input in inputs):
            raise CristaeError(f"{path}: this is also an input. Give the output another name.")
        if path.exists() and not os.access(path, os.W_OK):
            raise CristaeError(f"{path}: the file is read-only. Give the output another name.")
        if path.is_file() or not path.exists():  # a pipe or a device needs no draft beside it
            TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise CristaeError(
            f"{path}: cannot be written ({error.strerror}). "
            "Choose a folder that exists and that you may write to."
        ) from None


@contextmanager
def open_output(path: Path | None, inputs: Sequence[str | Path]) -> Iterator[TextIO]:
    """A UTF-8 stream to `path`, compressed if its suffix says so; standard output for None."""
    if path is None or str(path) == "-":
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        yield sys.stdout
        sys.stdout.flush()
        return
    check_output(path, inputs)
    if plain_suffix(path) in _NOT_WRITTEN:
        raise CristaeError(
            f"{path}: {plain_suffix(path)} files are not written. "
            "Name it .tsv, which spreadsheets open, and add .gz to compress it."
        )
    suffix = path.suffix.lower()
    compression = suffix[1:] if suffix in _COMPRESSED else None
    with (
        atomic(path) as draft,
        xopen(draft, "wt", threads=0, newline="", format=compression) as stream,
    ):
        yield stream


def _is_same_file(path: Path, input: str | Path) -> bool:
    with suppress(OSError):  # a missing input is the reader's to report
        if str(input) == "-":
            return os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno()))
        return path.samefile(input)
    return False
