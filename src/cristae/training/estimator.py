"""What every method shares: scikit-learn's interface over sequences, around a `Model`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import torch
from pydantic import Field
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from cristae.errors import CristaeError, TooFewProteins
from cristae.esm.views import View
from cristae.io.labels import parse_label
from cristae.io.sequences import clean_protein
from cristae.models.batch import Batch
from cristae.models.folder import save_model
from cristae.models.model import Model
from cristae.models.runtime import Runtime
from cristae.protein import NOT_MITOCHONDRIAL, Compartment
from cristae.training.calibration import Member, plausible_floors, stack
from cristae.training.datasets import COMPARTMENTS
from cristae.training.folds import family_sizes, with_shares
from cristae.training.homology import families as find_families
from cristae.training.provenance import record_training

Fraction = Annotated[float, Field(ge=0, lt=1)]
AtLeastTwo = Annotated[int, Field(ge=2)]


def clean_sequences(X: Iterable[str]) -> list[str]:
    proteins = [
        clean_protein(str(row), str(text)) for row, text in enumerate(np.ravel(np.array(X, object)))
    ]
    if unusable := next((protein for protein in proteins if protein.skipped), None):
        raise CristaeError(f"Sequence {unusable.id} cannot be used: {unusable.skipped}.")
    return [protein.sequence for protein in proteins]


def encode_compartments(labels: np.ndarray) -> tuple[tuple[Compartment, ...], np.ndarray]:
    """The compartments that occur, and each label's number among them."""
    classes = [place for place in Compartment if place in set(labels)]
    return tuple(classes), np.array([classes.index(label) for label in labels])


def tempered_model(
    classes: tuple[Compartment, ...], member: Member, y: np.ndarray, families: np.ndarray
) -> Model:
    """A one-head model, with a temperature and floors from `member`'s held-out scores."""
    once = 1 / family_sizes(families, y)
    stage, p = stack([member], y, with_shares(once, y, np.ones(len(classes))), shift=False)
    return Model(classes, stage, plausible_floors(p, y, once))


class SequenceClassifier(ClassifierMixin, BaseEstimator):
    """`X` holds sequences, and `y` locations in any spelling that label files may use."""

    runtime: Runtime | None
    screens = False  # whether it learns from labels other than the four compartments

    def fit(self, X: Iterable[str], y: Iterable[str], groups: Any = None, **options: Any) -> Self:
        """`groups` are the proteins' families, for inner folds; by default, searched for."""
        sequences, given = clean_sequences(X), np.asarray(y, str)
        if len(sequences) != len(given):
            raise CristaeError(f"There are {len(sequences)} sequences but {len(given)} labels.")
        meaning = {text: str(parse_label(text)) for text in np.unique(given)}
        if len(set(meaning.values())) < len(meaning):  # scikit-learn would score them as two
            raise CristaeError(f"Spell each class one way. The labels are {', '.join(meaning)}.")
        labels = np.array([meaning[text] for text in given])
        counts = Counter(label for label in labels.tolist() if label in COMPARTMENTS)
        if len(counts) < 2 or min(counts.values()) < 2:
            raise TooFewProteins(
                f"Training needs two or more compartments, each with two or more proteins, and the "
                f"data has {dict(counts) or 'none'}. Add proteins, or leave the small class out."
            )
        rows = np.flatnonzero(np.isin(labels, COMPARTMENTS) | self.screens)
        self.runtime_ = self.runtime or Runtime()
        batch = Batch([sequences[row] for row in rows], self.runtime_, self._views())
        families = (
            find_families(batch.sequences, self.runtime_)
            if groups is None
            else np.asarray(groups)[rows]
        )
        self.sequences_ = batch.sequences
        torch.set_num_threads(self.runtime_.cores)
        with threadpool_limits(self.runtime_.cores):
            self.model_ = self._fit(batch, labels[rows], families, **options)
        answers = {*self.model_.classes, *([NOT_MITOCHONDRIAL] if self.model_.screens else [])}
        spelling = {label: text for text, label in meaning.items() if label in answers}
        self.labels_ = sorted(spelling, key=spelling.__getitem__)
        self.classes_ = np.array([spelling[label] for label in self.labels_])
        return self

    def _views(self) -> Sequence[View]:
        return ()

    def _fit(self, batch: Batch, labels: np.ndarray, families: np.ndarray) -> Model:
        raise NotImplementedError

    def _judge(self, X: Iterable[str], locate: bool) -> list:
        check_is_fitted(self)
        batch = Batch(clean_sequences(X), self.runtime_, self.model_.views)
        return self.model_.judge(batch, locate=locate)

    def predict(self, X: Iterable[str]) -> np.ndarray:
        return self.classes_[
            [self.labels_.index(v.prediction) for v in self._judge(X, locate=False)]
        ]

    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        """[protein, class] in the order of `classes_`."""
        rows = []
        for verdict in self._judge(X, locate=True):
            inside = 1.0 if verdict.p_mitochondrial is None else verdict.p_mitochondrial
            joint = {place: inside * p for place, p in verdict.probabilities.items()}
            rows.append([joint.get(label, 1 - inside) for label in self.labels_])
        return np.array(rows)

    def exported(self) -> Model:
        """The fitted model in the form that a model folder holds."""
        check_is_fitted(self)
        return replace(self.model_, record=record_training(self.sequences_, self.runtime_))

    def save(self, folder: str | Path) -> None:
        """Write a model folder, for `cristae predict --model`."""
        save_model(self.exported(), Path(folder))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags
