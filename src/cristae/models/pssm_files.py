"""PSI-BLAST's ASCII PSSM files, and finding a protein's own among a folder of them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cristae.descriptors import AMINO_ACIDS
from cristae.errors import CristaeError

_HEADER = re.compile(r"^(?: +[A-Z]){40} *$", re.MULTILINE)
# Position, residue, 20 scores, 20 percentages. Old versions run scores together, as in -9-10.
_ROW = re.compile(r"^ *\d+ ([A-Z])((?: *-?\d{1,5}+){20})(?: +\d++){20}", re.MULTILINE)
_RARE_TO_X = str.maketrans("BJOUZ", "XXXXX")
_TELLING_START = 10  # residues in common that suggest a file was meant for a protein


@dataclass(frozen=True, eq=False)
class Pssm:
    """`scores` is [residues, 20] in the order of `AMINO_ACIDS`. `complete`: the footer is there."""

    path: Path
    sequence: str
    scores: NDArray[np.int16]
    complete: bool

    def fits(self, sequence: str) -> bool:
        return self.sequence == _comparable(sequence)


def read_pssm(path: Path) -> Pssm | None:
    """The whole rows of a file written by `-out_ascii_pssm`, or None if it has none."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    header = _HEADER.search(text)
    letters = header[0].split()[:20] if header else []
    if sorted(letters) != sorted(AMINO_ACIDS) or not (rows := _ROW.findall(text)):
        return None
    residues, numbers = zip(*rows, strict=True)
    table = np.array(" ".join(numbers).replace("-", " -").split(), np.int32).reshape(-1, 20)
    scores = table[:, [letters.index(letter) for letter in AMINO_ACIDS]].astype(np.int16)
    return Pssm(path, _comparable("".join(residues)), scores, complete="Lambda" in text)


class PssmFolder:
    """The PSSMs in a folder and its subfolders, known by the sequence inside, whatever the name."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise CristaeError(f"{folder} is not a folder. Give the folder that holds the PSSMs.")
        self._folder = folder
        self._pssms: dict[str, list[Pssm]] = defaultdict(list)
        self._others: list[Path] = []
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            try:
                pssm = read_pssm(path)
            except OSError as error:
                raise CristaeError(
                    f"Cannot read {path}: {error.strerror}. Make it readable, or move it away."
                ) from error
            if pssm:
                self._pssms[pssm.sequence].append(pssm)
            else:
                self._others.append(path)

    def find(self, sequence: str) -> NDArray[np.int16] | None:
        """The scores of the file that holds exactly this sequence, if any does."""
        found = self._pssms.get(_comparable(sequence))
        if not found:
            return None
        for other in found[1:]:
            if not np.array_equal(other.scores, found[0].scores):
                raise CristaeError(
                    f"{found[0].path} and {other.path} give one sequence different scores. "
                    "Remove one of them."
                )
        return found[0].scores

    def why_missing(self, sequence: str) -> str:
        """The likeliest reason that `find` gave None, and the remedy."""
        wanted = _comparable(sequence)
        starts = {held: _shared_start(held, wanted) for held in self._pssms}
        for held, shared in starts.items():
            if shared == len(held) and not (pssm := self._pssms[held][0]).complete:
                return (
                    f"{pssm.path} is cut short after residue {shared}. Run psiblast for it again."
                )
        closest = max(starts, key=starts.__getitem__, default="")
        if starts.get(closest, 0) >= _TELLING_START:
            return (
                f"The closest file, {self._pssms[closest][0].path}, has {len(closest)} residues "
                f"and differs from residue {starts[closest] + 1}. "
                "Run psiblast on this exact sequence."
            )
        unread = (
            f" ({len(self._others)} there, such as {self._others[0].name}, hold no ASCII PSSM)"
            if self._others
            else ""
        )
        return (
            f"No file in {self._folder} holds its sequence{unread}. Write one with psiblast "
            "-out_ascii_pssm. That writes none for a protein without hits: leave such proteins "
            "out, or give a PSSM database too."
        )


def _comparable(sequence: str) -> str:
    """BLAST's versions differ in which rare letters they turn into X."""
    return sequence.upper().translate(_RARE_TO_X)


def _shared_start(first: str, second: str) -> int:
    differences = (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
