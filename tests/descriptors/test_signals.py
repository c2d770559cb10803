import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cristae.descriptors import signals


def test_a_tail_anchor_is_found(known):
    (anchor,) = signals.hydrophobic_segments(known["FIS1"])
    assert 120 < anchor.start < anchor.stop < 150
    assert signals.hydrophobic_segments(known["CALM"]) == []


def test_the_two_cysteine_motifs_are_told_apart(known):
    def motifs(name):
        return [key for key, motif in signals.CYSTEINE_MOTIFS.items() if motif.search(known[name])]

    assert (motifs("TIM10"), motifs("COX17"), motifs("H4")) == (["twin CX3C"], ["twin CX9C"], [])


def test_an_amphipathic_helix_has_the_larger_moment():
    assert signals.hydrophobic_moment("LRRLLRRLLRRLLRRLLR") > 3 * signals.hydrophobic_moment(
        "LR" * 9
    )
    assert signals.net_charge("MRRKDA") == 2


@given(st.text("ACDEFGHIKLMNPQRSTVWYUOBZJX", min_size=10, max_size=200))
def test_features_are_finite_for_any_protein(sequence):
    assert np.isfinite(signals.signal_features(sequence)).all()
