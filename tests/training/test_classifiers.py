import numpy as np
import pytest
from scipy.special import softmax
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_classification

from cristae.errors import CristaeError
from cristae.training.classifiers import CLASSIFIERS, export_trees, make_classifier


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_every_classifier_learns_and_its_probabilities_agree_with_its_calls(name, classes):
    X, y = make_blobs(180, 6, centers=classes, random_state=0)
    classifier = clone(make_classifier(name, seed=0)).fit(X[:150], y[:150])
    probabilities = classifier.predict_proba(X[150:])
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-6)
    assert np.array_equal(probabilities.argmax(axis=1), classifier.predict(X[150:]))
    assert np.mean(probabilities.argmax(axis=1) == y[150:]) >= 0.9


@pytest.mark.parametrize("name", ["knn", "naive_bayes", "svm"])
def test_a_huge_column_of_noise_does_not_drown_the_small_ones(name):
    X, y = make_blobs(180, 6, centers=3, random_state=0)
    X = np.column_stack([X / 1000, np.random.default_rng(0).normal(0, 5000, len(X))])
    assert make_classifier(name, seed=0).fit(X[:150], y[:150]).score(X[150:], y[150:]) >= 0.9


def test_knn_uses_all_the_rows_when_there_are_fewer_than_forty():
    X, y = np.arange(4.0)[:, None], np.array([0, 0, 0, 1])
    assert make_classifier("knn", seed=0).fit(X, y).predict_proba(X[:1]).tolist() == [[0.75, 0.25]]


def test_xgboost_has_the_authors_settings_unless_told_otherwise():
    params = make_classifier("xgboost", seed=3, max_depth=2).get_params()
    expected = {"n_estimators": 20, "gamma": 0.2, "subsample": 0.9, "max_depth": 2}
    assert params.items() >= (expected | {"random_state": 3}).items()


def test_an_unknown_classifier_or_setting_is_refused():
    with pytest.raises(CristaeError, match="Choose from xgboost"):
        make_classifier("libd3c", seed=0)
    with pytest.raises(CristaeError, match="no setting max_dept"):
        make_classifier("xgboost", seed=0, max_dept=3)


@pytest.mark.parametrize("params", [{}, {"tree_method": "exact", "gamma": 2}, {"gamma": 1e6}])
@pytest.mark.parametrize("classes", [2, 3, 4])
def test_exported_trees_give_xgboosts_probabilities_from_the_full_table(classes, params):
    weights = [0.6, 0.2, 0.1][: classes - 1]  # unequal, so that the intercept matters
    X, y = make_classification(
        300, 12, n_informative=8, n_classes=classes, weights=weights, random_state=0
    )
    columns = [11, 2, 7, 5, 3]
    classifier = make_classifier("xgboost", seed=0, **params).fit(X[:200, columns], y[:200])
    ours = softmax(export_trees(classifier, columns).logits(X), axis=1)
    assert ours == pytest.approx(classifier.predict_proba(X[:, columns]), abs=1e-5)
