"""Open a file, a pipe or an upload as text or as a workbook, within stated limits."""

import io
import sys
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

import charset_normalizer
from xopen import xopen

from cristae.errors import CristaeError

MAX_FILE_BYTES = 2_000_000_000
MAX_LINE_LENGTH = 10_000_000
# Real sequences pack two- to fivefold, so only repetition or damage goes past this.
MAX_PACKING = 100
ALWAYS_UNPACKED_BYTES = 32_000_000

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference
_ENCODING_SAMPLE_BYTES = 16_000_000
_HEAD_LENGTH = 200_000
_DOCUMENTS = {
    b"%PDF": "a PDF",
    b"{\\rtf": "a rich-text (RTF) document",
    b"\xd0\xcf\x11\xe0": "an old Word or Excel file (doc, xls)",
}


class Source:
    """Unpacked input that can be read from its start many times, one reader at a time."""

    def __init__(self, stream: BinaryIO, name: str) -> None:
        self.stream = stream
        self.name = name
        stream.seek(0)
        sample = stream.read(_ENCODING_SAMPLE_BYTES)
        for signature, kind in _DOCUMENTS.items():
            if sample.startswith(signature):
                raise self.error(f"this is {kind}. Save its contents as plain text or xlsx.")
        self.is_workbook = sample.startswith(b"PK\x03\x04")
        self.head: list[str] = []
        """The first lines of a text file, by which its format is known."""
        if self.is_workbook:
            self._check_workbook()
            return
        # Sequences look like noise to a detector made for prose, hence the lax threshold.
        matches = charset_normalizer.from_bytes(
            sample, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False
        )
        match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
        if match is None or "\0" in str(match):
            raise self.error(
                "this is not plain text. Extract it if it is an archive, or save it as UTF-8."
            )
        stream.seek(0)
        self._text = io.TextIOWrapper(stream, match.encoding, errors="replace")
        self.head = [_content(line) for line in self._text.read(_HEAD_LENGTH).split("\n")]
        if not any(line.strip() for line in self.head):
            raise self.error("the file is empty. Check the step that made it.")

    def lines(self) -> Iterator[str]:
        """Every line, from the first."""
        self._text.seek(0)
        for number, line in enumerate(iter(partial(self._text.readline, MAX_LINE_LENGTH), ""), 1):
            if len(line) == MAX_LINE_LENGTH:
                raise self.error(
                    f"the line reaches the limit of {MAX_LINE_LENGTH:,} characters. "
                    "Check that the file holds proteins.",
                    f"line {number}",
                )
            yield _content(line)

    def error(self, message: str, place: str = "") -> CristaeError:
        """An error that names this file, and the line or record if given."""
        return CristaeError(f"{self.name}{', ' if place else ''}{place}: {message}")

    def _check_workbook(self) -> None:
        limit = _unpacking_limit(self.stream)
        try:
            with zipfile.ZipFile(self.stream) as archive:
                members = {member.filename: member.file_size for member in archive.infolist()}
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise self.error(f"the archive is damaged ({error}). Fetch or save it again.") from None
        if "word/document.xml" in members:
            raise self.error("this is a Word document (docx). Save it as plain text.")
        if "xl/workbook.xml" not in members:
            raise self.error("this is a zip archive. Unzip it, or save a spreadsheet as xlsx.")
        if sum(members.values()) > limit:
            raise self.error(f"it unpacks past the limit of {limit:,} bytes. Save it as CSV.")


@contextmanager
def open_source(path: str | Path) -> Iterator[Source]:
    """Open a path, or standard input for "-"."""
    name = "standard input" if str(path) == "-" else str(path)
    with ExitStack() as stack:
        try:
            raw: BinaryIO
            if str(path) == "-":
                raw = _copy(sys.stdin.buffer, name, MAX_FILE_BYTES, stack)
            elif Path(path).is_dir():
                raise CristaeError(f"{name}: this is a folder. Name the files in it.")
            else:
                raw = stack.enter_context(Path(path).open("rb"))
                if not Path(path).is_file():  # a pipe can be read only once
                    raw = _copy(raw, name, MAX_FILE_BYTES, stack)
        except OSError as error:
            raise CristaeError(
                f"{name}: cannot be read ({error.strerror}). Check the path and its permissions."
            ) from None
        yield Source(_unpack(raw, name, stack), name)


@contextmanager
def open_content(content: bytes | str, name: str, limit: int = MAX_FILE_BYTES) -> Iterator[Source]:
    """Open an upload or pasted text, which may unpack to `limit` bytes."""
    data = content.encode("utf-8-sig", "replace") if isinstance(content, str) else content
    with ExitStack() as stack:
        yield Source(_unpack(io.BytesIO(data), name, stack, limit), name)


def _content(line: str) -> str:
    """`cat` leaves byte-order marks between files, and text from a chat comes in code fences."""
    line = line.replace("\ufeff", "")
    return "\n" if line.startswith("```") else line


def _unpack(raw: BinaryIO, name: str, stack: ExitStack, most: int = MAX_FILE_BYTES) -> BinaryIO:
    """Unpack in full before parsing, so that damage and excess are found at once."""
    if raw.seek(0, io.SEEK_END) > most:
        raise _too_large(name, most)
    limit = min(most, _unpacking_limit(raw))
    try:
        unpacked = stack.enter_context(xopen(raw, "rb", threads=0))
        return raw if unpacked is raw else _copy(unpacked, name, limit, stack)
    except CristaeError:
        raise
    except Exception as error:  # each decompressor has exception types of its own
        raise CristaeError(
            f"{name}: cannot be unpacked ({error}). Fetch it again, or correct its suffix."
        ) from None


def _unpacking_limit(packed: BinaryIO) -> int:
    size = packed.seek(0, io.SEEK_END)
    packed.seek(0)
    return min(MAX_FILE_BYTES, max(ALWAYS_UNPACKED_BYTES, MAX_PACKING * size))


def _copy(stream: BinaryIO, name: str, limit: int, stack: ExitStack) -> BinaryIO:
    with temporary_space():
        copy = stack.enter_context(TemporaryFile())  # noqa: SIM115
    while block := stream.read(1 << 20):
        if copy.tell() + len(block) > limit:
            raise _too_large(name, limit)
        with temporary_space():
            copy.write(block)
            copy.flush()
    return copy


def _too_large(name: str, limit: int) -> CristaeError:
    if not ALWAYS_UNPACKED_BYTES <= limit < MAX_FILE_BYTES:
        return CristaeError(f"{name}: it is past the limit of {limit:,} bytes a file. Split it.")
    return CristaeError(
        f"{name}: it unpacks past the limit of {MAX_PACKING} times its size. "
        "If it does hold proteins, unpack it first."
    )


@contextmanager
def temporary_space() -> Iterator[None]:
    """Explain a failure to write a temporary file."""
    try:
        yield
    except OSError as error:
        raise CristaeError(
            f"Cannot write a temporary file ({error.strerror}). Set TMPDIR to a folder with room."
        ) from None
