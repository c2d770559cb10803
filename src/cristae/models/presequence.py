"""Where the mitochondrial processing peptidase (MPP) cuts off a presequence."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cristae.descriptors import UNKNOWN, encode
from cristae.esm.views import View
from cristae.models.batch import Batch

SHORTEST, LONGEST = 6, 110  # residues removed
_FLANK = 5


def candidate_sites(sequence: str) -> np.ndarray:
    return np.arange(SHORTEST, min(LONGEST, len(sequence) - 1) + 1)


def site_features(sequence: str, states: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """For each candidate site, what rules say of it and what the backbone says of it.

    The rules: the residues around the bond (MPP wants an arginine two or three before it), the
    presequence's length, and its acidic residues (it has hardly any).
    """
    sites = candidate_sites(sequence)
    residues = np.pad(encode(sequence[: LONGEST + _FLANK]), (0, _FLANK), constant_values=UNKNOWN)
    flanks = residues[sites[:, None] + np.arange(-_FLANK, _FLANK)]
    acidic = np.cumsum([letter in "DE" for letter in sequence[:LONGEST]])[sites - 1]
    length = np.log(sites / 30)
    trends = np.column_stack([length, length**2, np.log1p(acidic)])
    rules = np.hstack([np.eye(UNKNOWN + 1)[flanks].reshape(len(sites), -1), 3 * trends])
    around = np.hstack([layer[sites + shift] for layer in states for shift in (-2, 0)])
    return rules.astype(np.float32), around.astype(np.float32)


@dataclass(frozen=True, eq=False)
class SiteHead:
    """Scores each bond near the N-terminus; the scores' softmax is the chance of a cut there."""

    views: tuple[View, ...]
    arrays: Any = field(repr=False)

    def sites(self, batch: Batch) -> list[int]:
        """For each protein, how many residues MPP most likely removes."""
        layers = [batch.view(view) for view in self.views]
        found = []
        for sequence, *states in zip(batch.sequences, *layers, strict=True):
            scores = np.hstack(site_features(sequence, states)) @ self.arrays["weight"]
            found.append(int(candidate_sites(sequence)[scores.argmax()]))
        return found
