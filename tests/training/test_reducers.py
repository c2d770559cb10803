import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import zscore
from sklearn.base import clone
from sklearn.metrics import mutual_info_score

from cristae.errors import CristaeError
from cristae.training.reducers import REDUCERS, make_reducer


@pytest.fixture
def table():
    """Three classes. Columns 2 and 5 each mark one, 0 is constant, and the rest are noise."""
    y = np.arange(150) % 3
    X = np.random.default_rng(0).normal(size=(150, 8)).astype(np.float32)
    X[:, 0] = 1
    X[:, 2] += 8 * (y == 0)
    X[:, 5] += 3 * (y == 1)
    return X, y


@pytest.mark.parametrize("name", REDUCERS)
def test_an_unseen_row_is_placed_alike_alone_or_among_others(name, table):
    X, y = table
    reducer = clone(make_reducer(name, 3, seed=0)).fit(X[:100], y[:100])
    unseen = reducer.transform(X[100:])
    assert unseen.shape == (50, 3)
    assert reducer.transform(X[100:101]) == pytest.approx(unseen[:1], abs=1e-4)


@pytest.mark.parametrize("rows", [4, 100])
@pytest.mark.parametrize("name", REDUCERS)
def test_a_table_smaller_than_the_dimensions_is_reduced_as_far_as_it_allows(name, rows, table):
    X, y = table
    reduced = make_reducer(name, 350, seed=0).fit(X[:rows], y[:rows]).transform(X[100:])
    assert reduced.shape[1] == (3 if rows == 4 and name in ("kpca", "mds") else 8)
    assert np.isfinite(reduced).all()


@pytest.mark.parametrize("name", ["relieff", "mutual_information", "mrmr", "mrmd"])
def test_selectors_keep_the_informative_columns(name, table):
    assert make_reducer(name, 2, seed=0).fit(*table).get_support(indices=True).tolist() == [2, 5]


def test_mutual_information_matches_scikit_learns_on_three_levels(table):
    X, y = table[0][:, 1:], table[1]
    expected = [mutual_info_score(y, np.digitize(column, [-1, 1])) for column in zscore(X).T]
    scores = make_reducer("mutual_information", 2, seed=0).fit(X, y).scores_
    assert scores == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("name", "kept"), [("mutual_information", [1, 2]), ("mrmr", [1, 5])])
def test_mrmr_passes_over_a_copy_that_mutual_information_keeps(name, kept, table):
    X, y = table
    X[:, 1] = X[:, 2]
    assert make_reducer(name, 2, seed=0).fit(X, y).get_support(indices=True).tolist() == kept


def test_mrmd_prefers_the_more_distant_of_equally_relevant_columns():
    y = np.array([0, 0, 1, 1])
    X = np.column_stack([y, y, 1 - y])
    assert make_reducer("mrmd", 1, seed=0).fit(X, y).get_support(indices=True).tolist() == [2]


def test_mds_matches_torgersons_scaling_with_gowers_formula_for_unseen_rows():
    X = np.random.default_rng(0).normal(size=(40, 5))
    standard = (X - X[:30].mean(axis=0)) / X[:30].std(axis=0)
    squared = cdist(standard, standard[:30], "sqeuclidean")
    centring = np.eye(30) - 1 / 30
    inner = -centring @ squared[:30] @ centring / 2
    values, vectors = np.linalg.eigh(inner)
    placed = (inner.diagonal() - squared[30:]) @ vectors[:, [-1, -2]] / values[[-1, -2]] ** 0.5 / 2
    ours = make_reducer("mds", 2, seed=0).fit(X[:30]).transform(X[30:])
    assert np.abs(ours) == pytest.approx(np.abs(placed))


@pytest.mark.parametrize(("name", "dimensions"), [("pca", 10), ("mds", 0)])
def test_an_unknown_reducer_or_no_dimensions_is_refused(name, dimensions):
    with pytest.raises(CristaeError):
        make_reducer(name, dimensions, seed=0)
