"""SubMito-XGBoost as a scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from imblearn import FunctionSampler
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from pydantic import NonNegativeInt

from cristae.descriptors import KINDS, Descriptors
from cristae.errors import CristaeError
from cristae.esm.views import View
from cristae.models.batch import Batch
from cristae.models.features import Described, described
from cristae.models.heads import TableHead
from cristae.models.model import Model
from cristae.models.runtime import Runtime
from cristae.training.calibration import Member
from cristae.training.classifiers import export_trees, make_classifier
from cristae.training.estimator import SequenceClassifier, encode_compartments, tempered_model
from cristae.training.folds import family_folds, splits
from cristae.training.reducers import make_reducer

_NEIGHBOURS = 5


def smote(table: np.ndarray, y: np.ndarray, kind: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """`balanced` fills every class up to the largest.

    `authors` is the R function that they ran: 300% more of the rarest class, and 280% of that
    number drawn with replacement from the other classes.
    """
    counts = np.bincount(y)
    if kind == "none" or counts.min() < 2:  # in an inner fold, a tiny class may have no pair
        return table, y
    rare = int(counts.argmin())
    wanted = {rare: 4 * counts[rare]} if kind == "authors" else "auto"
    sampler = SMOTE(
        sampling_strategy=wanted, k_neighbors=min(_NEIGHBOURS, counts.min() - 1), random_state=seed
    )
    table, y = sampler.fit_resample(table, y)
    if kind == "authors":
        drawn = np.random.default_rng(seed).choice(
            np.flatnonzero(y != rare), int(8.4 * counts[rare])
        )
        missed = np.flatnonzero(~np.isin(y, [rare, *y[drawn]]))  # a tiny class may not be drawn
        rows = np.r_[np.flatnonzero(y == rare), drawn, missed]
        table, y = table[rows], y[rows]
    return table, y


@dataclass(frozen=True, eq=False)
class _PipelineHead:
    features: Described
    pipeline: Pipeline

    @property
    def views(self) -> tuple[View, ...]:
        return self.features.views

    def logits(self, batch: Batch) -> np.ndarray:
        return np.log(self.pipeline.predict_proba(self.features.table(batch)) + 1e-12)


@dataclass(eq=False, repr=False, kw_only=True)
class SubMitoXGBoost(SequenceClassifier):
    """Four descriptors, SMOTE, ReliefF and XGBoost (Yu et al. 2020, Bioinformatics 36:1074).

    `profile` serves where `runtime` names no source of PSSMs. `dimensions=0` keeps every column.
    `settings` go to the classifier. `calibrate` costs three more fits, and changes no call.
    """

    kinds: Sequence[str] = KINDS
    gap: int = 4
    lam: int = 45
    lags: int = 10
    profile: Literal["blosum62", "esm"] = "blosum62"
    smote: Literal["balanced", "authors", "none"] = "balanced"
    reducer: str = "relieff"
    dimensions: NonNegativeInt = 350
    classifier: str = "xgboost"
    settings: dict[str, Any] | None = None
    calibrate: bool = True
    seed: NonNegativeInt = 0
    runtime: Runtime | None = None

    def features(self, runtime: Runtime) -> Described:
        descriptors = Descriptors(tuple(self.kinds), self.gap, self.lam, self.lags)
        return described(descriptors, self.profile, runtime)

    def pipeline(self) -> Pipeline:
        """The steps after the descriptors. Resampling happens only inside `fit`."""
        sampler = FunctionSampler(func=smote, kw_args={"kind": self.smote, "seed": self.seed})
        reducer = (
            make_reducer(self.reducer, self.dimensions, self.seed)
            if self.dimensions
            else "passthrough"
        )
        classifier = make_classifier(self.classifier, self.seed, **(self.settings or {}))
        return Pipeline([("smote", sampler), ("reducer", reducer), ("classifier", classifier)])

    def _fit(self, batch: Batch, labels: np.ndarray, families: np.ndarray) -> Model:
        classes, y = encode_compartments(labels)
        features = self.features(batch.runtime)
        table = features.table(batch)
        head = _PipelineHead(features, self.pipeline().fit(table, y))
        if not self.calibrate:
            return Model.uncalibrated(classes, head)
        held_out = np.zeros((len(y), len(classes)))
        for train, held in splits(family_folds(y, families, 3, self.seed)):
            present, renumbered = np.unique(y[train], return_inverse=True)
            if len(present) > 1:
                pipeline = self.pipeline().fit(table[train], renumbered)
                held_out[np.ix_(held, present)] = pipeline.predict_proba(table[held])
        return tempered_model(classes, Member(head, np.log(held_out + 1e-6)), y, families)

    def exported(self) -> Model:
        model = super().exported()
        (head,) = model.compartments.heads
        assert isinstance(head, _PipelineHead)
        reducer = head.pipeline["reducer"]
        if self.classifier != "xgboost" or (
            self.dimensions and not hasattr(reducer, "get_support")
        ):
            raise CristaeError(
                f"{self.classifier} after {self.reducer} can be evaluated but not saved. "
                "Train xgboost, after a reducer that selects columns."
            )
        every = np.arange(len(head.features.names))
        columns = reducer.get_support(indices=True) if self.dimensions else every
        trees = export_trees(head.pipeline["classifier"], columns)
        portable = TableHead("trees", head.features, trees.arrays())
        return replace(model, compartments=replace(model.compartments, heads=(portable,)))
