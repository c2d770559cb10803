"""XGBoost, the rivals that Yu et al. (2020) compare it with, and the export of its trees."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from cristae.errors import CristaeError
from cristae.models.trees import LEAF, Trees


class CappedNeighbors(KNeighborsClassifier):
    """Nearest neighbours that make do with fewer training rows than `n_neighbors`."""

    def fit(self, X: NDArray, y: NDArray) -> Self:
        self.n_neighbors: int = min(self.n_neighbors, len(X))
        return super().fit(X, y)


class SoftmaxSVC(SVC):
    """An SVM whose probabilities are the softmax of its decision values: ranked, not calibrated.

    Platt scaling would cost five more fits, and can contradict the SVM's own calls.
    """

    def predict_proba(self, X: NDArray) -> NDArray:
        margins = self.decision_function(X)
        if margins.ndim == 1:
            margins = np.column_stack([np.zeros_like(margins), margins])
        return softmax(margins, axis=1)


def _xgboost(seed: int) -> XGBClassifier:
    # The settings of the authors' last script, where eta keeps xgboost's default.
    return XGBClassifier(
        n_estimators=20,
        max_depth=6,
        learning_rate=0.3,
        gamma=0.2,
        subsample=0.9,
        tree_method="hist",
        max_bin=32,  # a sixth of the time of exact splits or 256 bins, and as accurate
        n_jobs=1,
        random_state=seed,
    )


def _libd3c_stand_in(seed: int) -> VotingClassifier:
    """A soft vote of unlike learners. Weka's LibD3C also clusters and prunes its members."""
    names = ("random_forest", "svm", "knn")
    members = [(name, _CLASSIFIERS[name](seed)) for name in names]
    return VotingClassifier([*members, ("linear", LogisticRegression(max_iter=500))], voting="soft")


_CLASSIFIERS: dict[str, Callable[[int], BaseEstimator]] = {
    "xgboost": _xgboost,
    "knn": lambda seed: CappedNeighbors(n_neighbors=40),
    "naive_bayes": lambda seed: GaussianNB(),
    "svm": lambda seed: SoftmaxSVC(kernel="rbf", break_ties=True),
    "decision_tree": lambda seed: DecisionTreeClassifier(random_state=seed),
    "random_forest": lambda seed: RandomForestClassifier(random_state=seed),
    "libd3c_stand_in": _libd3c_stand_in,
}
CLASSIFIERS = tuple(_CLASSIFIERS)

# Unscaled, bi-gram sums in the thousands would drown dipeptide frequencies in the thousandths.
_STANDARDISED = {"knn", "naive_bayes", "svm", "libd3c_stand_in"}


def make_classifier(name: str, seed: int, **params: Any) -> BaseEstimator:
    """An unfitted classifier, with `params` over its defaults. xgboost needs labels 0, 1, 2…"""
    if name not in _CLASSIFIERS:
        raise CristaeError(
            f"There is no classifier {name!r}. Choose from {', '.join(CLASSIFIERS)}."
        )
    classifier = _CLASSIFIERS[name](seed)
    # xgboost would accept a misspelt setting and ignore it.
    known = classifier.get_params()
    if unknown := sorted(params.keys() - known.keys()):
        raise CristaeError(
            f"{name} has no setting {', '.join(unknown)}. Choose from {', '.join(sorted(known))}."
        )
    classifier.set_params(**params)
    return make_pipeline(StandardScaler(), classifier) if name in _STANDARDISED else classifier


def export_trees(classifier: XGBClassifier, columns: ArrayLike) -> Trees:
    """A fitted classifier's trees, made to read the full table: its feature i is `columns[i]`."""
    booster = json.loads(classifier.get_booster().save_raw("json"))["learner"]["gradient_booster"]
    if booster["name"] != "gbtree":
        raise CristaeError(f"A {booster['name']} booster cannot be saved. Train with gbtree.")
    trees = booster["model"]["trees"]

    def joined(field: str, dtype: type) -> NDArray:
        return np.concatenate([tree[field] for tree in trees]).astype(dtype)

    sizes = [len(tree["left_children"]) for tree in trees]
    root = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
    offset = np.repeat(root, sizes)
    leaf = joined("left_children", np.int32) == LEAF
    # xgboost keeps a leaf's value in the place of a threshold.
    conditions = joined("split_conditions", np.float32)
    # With two classes there is one margin, which belongs to the second.
    first_class = int(classifier.n_classes_ == 2)
    unbiased = Trees(
        column=np.where(leaf, 0, joined("split_indices", np.int32)),
        threshold=np.where(leaf, 0, conditions),
        left=np.where(leaf, LEAF, joined("left_children", np.int32) + offset),
        right=np.where(leaf, LEAF, joined("right_children", np.int32) + offset),
        value=np.where(leaf, conditions, 0),
        root=root,
        tree_class=np.array(booster["model"]["tree_info"], np.int32) + first_class,
        bias=np.zeros(classifier.n_classes_, np.float32),
    )
    # The intercept's stored form differs by objective and version, so read it off one prediction.
    probe = np.zeros((1, classifier.n_features_in_), np.float32)
    margins = np.pad(classifier.predict(probe, output_margin=True).ravel(), (first_class, 0))
    return replace(
        unbiased,
        column=np.asarray(columns, np.int32)[unbiased.column],
        bias=(margins - unbiased.logits(probe)[0]).astype(np.float32),
    )
