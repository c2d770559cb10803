"""ReliefF feature selection for any number of classes (Kononenko 1994)."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.preprocessing import minmax_scale

from cristae.errors import CristaeError
from cristae.training.column_selector import ColumnSelector

_BLOCK = 64  # rows that stay in the processor's cache


class ReliefF(ColumnSelector):
    """Favours columns in which a row is like its nearest classmates and unlike its nearest others.

    Distances are Manhattan, on columns scaled to 0..1. Each row is set against its `n_neighbors`
    nearest in every class, and the other classes count in proportion to their sizes.

    `rank_sigma` weights the r-th neighbour by exp(-(r / σ)²), and `n_rows` scores a random sample
    of the rows. SubMito-XGBoost's authors used CORElearn's ReliefFexpRank, which is
    `ReliefF(n_neighbors=70, rank_sigma=20, n_rows=100)`.
    """

    def __init__(
        self,
        n_features: int = 350,
        n_neighbors: int = 10,
        *,
        rank_sigma: float | None = None,
        n_rows: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(n_features)
        self.n_neighbors = n_neighbors
        self.rank_sigma = rank_sigma
        self.n_rows = n_rows
        self.random_state = random_state

    def _score(self, features: NDArray, labels: NDArray) -> NDArray:
        for name in ("n_neighbors", "rank_sigma", "n_rows"):
            if (value := getattr(self, name)) is not None and value <= 0:
                raise CristaeError(f"ReliefF's {name} is {value}. Give a number above 0.")
        features = np.ascontiguousarray(minmax_scale(features))
        if self.n_rows is None or self.n_rows >= len(features):
            rows = np.arange(len(features))
            distances = _manhattan(features)
        else:
            rng = np.random.default_rng(self.random_state)
            rows = rng.choice(len(features), self.n_rows, replace=False)
            distances = cdist(features[rows], features, "cityblock")
        distances[np.arange(len(rows)), rows] = np.inf  # no row is its own neighbour

        scores = np.zeros(features.shape[1])
        classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        for own, classmates in enumerate(classes):
            scored = np.flatnonzero(labels[rows] == own)
            for other, members in enumerate(classes):
                hits = other == own
                count = min(self.n_neighbors, len(members) - hits)
                share = -1 if hits else len(members) / (len(labels) - len(classmates))
                nearest = members[np.argsort(distances[np.ix_(scored, members)])[:, :count]]
                weights = self._rank_weights(count)
                for row, neighbors in zip(rows[scored], nearest, strict=True):
                    scores += share * (weights @ np.abs(features[neighbors] - features[row]))
        return scores / len(rows)

    def _rank_weights(self, count: int) -> NDArray:
        ranks = np.arange(1, count + 1)
        # Less 1 in the exponent, so that a small σ cannot round every weight to zero.
        weights = np.exp(-(ranks**2 - 1) / (self.rank_sigma or np.inf) ** 2)
        return (weights / weights.sum()).astype(np.float32)


def _manhattan(features: NDArray) -> NDArray:
    """All distances between rows, by |a - b| = a + b - 2·min(a, b): twice as fast as SciPy's."""
    ones = np.ones(features.shape[1], features.dtype)
    overlap = np.zeros((len(features), len(features)), features.dtype)
    for start in range(0, len(features), _BLOCK):
        stop = start + _BLOCK
        block = features[start:stop]
        smaller = np.empty_like(block)
        for index, row in enumerate(features[:stop]):
            overlap[index, start:stop] = np.minimum(block, row, out=smaller) @ ones
    totals = features @ ones
    return np.add.outer(totals, totals) - 2 * np.maximum(overlap, overlap.T)
