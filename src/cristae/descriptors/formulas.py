"""The descriptors of one protein.

Dipeptides, PseAAC and autocorrelation are all means over pairs of residues a fixed distance apart,
so the pairs are counted once and each descriptor is a product with that table.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from cristae.descriptors.residues import SCALES, UNKNOWN

SEQUENCE_ORDER_WEIGHT = 0.05  # PseAAC's ω


def _squared_differences(scale: NDArray) -> NDArray:
    standard = (scale - scale.mean()) / scale.std()
    return np.subtract.outer(standard, standard).ravel() ** 2


# Chou's Θ, and h(a)·h(b) on each scale, for the 400 pairs.
_CORRELATION = np.mean(
    [_squared_differences(SCALES[name]) for name in ("hydrophobicity", "hydrophilicity")], axis=0
)
_PRODUCTS = np.array([np.outer(scale, scale).ravel() for scale in SCALES.values()])


def pair_frequencies(residues: NDArray, max_lag: int) -> NDArray:
    """[max_lag + 1, 400]: row k holds the frequencies of the pairs of residues (i, i + k).

    Pairs with an unknown residue are left out. A lag that has no pair gives a row of zeros.
    """
    letters, lags = UNKNOWN + 1, max_lag + 1
    padded = np.concatenate([residues, np.full(max_lag, UNKNOWN)])
    cells = sliding_window_view(padded, len(residues)) + residues * letters
    cells += np.arange(lags)[:, None] * letters**2
    counts = np.bincount(cells.ravel(), minlength=lags * letters**2)
    known = counts.reshape(lags, letters, letters)[:, :UNKNOWN, :UNKNOWN].reshape(lags, -1)
    return known * (1 / np.maximum(known.sum(axis=1, keepdims=True), 1))


def dipeptides(pairs: NDArray, gap: int) -> NDArray:
    """Frequencies of the 400 pairs that have `gap` residues between them."""
    return pairs[gap + 1]


def pseaac(pairs: NDArray, lam: int) -> NDArray:
    """Type 1 pseudo amino acid composition (Chou 2001): 20 frequencies, then λ tiers."""
    composition = pairs[0].reshape(UNKNOWN, UNKNOWN).diagonal()
    tiers = SEQUENCE_ORDER_WEIGHT * (pairs[1 : lam + 1] @ _CORRELATION)
    return np.concatenate([composition, tiers]) / (1 + tiers.sum())


def autocorrelation(pairs: NDArray, lags: int) -> NDArray:
    """The mean of h(i)·h(i + lag) on raw values, for each scale h and then each lag."""
    return (_PRODUCTS @ pairs[1 : lags + 1].T).ravel()


def bigram(profile: NDArray) -> NDArray:
    """B(m, n) = Σᵢ P(i, m)·P(i + 1, n) on raw scores, not divided by the length."""
    scores = np.asarray(profile, dtype=np.float64)  # small integer types would overflow
    return (scores[:-1].T @ scores[1:]).ravel()
