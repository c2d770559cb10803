"""A trained model: screens, then compartments, with a presequence detector beside them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from cristae.esm.views import View
from cristae.models.batch import Batch
from cristae.models.features import Described
from cristae.models.heads import Head, TableHead
from cristae.models.presequence import SiteHead
from cristae.models.profiles import Profiles
from cristae.protein import NOT_MITOCHONDRIAL, Compartment


def softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Stage:
    """One decision: the softmax of a weighted sum of heads. The weights calibrate it too."""

    heads: tuple[Head, ...]
    weights: tuple[float, ...]
    bias: tuple[float, ...]

    @property
    def views(self) -> list[View]:
        return [view for head in self.heads for view in head.views]

    def probabilities(self, batch: Batch) -> np.ndarray:
        logits = np.tile(self.bias, (len(batch), 1))
        if len(batch):
            for head, weight in zip(self.heads, self.weights, strict=True):
                logits += weight * head.logits(batch)
        return softmax(logits)


@dataclass(frozen=True, eq=False)
class Screen:
    """A stage over (not mitochondrial, mitochondrial). Proteins under `gate` go no further."""

    stage: Stage
    gate: float = 0.5


class Verdict(NamedTuple):
    """A model's answer for one sequence: the fields of a `Prediction`, less the protein."""

    prediction: str
    p_mitochondrial: float | None
    probabilities: dict[Compartment, float]
    plausible: tuple[Compartment, ...]
    p_presequence: float | None
    cleavage_site: int | None
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Model:
    """`floors` holds, for each class, the probability from which it counts as plausible."""

    classes: tuple[Compartment, ...]
    compartments: Stage
    floors: tuple[float, ...]
    screens: tuple[Screen, ...] = ()
    presequence: Stage | None = None
    cleavage: SiteHead | None = None
    record: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not len(self.classes) == len(self.floors) == len(self.compartments.bias):
            raise ValueError("each class needs one floor and one bias")

    @classmethod
    def uncalibrated(cls, classes: tuple[Compartment, ...], head: Head) -> "Model":
        """One head as it stands, for which no compartment can be ruled out."""
        zeros = (0.0,) * len(classes)
        return cls(classes, Stage((head,), (1.0,), zeros), zeros)

    def stages(self) -> Iterator[Stage]:
        yield from (screen.stage for screen in self.screens)
        yield self.compartments
        if self.presequence:
            yield self.presequence

    @property
    def views(self) -> list[View]:
        views = [view for stage in self.stages() for view in stage.views]
        return list(dict.fromkeys([*views, *(self.cleavage.views if self.cleavage else ())]))

    def check_profiles(self, profiles: Profiles) -> None:
        """Refuse a source of profiles other than the one that the model was trained on."""
        for head in self.compartments.heads:
            if isinstance(head, TableHead) and isinstance(head.features, Described):
                head.features.check(profiles)

    def p_mitochondrial(self, batch: Batch) -> np.ndarray:
        """Each protein's probability from the last screen that it reached."""
        p = np.zeros(len(batch))
        rows = np.arange(len(batch))
        for screen in self.screens:
            p[rows] = screen.stage.probabilities(batch.take(rows))[:, 1]
            rows = rows[p[rows] >= screen.gate]
        return p

    def judge(self, batch: Batch, *, locate: np.ndarray | bool = False) -> list[Verdict]:
        """Run the cascade. `locate` marks proteins to place whatever the screens say."""
        p_mitochondrial = self.p_mitochondrial(batch) if self.screens else None
        passed = np.ones(len(batch), bool) if p_mitochondrial is None else p_mitochondrial >= 0.5
        rows = np.flatnonzero(passed | locate).tolist()
        located = dict(zip(rows, self.compartments.probabilities(batch.take(rows)), strict=True))
        p_presequence = self.presequence.probabilities(batch)[:, 1] if self.presequence else None
        sites = {}
        if self.cleavage and p_presequence is not None:
            rows = np.flatnonzero(p_presequence >= 0.5).tolist()
            sites = dict(zip(rows, self.cleavage.sites(batch.take(rows)), strict=True))

        verdicts = []
        for row, sequence in enumerate(batch.sequences):
            probabilities, plausible = self._place(located[row]) if row in located else ({}, ())
            verdicts.append(
                Verdict(
                    prediction=plausible[0] if passed[row] else NOT_MITOCHONDRIAL,
                    p_mitochondrial=None
                    if p_mitochondrial is None
                    else float(p_mitochondrial[row]),
                    probabilities=probabilities,
                    plausible=plausible,
                    p_presequence=None if p_presequence is None else float(p_presequence[row]),
                    cleavage_site=sites.get(row),
                    notes=(batch.notes[sequence],) if sequence in batch.notes else (),
                )
            )
        return verdicts

    def _place(self, p: np.ndarray) -> tuple[dict[Compartment, float], tuple[Compartment, ...]]:
        """All four probabilities, and the plausible compartments from the likeliest down."""
        best, *others = np.argsort(-p, kind="stable")
        plausible = [best, *(k for k in others if p[k] >= self.floors[k])]
        known = dict(zip(self.classes, p.tolist(), strict=True))
        probabilities = {place: known.get(place, 0.0) for place in Compartment}
        return probabilities, tuple(self.classes[k] for k in plausible)
