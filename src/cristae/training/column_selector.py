"""What every feature selector shares: score the columns, keep the best."""

from abc import abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from cristae.errors import CristaeError


class ColumnSelector(SelectorMixin, BaseEstimator):
    """Keeps the `n_features` columns with the highest `scores_`, or all if there are fewer."""

    def __init__(self, n_features: int = 350) -> None:
        self.n_features = n_features

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if self.n_features < 1:
            raise CristaeError(f"Cannot keep {self.n_features} features. Ask for 1 or more.")
        features, labels = validate_data(self, X, y, dtype=np.float32)
        self.scores_ = self._score(features, np.unique(labels, return_inverse=True)[1])
        return self

    @abstractmethod
    def _score(self, features: NDArray, labels: NDArray) -> NDArray:
        """One score a column, given labels that count from 0."""

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        keep = np.zeros(len(self.scores_), dtype=bool)
        keep[np.argsort(-self.scores_, kind="stable")[: self.n_features]] = True
        return keep
