import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats.contingency import association
from sklearn import metrics as reference

from cristae.training import metrics
from cristae.training.scores import score

pairs = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=60)


def test_the_papers_table_6_is_reproduced():
    matrix = np.array([[173, 1, 1, 2], [77, 549, 4, 31], [6, 4, 133, 2], [0, 0, 0, 0]])
    assert metrics.gcc(matrix, 4) == pytest.approx(0.6945, abs=1e-4)
    assert metrics.per_class(matrix)["mcc"] == pytest.approx([0.7656, 0.7713, 0.9302, 0], abs=1e-4)


def test_a_consistently_wrong_labelling_has_a_perfect_gcc_and_no_accuracy():
    swapped = np.array([[0, 5], [7, 0]])
    assert (metrics.gcc(swapped, 2), metrics.accuracy(swapped)) == (pytest.approx(1), 0)


@pytest.mark.filterwarnings("ignore")
@given(pairs)
def test_scores_agree_with_scikit_learn(drawn):
    truth, calls = np.transpose(drawn)
    (matrix,) = metrics.confusion(truth, calls, [0, 1, 2, 3])
    ours = metrics.per_class(matrix)
    assert metrics.accuracy(matrix) == pytest.approx(reference.accuracy_score(truth, calls))
    for k in range(4):
        assert ours["mcc"][k] == pytest.approx(reference.matthews_corrcoef(truth == k, calls == k))
        assert ours["f1"][k] == pytest.approx(reference.f1_score(truth == k, calls == k))
        assert ours["sensitivity"][k] == pytest.approx(
            reference.recall_score(truth == k, calls == k)
        )
        assert ours["specificity"][k] == pytest.approx(
            reference.recall_score(truth != k, calls != k)
        )


@given(st.lists(st.integers(1, 50), min_size=9, max_size=9))
def test_gcc_is_cramers_v_where_every_class_occurs(counts):
    matrix = np.reshape(counts, (3, 3))
    assert metrics.gcc(matrix, 3) == pytest.approx(association(matrix), abs=1e-9)


def test_calibration_error_by_hand():
    confidence, correct = np.array([0.95, 0.95, 0.55, 0.55]), np.array([1, 0, 1, 0])
    curve = metrics.reliability(confidence, correct, np.ones(4))
    assert metrics.calibration_error(curve) == pytest.approx((0.45 + 0.05) / 2)


def test_a_large_family_counts_once_and_widens_the_interval():
    table = pd.DataFrame(
        {
            "truth": ["matrix"] * 30 + ["inner_membrane"] * 10,
            "prediction": ["matrix"] * 35 + ["inner_membrane"] * 5,
            "fold": 1,
        }
    )
    apart, together = (
        score(table.assign(family=f)) for f in (range(40), [0] * 30 + [*range(1, 11)])
    )
    assert apart["accuracy"] == together["accuracy"] == 35 / 40
    assert together["each_family_once"]["accuracy"] == pytest.approx(6 / 11)
    assert np.ptp(together["accuracy_interval"]) > 2 * np.ptp(apart["accuracy_interval"])


def test_sampled_negatives_stand_for_the_rest():
    table = pd.DataFrame(
        {
            "truth": ["mitochondrial"] * 2 + ["not_mitochondrial"] * 2,
            "prediction": ["matrix", "matrix", "matrix", "not_mitochondrial"],
            "weight": [1, 1, 9, 9],
            "family": range(4),
        }
    )
    screen = score(table)["screen"]
    assert (screen["prevalence"], screen["precision"]) == pytest.approx((0.1, 2 / 11))


def test_an_unanswered_negative_counts_as_wrong():
    truth = ["mitochondrial", "not_mitochondrial", "not_mitochondrial"]
    calls = ["matrix", "skipped", "not_mitochondrial"]
    table = pd.DataFrame({"truth": truth, "prediction": calls, "weight": 1, "family": range(3)})
    assert score(table)["screen"]["specificity"] == 0.5
