import numpy as np
import pytest
import skrebate
from sklearn.datasets import make_classification

from cristae.errors import CristaeError
from cristae.training.relieff import ReliefF


# skrebate weights the other classes equally, so it is ReliefF only for two classes or equal ones.
@pytest.mark.parametrize("weights", [[0.7, 0.3], [1 / 3] * 3, [1 / 4] * 4])
def test_scores_match_skrebate(weights):
    X, y = make_classification(
        84, 8, n_informative=4, n_classes=len(weights), weights=weights, flip_y=0, random_state=0
    )
    theirs = skrebate.ReliefF(n_neighbors=5, categorical_features=[]).fit(X, y)
    ours = ReliefF(3, n_neighbors=5).fit(X, y)
    assert ours.scores_ == pytest.approx(theirs.feature_importances_, abs=1e-6)
    assert set(ours.get_support(indices=True)) == set(theirs.top_features_[:3])


def test_other_classes_count_in_proportion_to_their_sizes():
    X, y = np.array([[0], [1], [4], [10]]), ["a", "a", "b", "c"]
    by_row = [
        -0.1 + (0.4 + 1.0) / 2,
        -0.1 + (0.3 + 0.9) / 2,
        0.3 * 2 / 3 + 0.6 / 3,  # alone in its class, so it has no hit
        0.9 * 2 / 3 + 0.6 / 3,
    ]
    assert ReliefF(1, n_neighbors=1).fit(X, y).scores_ == pytest.approx([np.mean(by_row)])


def test_rank_weights_decay_exponentially():
    X, y = np.array([[0], [1], [4], [10]]), [0, 0, 1, 1]
    weights = np.exp([-((1 / 2) ** 2), -((2 / 2) ** 2)])
    misses = np.array([[0.4, 1.0], [0.3, 0.9], [0.3, 0.4], [0.9, 1.0]]) @ weights / weights.sum()
    expected = np.mean(misses - [0.1, 0.1, 0.6, 0.6])
    assert ReliefF(1, rank_sigma=2).fit(X, y).scores_ == pytest.approx([expected])


@pytest.mark.parametrize("variant", [{}, {"n_neighbors": 70, "rank_sigma": 20, "n_rows": 100}])
def test_two_columns_that_matter_only_together_are_found(variant):
    X = np.random.default_rng(0).random((400, 10))
    X[:, 0] = 5
    y = (X[:, 3] > 0.5) ^ (X[:, 8] > 0.5)
    assert np.array_equal(ReliefF(2, **variant).fit_transform(X, y), X[:, [3, 8]])


def test_the_seed_decides_which_rows_are_sampled():
    X, y = make_classification(60, 8, random_state=0)
    first, again, other = (
        ReliefF(n_rows=20, random_state=seed).fit(X, y).scores_ for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("setting", ["n_features", "n_neighbors", "n_rows", "rank_sigma"])
def test_a_setting_of_zero_is_refused(setting):
    with pytest.raises(CristaeError):
        ReliefF(**{setting: 0}).fit(np.eye(4), [0, 0, 1, 1])
