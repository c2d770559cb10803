"""Folds that keep each family whole."""

import warnings

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from cristae.errors import TooFewProteins


def family_folds(labels: np.ndarray, families: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A fold number for each protein, with the classes spread as evenly as families allow."""
    count = min(count, len(set(families)), np.unique(labels, return_counts=True)[1].max())
    if count < 2:
        raise TooFewProteins(
            "There are too few families to hold any out. Add proteins that are not homologues."
        )
    folds = np.zeros(len(labels), int)
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # of small classes, which are reported earlier
        for number, (_, held) in enumerate(splitter.split(labels, labels, families)):
            folds[held] = number
    return np.unique(folds, return_inverse=True)[1]  # a fold may have come out empty


def splits(folds: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The training rows and the held-out rows of each fold."""
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]


def family_sizes(families: np.ndarray, labels: np.ndarray | int = 0) -> np.ndarray:
    """For each protein, how many share its family and its label."""
    codes = np.unique(labels, return_inverse=True)[1]
    keys = np.unique(families, return_inverse=True)[1] * (codes.max() + 1) + codes
    return np.bincount(keys)[keys]


def with_shares(weights: np.ndarray, y: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The weights, scaled by class so that the classes hold `shares` of a mean weight of 1."""
    scaled = weights * shares[y] / np.bincount(y, weights)[y]
    return scaled / scaled.mean()
