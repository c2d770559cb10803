"""What a new method has to beat."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat

from cristae.errors import CristaeError
from cristae.esm.views import View
from cristae.models.batch import Batch
from cristae.models.features import Pooled, embedded
from cristae.models.heads import TableHead
from cristae.models.model import Model
from cristae.models.runtime import Runtime
from cristae.training import learners
from cristae.training.estimator import SequenceClassifier, encode_compartments, tempered_model
from cristae.training.folds import family_folds, with_shares
from cristae.training.homology import homologues


def _log_shares(y: np.ndarray) -> np.ndarray:
    return np.log(np.bincount(y) / len(y))


@dataclass(eq=False, repr=False, kw_only=True)
class Majority(SequenceClassifier):
    """Always the commonest compartment."""

    runtime: Runtime | None = None

    def _fit(self, batch: Batch, labels: np.ndarray, families: np.ndarray) -> Model:
        classes, y = encode_compartments(labels)
        arrays = {"mean": np.zeros(0), "scale": np.ones(0), "weight": np.zeros((0, len(classes)))}
        return Model.uncalibrated(
            classes, TableHead("linear", Pooled(), arrays | {"bias": _log_shares(y)})
        )


@dataclass(frozen=True, eq=False)
class _BestHit:
    sequences: Sequence[str]
    y: np.ndarray
    views: tuple[View, ...] = ()

    def logits(self, batch: Batch) -> np.ndarray:
        logits = np.tile(_log_shares(self.y), (len(batch), 1))
        hits = homologues(batch.sequences, self.sequences, batch.runtime)
        best = hits.sort_values(["score", "target"]).groupby("query")["target"].last()
        logits[best.index, self.y[best]] = 10.0
        return logits


@dataclass(eq=False, repr=False, kw_only=True)
class NearestHomologue(SequenceClassifier):
    """The compartment of the best-scoring homologue, or the commonest where there is none."""

    runtime: Runtime | None = None

    def _fit(self, batch: Batch, labels: np.ndarray, families: np.ndarray) -> Model:
        classes, y = encode_compartments(labels)
        return Model.uncalibrated(classes, _BestHit(batch.sequences, y))

    def exported(self) -> Model:
        raise CristaeError(
            "The nearest homologue can be evaluated but not saved. Train another method."
        )


@dataclass(eq=False, repr=False, kw_only=True)
class PooledLogistic(SequenceClassifier):
    """Logistic regression on pooled ESM-2 states; by default on the last layer's mean."""

    backbone: str = "35M"
    layers: Sequence[int] | None = None
    pools: Sequence[str] = ("mean",)
    precision: Literal["int8", "fp32"] = "int8"
    penalty: PositiveFloat = 0.05  # the L2 penalty for each feature, so that it grows with them
    seed: NonNegativeInt = 0
    runtime: Runtime | None = None

    def _pooled(self) -> Pooled:
        return embedded(self.backbone, self.layers, self.pools, self.precision)

    def _views(self) -> tuple[View, ...]:
        return self._pooled().views

    def _fit(self, batch: Batch, labels: np.ndarray, families: np.ndarray) -> Model:
        classes, y = encode_compartments(labels)
        balanced = with_shares(np.ones(len(y)), y, np.ones(len(classes)))
        task = learners.Task(batch, y, balanced, family_folds(y, families, 3, self.seed))
        return tempered_model(
            classes, learners.logistic(task, self._pooled(), self.penalty), y, families
        )
