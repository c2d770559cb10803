"""Features as scikit-learn transformers over sequences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from cristae.descriptors import KINDS, Descriptors
from cristae.models.batch import Batch
from cristae.models.features import Described, Pooled, described, embedded
from cristae.models.runtime import Runtime
from cristae.training.estimator import clean_sequences


class _SequenceTransformer(TransformerMixin, BaseEstimator):
    """Nothing is learnt from the proteins, so nothing can leak between folds."""

    runtime: Runtime | None

    def _features(self, runtime: Runtime) -> Described | Pooled:
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Iterable[str]) -> np.ndarray:
        runtime = self.runtime or Runtime()
        features = self._features(runtime)
        return features.table(Batch(clean_sequences(X), runtime, features.views))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(self._features(self.runtime or Runtime()).names, object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class DescriptorFeatures(_SequenceTransformer):
    """SubMito-XGBoost's descriptors. `profile` serves where `runtime` names no source of PSSMs."""

    kinds: Sequence[str] = KINDS
    gap: int = 4
    lam: int = 45
    lags: int = 10
    profile: Literal["blosum62", "esm"] = "blosum62"
    runtime: Runtime | None = None

    def _features(self, runtime: Runtime) -> Described:
        descriptors = Descriptors(tuple(self.kinds), self.gap, self.lam, self.lags)
        return described(descriptors, self.profile, runtime)


@dataclass(eq=False, repr=False, kw_only=True)
class EmbeddingFeatures(_SequenceTransformer):
    """Pooled ESM-2 states; by default the last layer's mean."""

    backbone: str = "35M"
    layers: Sequence[int] | None = None
    pools: Sequence[str] = ("mean",)
    precision: Literal["int8", "fp32"] = "int8"
    runtime: Runtime | None = None

    def _features(self, runtime: Runtime) -> Pooled:
        return embedded(self.backbone, self.layers, self.pools, self.precision)
