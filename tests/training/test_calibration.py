import numpy as np
import pytest

from cristae.models.model import softmax
from cristae.training.calibration import Member, plausible_floors, stack


def draw(count, seed):
    """True logits, and classes drawn from them; the last class is rare."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(size=(count, 3)) * 2 + [1, 1, -2]
    return logits, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


def test_an_overconfident_head_is_tempered_and_a_useless_one_dropped():
    logits, y = draw(4000, 0)
    members = [Member("bold", 5 * logits), Member("noise", draw(4000, 1)[0])]
    stage, _ = stack(members, y, np.ones(len(y)))
    assert stage.heads == ("bold",)
    assert stage.weights[0] == pytest.approx(0.2, abs=0.02)


def test_plausible_sets_cover_a_rare_class_on_new_data():
    logits, y = draw(4000, 0)
    floors = plausible_floors(softmax(logits), y, np.ones(len(y)))
    logits, y = draw(4000, 2)
    covered = (softmax(logits) >= floors)[np.arange(len(y)), y] | (logits.argmax(axis=1) == y)
    assert [covered[y == k].mean() for k in range(3)] == pytest.approx([0.9] * 3, abs=0.04)


def test_a_class_too_small_to_vouch_for_is_always_plausible():
    p = np.tile([0.7, 0.3], (23, 1))
    assert plausible_floors(p, np.r_[np.zeros(20, int), 1, 1, 1], np.ones(23))[1] == 0
