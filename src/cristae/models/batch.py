"""Proteins on their way through a model, with what has been computed for them so far."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from cristae.esm.embedder import Embedding
from cristae.esm.views import View
from cristae.models.runtime import Runtime


@dataclass(frozen=True)
class Batch:
    """`views` are all that the model may ask for, so that no backbone sees a protein twice."""

    sequences: Sequence[str]
    runtime: Runtime
    views: Collection[View] = ()
    embeddings: list[Embedding] = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)  # by sequence

    def __post_init__(self) -> None:
        if not self.embeddings:
            self.embeddings.extend({} for _ in self.sequences)

    def __len__(self) -> int:
        return len(self.sequences)

    def take(self, rows: Iterable[int]) -> Self:
        """Some of the proteins. What is computed for them is kept for this batch too."""
        rows = list(rows)
        return replace(
            self,
            sequences=[self.sequences[row] for row in rows],
            embeddings=[self.embeddings[row] for row in rows],
        )

    def view(self, view: View) -> list[np.ndarray]:
        """That view of each protein, embedding those that lack it."""
        lacking = self.take(row for row, found in enumerate(self.embeddings) if view not in found)
        if len(lacking):
            together = [view, *(other for other in self.views if other.encoding == view.encoding)]
            computed = self.runtime.embedder.embed(lacking.sequences, together, self.runtime.report)
            for embedding, more in zip(lacking.embeddings, computed, strict=True):
                embedding.update(more)
        return [embedding[view] for embedding in self.embeddings]

    def profile_scores(self) -> list[np.ndarray]:
        """Each protein's [residue, 20] profile."""
        done = 0

        def advance(count: int) -> None:
            nonlocal done
            done += count
            self.runtime.report("Profiles", done, len(self))

        found = self.runtime.profiles.get(self.sequences, advance)
        self.notes.update({s: p.note for s, p in zip(self.sequences, found, strict=True) if p.note})
        return [profile.scores for profile in found]
