"""From heads' scores on held-out families to calibrated probabilities and plausible sets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from cristae.models.heads import Head
from cristae.models.model import Stage, softmax

COVERAGE = 0.9
_NEGLIGIBLE = 0.03  # a head with a smaller share of the vote is not worth storing


class Member(NamedTuple):
    """A head, and the scores that its like gave to families that they had not seen."""

    head: Head
    held_out: np.ndarray


def stack(
    members: Sequence[Member], y: np.ndarray, weights: np.ndarray, *, shift: bool = True
) -> tuple[Stage, np.ndarray]:
    """The mixture with the least weighted log loss, and its held-out probabilities.

    With one member and no `shift` this is temperature scaling, which changes no call.
    """
    logits = np.array([m.held_out - m.held_out.mean(axis=1, keepdims=True) for m in members], float)
    spread = logits.std(axis=(1, 2)) + 1e-9
    logits /= spread[:, None, None]
    count, _, classes = logits.shape
    target = np.eye(classes)[y]
    weights = weights / weights.sum()
    # Even votes are preferred a little: a few hundred families cannot tell like members apart.
    penalty = 2.0 * np.square(weights).sum()

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        votes, bias = values[:count], values[count:]
        p = softmax(np.tensordot(votes, logits, 1) + bias)
        error = (p - target) * weights[:, None]
        gradient = np.r_[np.tensordot(logits, error, 2) + 2 * penalty * votes, error.sum(axis=0)]
        fit = -weights @ np.log(p[np.arange(len(y)), y] + 1e-12)
        return fit + penalty * votes @ votes, gradient

    bounds = [(1e-3, None)] * count + [(-20, 20) if shift else (0, 0)] * classes
    start = np.r_[np.full(count, 1 / count), np.zeros(classes)]
    best = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B").x
    votes, bias = best[:count], best[count:]
    if (kept := votes >= _NEGLIGIBLE * votes.sum()).sum() < count:
        return stack(
            [m for m, keep in zip(members, kept, strict=True) if keep], y, weights, shift=shift
        )
    stage = Stage(
        tuple(m.head for m in members), tuple((votes / spread).tolist()), tuple(bias.tolist())
    )
    return stage, softmax(np.tensordot(votes, logits, 1) + bias)


def plausible_floors(p: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[float, ...]:
    """For each class, the probability that `COVERAGE` of its held-out proteins reach.

    This is conformal prediction by class, so a rare class is covered as often as a common one.
    """
    floors = []
    for k in range(p.shape[1]):
        own = y == k
        scores = np.where(p[own].argmax(axis=1) == k, 1.0, p[own, k])  # the call is always included
        order = np.argsort(scores)
        # The next protein counts too, and may score lowest of all.
        mass = np.cumsum(np.r_[weights[own].max(initial=1e-9), weights[own][order]])
        rank = np.searchsorted(mass / mass[-1], 1 - COVERAGE, side="right")
        floors.append(float(np.r_[0.0, scores[order]][rank]))
    return tuple(floors)
