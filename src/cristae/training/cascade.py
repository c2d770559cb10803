"""cristae's own method: a cheap screen, a closer look at what passes it, then the compartment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from cristae.esm.backbone import PINNED, Backbone, find_backbone
from cristae.esm.views import Encoding, View
from cristae.models.batch import Batch
from cristae.models.features import Pooled
from cristae.models.model import Model, Screen
from cristae.models.runtime import Runtime
from cristae.protein import EITHER_MEMBRANE, NOT_MITOCHONDRIAL, Compartment
from cristae.training import learners
from cristae.training.calibration import Member, plausible_floors, stack
from cristae.training.datasets import COMPARTMENTS, lowest_hashes
from cristae.training.estimator import AtLeastTwo, Fraction, SequenceClassifier, encode_compartments
from cristae.training.folds import family_folds, family_sizes, with_shares
from cristae.training.learners import Task

# Probabilities are calibrated to a proteome's shares, not to those of the training sets. The
# intermembrane space gets more than its due: at its true share, most of its proteins are missed.
MITOCHONDRIAL_SHARE = 0.12
COMPARTMENT_SHARES = {
    Compartment.MATRIX: 0.37,
    Compartment.INNER_MEMBRANE: 0.33,
    Compartment.OUTER_MEMBRANE: 0.16,
    Compartment.INTERMEMBRANE_SPACE: 0.14,
}
SCREEN_CROP = (128, 32)
# These count double for the screens, which would otherwise learn little but presequences.
_SELDOM_WITH_PRESEQUENCE = [
    Compartment.OUTER_MEMBRANE,
    Compartment.INTERMEMBRANE_SPACE,
    EITHER_MEMBRANE,
]


def pooled_views(encoding: Encoding, layers: Sequence[int] | None = None) -> tuple[View, ...]:
    """By default the layers a half, three quarters and all of the way through."""
    depth = encoding.backbone.depth
    return tuple(View(encoding, layer) for layer in layers or (depth // 2, depth * 3 // 4, depth))


def _training_weights(y: np.ndarray, families: np.ndarray) -> np.ndarray:
    """Equal classes, and large families weighed down, though not to one protein: they vary."""
    return with_shares(np.maximum(family_sizes(families, y) ** -0.5, 0.2), y, np.ones(y.max() + 1))


@dataclass(eq=False, repr=False, kw_only=True)
class Cascade(SequenceClassifier):
    """Stacked heads on pooled ESM-2 states and sorting signals, behind two screens.

    The screens are trained where there are `not_mitochondrial` labels. The first sees a protein's
    ends through 35M (or `backbone`, if smaller), and lets `pass_share` of the negatives through.
    The second learns from at most `max_negatives` of those, and shares `backbone`'s pass with the
    compartment stage. Each stage's candidate heads are fixed, and inner folds set their votes.
    """

    backbone: str = "35M"
    layers: Sequence[int] | None = None
    crop: tuple[PositiveInt, NonNegativeInt] | None = (320, 80)
    precision: Literal["int8", "fp32"] = "int8"
    pass_share: Fraction = 0.15
    max_negatives: NonNegativeInt = 5000
    inner_folds: AtLeastTwo = 4
    seed: NonNegativeInt = 0
    runtime: Runtime | None = None

    screens = True

    def screen_views(self) -> tuple[View, ...]:
        small: Backbone = min(find_backbone(self.backbone), PINNED["35M"], key=lambda b: b.width)
        return pooled_views(Encoding(small, self.precision, SCREEN_CROP))

    def _main_views(self) -> tuple[View, ...]:
        crop = (self.crop[0], self.crop[1]) if self.crop else None
        return pooled_views(
            Encoding(find_backbone(self.backbone), self.precision, crop), self.layers
        )

    def _views(self) -> tuple[View, ...]:
        return self.screen_views() + self._main_views()

    def _fit(self, batch: Batch, labels: np.ndarray, families: np.ndarray) -> Model:
        rows = np.flatnonzero(np.isin(labels, COMPARTMENTS))
        model = self._fit_compartments(batch.take(rows), labels[rows], families[rows])
        if NOT_MITOCHONDRIAL not in labels:
            return model
        return replace(model, screens=self._fit_screens(batch, labels, families))

    def _task(self, batch: Batch, y: np.ndarray, families: np.ndarray) -> Task:
        folds = family_folds(y, families, self.inner_folds, self.seed)
        return Task(batch, y, _training_weights(y, families), folds, self.seed)

    def _fit_compartments(self, batch: Batch, labels: np.ndarray, families: np.ndarray) -> Model:
        classes, y = encode_compartments(labels)
        task, main = self._task(batch, y, families), self._main_views()
        candidates = [
            (learners.ridge, Pooled(main)),
            (learners.ridge, Pooled(main, ("mean",))),
            (learners.ridge, Pooled(main, ("first_20", "first_40", "first_80"))),
            (learners.ridge, Pooled(main, ("hydrophobic", "last_30", "max"))),
            (learners.ridge, Pooled(self.screen_views())),
            (learners.kernel_machine, Pooled(main[-2:], ("mean", "first_40", "hydrophobic"))),
            (learners.ridge, Pooled(signals=True)),
            (learners.kernel_machine, Pooled(signals=True)),
            (learners.boosted_trees, Pooled(signals=True)),
        ]
        members = []
        for learner, features in candidates:
            members.append(learner(task, features))
            batch.runtime.report("Fitting heads", len(members), len(candidates))
        once = 1 / family_sizes(families, y)
        shares = np.array([COMPARTMENT_SHARES[place] for place in classes])
        stage, p = stack(members, y, with_shares(once, y, shares))
        return Model(classes, stage, plausible_floors(p, y, once))

    def _fit_screens(
        self, batch: Batch, labels: np.ndarray, families: np.ndarray
    ) -> tuple[Screen, ...]:
        y = (labels != NOT_MITOCHONDRIAL).astype(int)
        emphasis = np.where(np.isin(labels, _SELDOM_WITH_PRESEQUENCE), 2.0, 1.0)
        task = self._task(batch, y, families)
        # Positives gathered from benchmarks come in large families; negatives stay as they come.
        shares = np.array([1 - MITOCHONDRIAL_SHARE, MITOCHONDRIAL_SHARE])
        natural = with_shares(np.where(y, task.weights, 1.0), y, shares)
        task = replace(task, weights=task.weights * emphasis)
        first = learners.perceptron(task, Pooled(self.screen_views(), signals=True), hidden=128)
        cheap, p = stack([first], y, natural)
        gate = min(0.5, float(np.quantile(p[y == 0, 1], 1 - self.pass_share)))

        passed = p[:, 1] >= gate
        hard = np.flatnonzero(passed & (y == 0))
        sampled = hard[lowest_hashes(batch.take(hard).sequences, self.max_negatives)]
        if min(len(sampled), (passed & (y == 1)).sum()) < 10 * self.inner_folds:
            return (Screen(cheap),)  # too few to learn a second screen from
        natural[sampled] *= len(hard) / len(sampled)
        rows = np.r_[np.flatnonzero(passed & (y == 1)), sampled]
        # The first screen's folds again, so that its held-out scores stay held out.
        weights = _training_weights(y[rows], families[rows]) * emphasis[rows]
        closer = Task(batch.take(rows), y[rows], weights, task.folds[rows], self.seed)
        main = Pooled(self._main_views())
        members = [
            Member(first.head, first.held_out[rows]),
            learners.ridge(closer, main),
            learners.perceptron(closer, replace(main, signals=True)),
        ]
        return Screen(cheap, gate), Screen(stack(members, y[rows], natural[rows])[0])
