"""Which residues drive a call: occlusion at the head, with no gradients and no second embedding."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cristae.esm.views import View
from cristae.models.batch import Batch
from cristae.models.model import Model, Stage, Verdict
from cristae.protein import NOT_MITOCHONDRIAL, Compartment

_NARROWEST, _MOST_WINDOWS = 5, 80


@dataclass(frozen=True)
class Attribution:
    """For each window of residues, how far hiding it lowers the call's log-odds."""

    windows: list[slice]
    effects: list[float]


def by_residue(view: View) -> View:
    return replace(view, rows="residues") if view.rows == "pools" else view


def deciding_stage(model: Model, batch: Batch, verdict: Verdict) -> tuple[Stage, int]:
    """The stage that made the call on `batch`'s one protein, and the class that it chose."""
    if verdict.prediction != NOT_MITOCHONDRIAL:
        return model.compartments, model.classes.index(Compartment(verdict.prediction))
    stopped = (s for s in model.screens if s.stage.probabilities(batch)[0, 1] < s.gate)
    return next(stopped, model.screens[-1]).stage, 0


def attribute(stage: Stage, called: int, batch: Batch) -> Attribution:
    """A hidden residue takes its protein's mean state, and becomes X for rule-based features."""
    (sequence,) = batch.sequences
    views = list(dict.fromkeys(stage.views))
    positions = {view: view.encoding.positions(len(sequence)) for view in views}
    windows = _windows(max(positions.values(), key=len, default=np.arange(len(sequence))))
    embeddings: list[dict[View, np.ndarray]] = [{} for _ in windows]
    for view in views:
        states = batch.view(by_residue(view))[0].astype(np.float32)
        seen, mean = view.encoding.seen(sequence), states.mean(axis=0)
        for embedding, window in zip(embeddings, windows, strict=True):
            rows = slice(*np.searchsorted(positions[view], [window.start, window.stop]))
            hidden = states[rows].copy()
            states[rows] = mean
            embedding[view] = view.reduce(states, seen)
            states[rows] = hidden
    masked = [sequence[: w.start] + "X" * (w.stop - w.start) + sequence[w.stop :] for w in windows]
    occluded = replace(batch, sequences=masked, embeddings=embeddings)
    p = np.r_[stage.probabilities(batch), stage.probabilities(occluded)][:, called]
    odds = np.log(p + 1e-12) - np.log(1 - p + 1e-12)
    return Attribution(windows, (odds[0] - odds[1:]).tolist())


def _windows(positions: np.ndarray) -> list[slice]:
    """Equal windows over the residues that the backbone sees, none across a cropped middle."""
    width = max(_NARROWEST, math.ceil(len(positions) / _MOST_WINDOWS))
    runs = np.split(positions, np.flatnonzero(np.diff(positions) > 1) + 1)
    return [
        slice(start, min(start + width, int(run[-1]) + 1))
        for run in runs
        for start in range(run[0], run[-1] + 1, width)
    ]
