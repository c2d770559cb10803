"""A profile for each protein: from PSI-BLAST, from the user's own PSSM files, or from BLOSUM62."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cristae.descriptors import AMINO_ACIDS, encode
from cristae.errors import CristaeError
from cristae.models.psiblast import PsiBlast
from cristae.models.pssm_files import PssmFolder

NO_HITS = "no PSI-BLAST hits: BLOSUM62 rows stand in for the PSSM"


@dataclass(frozen=True, eq=False)
class Profile:
    """`scores` is [residues, 20] in the order of `AMINO_ACIDS`. `note` tells of a fallback."""

    scores: NDArray[np.int16]
    note: str = ""


@dataclass(frozen=True)
class Profiles:
    """Where profiles come from. Given both, the database is searched for what the folder lacks."""

    pssm_database: Path | None = None
    pssm_folder: Path | None = None
    threads: int = 1

    @property
    def source(self) -> str:
        return "psiblast" if self.pssm_database or self.pssm_folder else "blosum62"

    @property
    def database_id(self) -> str:
        """The database's name and size, with no path. Empty where none is searched."""
        return self._psiblast.database_id if self._psiblast else ""

    def get(
        self, sequences: Iterable[str], progress: Callable[[int], object] | None = None
    ) -> list[Profile]:
        """The profiles, in order. `progress` is told how many have just been done."""
        sequences = list(sequences)
        copies = Counter(sequences)

        def done(sequence: str) -> None:
            if progress:
                progress(copies[sequence])

        scores: dict[str, NDArray[np.int16] | None] = {}
        for sequence in copies:
            if (ready := self._without_search(sequence)) is not None:
                scores[sequence] = ready
                done(sequence)
        missing = [sequence for sequence in copies if sequence not in scores]
        if self._psiblast:
            scores |= self._psiblast.search(missing, max(self.threads, 1), done)
        elif self._folder and missing:
            first = missing[0]
            raise CristaeError(
                f"No PSSM for {sum(map(copies.__getitem__, missing))} of {len(sequences)} "
                f"proteins. The first has {len(first)} residues and starts {first[:20]}. "
                + self._folder.why_missing(first)
            )
        return [
            Profile(blosum62_rows(sequence), NO_HITS)
            if (found := scores[sequence]) is None
            else Profile(found)
            for sequence in sequences
        ]

    def _without_search(self, sequence: str) -> NDArray[np.int16] | None:
        if self.source == "blosum62":
            return blosum62_rows(sequence)
        return self._folder.find(sequence) if self._folder else None

    @cached_property
    def _psiblast(self) -> PsiBlast | None:
        if not self.pssm_database:
            return None
        return PsiBlast(Path(self.pssm_database).expanduser())

    @cached_property
    def _folder(self) -> PssmFolder | None:
        return PssmFolder(Path(self.pssm_folder).expanduser()) if self.pssm_folder else None


def blosum62_rows(sequence: str) -> NDArray[np.int16]:
    """Each residue's row of BLOSUM62, which is the matrix that PSI-BLAST starts from."""
    return _blosum62()[encode(sequence)]


@cache
def _blosum62() -> NDArray[np.int16]:
    from Bio.Align import substitution_matrices  # slow to import, and most runs need none

    matrix = substitution_matrices.load("BLOSUM62")
    return np.array([[matrix[a][b] for b in AMINO_ACIDS] for a in AMINO_ACIDS + "X"], np.int16)
