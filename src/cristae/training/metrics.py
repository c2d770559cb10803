"""Scores from confusion matrices: rows are true classes, columns are calls.

Every function takes a stack of matrices, so that a bootstrap is one call.
"""

from typing import Any

import numpy as np

RESAMPLES = 1000


def confusion(
    truth: Any, calls: Any, classes: list, weights: Any = 1.0, groups: Any = 0
) -> np.ndarray:
    """[group, true class, called class]."""
    rows, columns = ([classes.index(label) for label in labels] for labels in (truth, calls))
    codes = np.broadcast_to(np.unique(groups, return_inverse=True)[1], len(rows))
    matrices = np.zeros((codes.max() + 1, len(classes), len(classes)))
    cells: Any = (codes, rows, columns)
    np.add.at(matrices, cells, weights)
    return matrices


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0)


def accuracy(matrix: np.ndarray) -> np.ndarray:
    return _ratio(np.trace(matrix, axis1=-2, axis2=-1), matrix.sum(axis=(-2, -1)))


def gcc(matrix: np.ndarray, k: int) -> np.ndarray:
    """The generalised correlation coefficient over `k` classes (Mito-Mixer's equation 8)."""
    total = matrix.sum(axis=(-2, -1))
    expected = matrix.sum(axis=-1, keepdims=True) * matrix.sum(axis=-2, keepdims=True)
    expected = expected / total[..., None, None]
    chi_squared = _ratio((matrix - expected) ** 2, expected).sum(axis=(-2, -1))
    return np.sqrt(_ratio(chi_squared, total * (k - 1)))


def per_class(matrix: np.ndarray) -> dict[str, np.ndarray]:
    """Each class against the rest. A ratio with nothing to divide by is 0."""
    hit = np.diagonal(matrix, axis1=-2, axis2=-1)
    missed, false = matrix.sum(axis=-1) - hit, matrix.sum(axis=-2) - hit
    rest = np.maximum(matrix.sum(axis=(-2, -1))[..., None] - hit - missed - false, 0)
    spread = np.sqrt((hit + false) * (hit + missed) * (rest + false) * (rest + missed))
    return {
        "mcc": _ratio(hit * rest - false * missed, spread),
        "sensitivity": _ratio(hit, hit + missed),
        "specificity": _ratio(rest, rest + false),
        "precision": _ratio(hit, hit + false),
        "f1": _ratio(2 * hit, 2 * hit + false + missed),
    }


def resample(by_family: np.ndarray, seed: int = 0) -> np.ndarray:
    """Confusion matrices of `RESAMPLES` draws of whole families, with replacement."""
    count = len(by_family)
    rng = np.random.default_rng(seed)
    return np.array(
        [by_family[rng.integers(count, size=count)].sum(axis=0) for _ in range(RESAMPLES)]
    )


def interval(values: np.ndarray) -> list[float]:
    return np.quantile(values, [0.025, 0.975]).tolist()


def reliability(confidence: np.ndarray, correct: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each tenth of confidence that holds proteins: its share, confidence and accuracy."""
    bins = np.minimum((confidence * 10).astype(int), 9)
    mass, stated, right = (
        np.bincount(bins, weights * value, 10) for value in (1, confidence, correct)
    )
    return np.column_stack([mass / mass.sum(), _ratio(stated, mass), _ratio(right, mass)])[mass > 0]


def calibration_error(curve: np.ndarray) -> float:
    """The expected calibration error of a `reliability` curve."""
    return float(curve[:, 0] @ np.abs(curve[:, 1] - curve[:, 2]))
