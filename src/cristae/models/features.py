"""The tables of numbers that heads read, a row for each protein."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from cristae.descriptors import Descriptors
from cristae.descriptors.signals import signal_features
from cristae.errors import CristaeError
from cristae.esm.backbone import PINNED, find_backbone
from cristae.esm.views import POOLS, Encoding, View
from cristae.models.batch import Batch
from cristae.models.profiles import Profiles
from cristae.models.runtime import Runtime


@dataclass(frozen=True)
class Pooled:
    """The named pools of each view, end to end, then the rule-based sorting signals."""

    views: tuple[View, ...] = ()
    pools: tuple[str, ...] = POOLS
    signals: bool = False
    kind: Literal["pooled"] = "pooled"

    def __post_init__(self) -> None:
        if unknown := set(self.pools) - set(POOLS):
            raise CristaeError(
                f"No pool is named {unknown.pop()!r}. Choose from {', '.join(POOLS)}."
            )

    @property
    def names(self) -> list[str]:
        """Of the embeddings' columns."""
        return [
            f"layer{view.layer}_{pool}_{column}"
            for view in self.views
            for pool in self.pools
            for column in range(view.columns)
        ]

    def table(self, batch: Batch) -> np.ndarray:
        rows = [POOLS.index(pool) for pool in self.pools]
        parts = [np.array(batch.view(view))[:, rows].reshape(len(batch), -1) for view in self.views]
        if self.signals:
            parts.append(np.array([signal_features(sequence) for sequence in batch.sequences]))
        return np.concatenate(
            [np.empty((len(batch), 0), np.float32), *parts], axis=1, dtype=np.float32
        )


@dataclass(frozen=True)
class Described:
    """SubMito-XGBoost's descriptors, and the kind of profile that their bi-grams come from."""

    descriptors: Descriptors = field(default_factory=Descriptors)
    profile: Literal["blosum62", "psiblast", "esm"] = "blosum62"
    views: tuple[View, ...] = ()  # for "esm", the backbone's residue scores
    database: str = ""
    kind: Literal["described"] = "described"

    @property
    def names(self) -> list[str]:
        return self.descriptors.names

    def check(self, profiles: Profiles) -> None:
        """Profiles from elsewhere have other scales, and would give wrong answers silently."""
        same_kind = (profiles.source == "psiblast") == (self.profile == "psiblast")
        databases = {self.database, profiles.database_id} - {""}  # ready files do not name theirs
        if not self.descriptors.needs_profiles or (same_kind and len(databases) < 2):
            return
        raise CristaeError(
            f"This model was trained on PSI-BLAST profiles ({self.database or 'from files'}). "
            "Give --pssm-database with that database, or --pssm-folder with its PSSMs."
            if self.profile == "psiblast"
            else f"This model was trained on {self.profile} profiles and cannot use PSI-BLAST's. "
            "Leave out --pssm-database and --pssm-folder, or train a model with them."
        )

    def table(self, batch: Batch) -> np.ndarray:
        self.check(batch.runtime.profiles)
        if not self.descriptors.needs_profiles:
            return self.descriptors.compute(batch.sequences)
        scores = batch.view(self.views[0]) if self.profile == "esm" else batch.profile_scores()
        return self.descriptors.compute(batch.sequences, (s.astype(np.float32) for s in scores))


def embedded(
    backbone: str,
    layers: Sequence[int] | None,
    pools: Sequence[str],
    precision: Literal["int8", "fp32"],
) -> Pooled:
    """Pools of whole proteins, by default from the last layer."""
    encoding = Encoding(find_backbone(backbone), precision)
    return Pooled(
        tuple(View(encoding, n) for n in layers or [encoding.backbone.depth]), tuple(pools)
    )


def described(
    descriptors: Descriptors, profile: Literal["blosum62", "esm"], runtime: Runtime
) -> Described:
    """On PSSMs where `runtime` has a source of them, and otherwise on `profile`."""
    if runtime.profiles.source == "psiblast":
        return Described(descriptors, "psiblast", database=runtime.profiles.database_id)
    if profile == "esm" and descriptors.needs_profiles:
        small = PINNED["8M"]
        return Described(descriptors, "esm", (View(Encoding(small), small.depth, "profile"),))
    return Described(descriptors)
