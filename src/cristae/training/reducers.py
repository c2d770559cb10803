"""The six ways of reducing dimensions that Yu et al. (2020) compare."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA, KernelPCA
from sklearn.metrics import euclidean_distances
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, minmax_scale

from cristae.errors import CristaeError
from cristae.training.column_selector import ColumnSelector
from cristae.training.relieff import ReliefF


class MutualInformation(ColumnSelector):
    """Keeps the columns that, cut into three levels, tell most about the class."""

    def _score(self, features: NDArray, labels: NDArray) -> NDArray:
        return _mutual_information(_levels(features), _classes(labels))[:, 0]


class MRMR(ColumnSelector):
    """Minimum redundancy, maximum relevance (Peng et al. 2005), in its difference form."""

    def _score(self, features: NDArray, labels: NDArray) -> NDArray:
        levels = _levels(features)
        relevance = _mutual_information(levels, _classes(labels))[:, 0]
        shared = _mutual_information(levels, levels)
        # A constant column is redundant with nothing, and would otherwise beat useful ones.
        relevance[np.ptp(features, axis=0) == 0] = -np.inf
        redundancy = np.zeros_like(relevance)
        scores = np.zeros_like(relevance)  # the earlier a column is chosen, the higher
        for chosen in range(min(self.n_features, len(scores))):
            free = np.flatnonzero(scores == 0)
            best = free[np.argmax((relevance - redundancy / max(chosen, 1))[free])]
            scores[best] = len(scores) - chosen
            redundancy += shared[best]
        return scores


class MRMD(ColumnSelector):
    """Maximum relevance, maximum distance (Zou et al. 2016).

    Relevance is a column's strongest Pearson correlation with one class against the rest, since
    compartments have no order. Distance is its mean Euclidean distance to the other columns, all
    scaled to 0..1. Each is divided by its largest value, and the two are added.
    """

    def _score(self, features: NDArray, labels: NDArray) -> NDArray:
        columns, classes = (
            StandardScaler().fit_transform(table) for table in (features, _classes(labels)[:, :, 0])
        )
        relevance = np.abs(columns.T @ classes).max(axis=1)
        distance = euclidean_distances(minmax_scale(features).T).mean(axis=1)
        scores = relevance / (relevance.max() or 1) + distance / (distance.max() or 1)
        return np.where(np.ptp(features, axis=0) == 0, 0, scores)


class Projection(TransformerMixin, BaseEstimator):
    """Kernel PCA with a radial basis, or classical MDS, on standardised columns.

    Classical MDS of Euclidean distances has the principal components as its coordinates, and
    projecting on their axes is Gower's formula for placing an unseen row. So PCA computes it.
    """

    def __init__(self, dimensions: int = 350, *, kernel: bool = False, seed: int = 0) -> None:
        self.dimensions = dimensions
        self.kernel = kernel
        self.seed = seed

    def fit(self, X: NDArray, y: NDArray | None = None) -> Self:
        rows, columns = np.shape(X)
        dimensions = max(min(self.dimensions, rows - 1, columns), 1)
        if self.kernel:
            projection = KernelPCA(dimensions, kernel="rbf", random_state=self.seed)
        else:
            projection = PCA(dimensions, svd_solver="covariance_eigh")
        self.pipeline_ = make_pipeline(StandardScaler(), projection).fit(X)
        return self

    def transform(self, X: NDArray) -> NDArray:
        return self.pipeline_.transform(X)


_REDUCERS: dict[str, Callable[[int, int], BaseEstimator]] = {
    "relieff": lambda dimensions, seed: ReliefF(dimensions, random_state=seed),
    # As SubMito-XGBoost's authors ran it: CORElearn's ReliefFexpRank, on 100 sampled rows.
    "relieff_exp_rank": lambda dimensions, seed: ReliefF(
        dimensions, 70, rank_sigma=20, n_rows=100, random_state=seed
    ),
    "kpca": lambda dimensions, seed: Projection(dimensions, kernel=True, seed=seed),
    "mds": lambda dimensions, seed: Projection(dimensions),
    "mutual_information": lambda dimensions, seed: MutualInformation(dimensions),
    "mrmr": lambda dimensions, seed: MRMR(dimensions),
    "mrmd": lambda dimensions, seed: MRMD(dimensions),
}
REDUCERS = tuple(_REDUCERS)


def make_reducer(name: str, dimensions: int, seed: int) -> BaseEstimator:
    """An unfitted transformer to at most `dimensions` columns.

    All but kpca and mds select columns, and name them with `get_support(indices=True)`.
    """
    if name not in _REDUCERS:
        raise CristaeError(f"There is no reducer {name!r}. Choose from {', '.join(REDUCERS)}.")
    if dimensions < 1:
        raise CristaeError(f"Cannot reduce to {dimensions} dimensions. Ask for 1 or more.")
    return _REDUCERS[name](dimensions, seed)


def _levels(features: NDArray) -> NDArray:
    """One-hot [rows, 3, columns]: below, within or above one standard deviation, as Peng cuts."""
    standard = StandardScaler().fit_transform(features)
    return np.stack([standard < -1, abs(standard) <= 1, standard > 1], axis=1).astype(np.float32)


def _classes(labels: NDArray) -> NDArray:
    """One-hot [rows, classes, 1]."""
    return np.eye(labels.max() + 1, dtype=np.float32)[labels, :, None]


def _mutual_information(first: NDArray, second: NDArray) -> NDArray:
    """I(a; b) = H(a) + H(b) - H(a, b) in nats, for each one-hot column a of `first`, b of `second`.

    One matrix product counts every table. scikit-learn takes one pair of columns a call, and mRMR
    needs hundreds of thousands.
    """
    rows = len(first)
    joint = first.reshape(rows, -1).T @ second.reshape(rows, -1) / rows
    joint_entropy = entr(joint).reshape(*first.shape[1:], *second.shape[1:]).sum(axis=(0, 2))
    entropies = [entr(levels.mean(axis=0)).sum(axis=0) for levels in (first, second)]
    return np.add.outer(*entropies) - joint_entropy
