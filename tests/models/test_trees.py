import numpy as np
import pytest
from safetensors.numpy import load, save

from cristae.errors import CristaeError
from cristae.models import trees as module
from cristae.models.trees import Trees

# Class 0: x1 < 0.5 gives 1, else x0 < 2 gives 2, else 3. Class 1: two lone leaves.
ARRAYS = {
    "column": np.int32([1, 0, 0, 0, 0, 0, 0]),
    "threshold": np.float32([0.5, 0, 2, 0, 0, 0, 0]),
    "left": np.int32([1, -1, 3, -1, -1, -1, -1]),
    "right": np.int32([2, -1, 4, -1, -1, -1, -1]),
    "value": np.float32([0, 1, 0, 2, 3, 4, 5]),
    "root": np.int32([0, 5, 6]),
    "tree_class": np.int32([0, 1, 1]),
    "bias": np.float32([10, 20]),
}
ROWS = np.array([[9, 0.4], [1, 0.5], [2, 0.5]])
LOGITS = [[11, 29], [12, 29], [13, 29]]


def test_leaves_add_to_their_class_and_a_value_on_the_threshold_goes_right():
    assert Trees(**ARRAYS).logits(ROWS).tolist() == LOGITS


def test_rows_give_the_same_logits_when_walked_in_pieces(monkeypatch):
    monkeypatch.setattr(module, "_WALKS_AT_ONCE", 6)
    assert Trees(**ARRAYS).logits(ROWS).tolist() == LOGITS


def test_trees_survive_safetensors():
    assert Trees(**load(save(Trees(**ARRAYS).arrays()))).logits(ROWS).tolist() == LOGITS


def test_no_rows_give_no_logits():
    assert Trees(**ARRAYS).logits(ROWS[:0]).shape == (0, 2)


def test_too_narrow_a_table_is_refused():
    with pytest.raises(CristaeError, match="read 2 columns"):
        Trees(**ARRAYS).logits(ROWS[:, :1])


@pytest.mark.parametrize(
    "damage",
    [
        {"left": np.int32([1, -1, 0, -1, -1, -1, -1])},
        {"right": np.int32([0, -1, 4, -1, -1, -1, -1])},
        {"right": np.int32([2, -1, 7, -1, -1, -1, -1])},
        {"left": np.int32([-7, -1, 3, -1, -1, -1, -1])},
        {"left": ARRAYS["left"].astype(np.float32)},
        {"column": -ARRAYS["column"]},
        {"root": np.int32([0, 5, 7])},
        {"root": np.int32([]), "tree_class": np.int32([])},
        {"tree_class": np.int32([0, 1, 2])},
        {"value": np.float32([1])},
        {"bias": np.float32([0, np.nan])},
        {"bias": np.float32([[0, 0]])},
    ],
)
def test_loops_and_other_malformed_arrays_are_refused(damage):
    with pytest.raises(CristaeError, match="damaged"):
        Trees(**ARRAYS | damage)
