from string import ascii_uppercase

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from cristae.descriptors import AMINO_ACIDS, SCALES, UNKNOWN, Descriptors, encode
from cristae.errors import CristaeError


def nonzero(sequence, kind, profile=None, **settings):
    """One protein's columns that are not zero, by name less the kind."""
    descriptors = Descriptors((kind,), **settings)
    [row] = descriptors.compute([sequence], [profile])
    columns = zip(descriptors.names, row, strict=True)
    return {name.removeprefix(f"{kind}_"): value for name, value in columns if value}


def test_residues_are_indexed_in_alphabetical_order():
    assert encode(AMINO_ACIDS).tolist() == list(range(20))


def test_rare_residues_count_as_their_parents_and_other_letters_as_unknown():
    assert encode("UOa").tolist() == encode("CKA").tolist()
    assert encode("BJXZ*é").tolist() == [UNKNOWN] * 6


def test_the_default_table_has_the_papers_965_distinct_columns():
    names = Descriptors().names
    kinds = [name.partition("_")[0] for name in names]
    assert len(set(names)) == 965
    assert [kinds.count(kind) for kind in Descriptors().kinds] == [400, 65, 100, 400]


def test_a_gap_of_one_pairs_each_residue_with_the_next_but_one():
    # A.D, C.A, D.C, A.D
    expected = {"gap1_AD": 0.5, "gap1_CA": 0.25, "gap1_DC": 0.25}
    assert nonzero("ACDACD", "dipeptide", gap=1) == expected


def test_an_unknown_residue_keeps_its_place_but_joins_no_pair():
    assert nonzero("ACXDE", "dipeptide", gap=0) == {"gap0_AC": 0.5, "gap0_DE": 0.5}


def test_pseaac_matches_a_case_worked_by_hand():
    # Over the 20 residues, hydrophobicity has variance 0.94957 and hydrophilicity 3.521275.
    a_to_r = ((0.62 + 2.53) ** 2 / 0.94957 + (-0.5 - 3) ** 2 / 3.521275) / 2
    first, second = a_to_r / 2, a_to_r  # AA and AR; then A.R
    total = 1 + 0.05 * (first + second)
    expected = {"A": 2 / 3, "R": 1 / 3, "lambda1": 0.05 * first, "lambda2": 0.05 * second}
    assert nonzero("AAR", "pseaac", lam=2) == pytest.approx(
        {name: value / total for name, value in expected.items()}, rel=1e-4
    )


def test_pseaac_tiers_longer_than_the_protein_are_zero():
    columns = nonzero("ACDEFGHIKL", "pseaac", lam=45)
    assert [name for name in columns if "lambda" in name] == [f"lambda{k}" for k in range(1, 10)]
    assert sum(columns.values()) == pytest.approx(1)


def test_autocorrelation_matches_a_case_worked_by_hand():
    columns = nonzero("ACDN", "autocorrelation", lags=2)
    assert columns["polarity_lag1"] == pytest.approx((8.1 * 5.5 + 5.5 * 13 + 13 * 11.6) / 3)
    assert columns["polarity_lag2"] == pytest.approx((8.1 * 13 + 5.5 * 11.6) / 2)
    assert columns["hydrophilicity_lag2"] == pytest.approx((-0.5 * 3 + -1 * 0.2) / 2)


def test_autocorrelation_follows_its_definition_on_every_scale():
    residues = np.random.default_rng(0).integers(20, size=200)
    expected = [
        np.mean(scale[residues[:-lag]] * scale[residues[lag:]])
        for scale in SCALES.values()
        for lag in range(1, 11)
    ]
    sequence = "".join(AMINO_ACIDS[index] for index in residues)
    [row] = Descriptors(("autocorrelation",)).compute([sequence])
    assert row == pytest.approx(expected, rel=1e-5)


def test_bigram_matches_a_case_worked_by_hand_without_overflow():
    profile = np.zeros((3, 20), np.int8)
    profile[:, :2] = [[11, -2], [12, 3], [4, 0]]
    expected = {"AA": 11 * 12 + 12 * 4, "AC": 11 * 3, "CA": -2 * 12 + 3 * 4, "CC": -2 * 3}
    assert nonzero("MKV", "bigram", profile) == expected


@given(st.text(ascii_uppercase, min_size=10, max_size=80))
@example("X" * 10)
def test_any_ten_letters_give_finite_values(sequence):
    table = Descriptors().compute([sequence], [np.ones((len(sequence), 20))])
    assert (table.shape, table.dtype) == ((1, 965), np.float32)
    assert np.isfinite(table).all()


def test_a_row_does_not_depend_on_its_neighbours_or_on_the_other_kinds():
    together = Descriptors(("pseaac", "dipeptide")).compute(iter(["MKVLAAGIWW", "ACDEFGHIKLMN"]))
    alone = Descriptors(("dipeptide",)).compute(["ACDEFGHIKLMN"])
    assert np.array_equal(together[1:, 65:], alone)


def test_no_proteins_give_an_empty_table():
    assert Descriptors().compute([], []).shape == (0, 965)


@pytest.mark.parametrize(
    ("profiles", "message"), [(None, "needs a profile"), ([np.ones((9, 20))], "does not fit")]
)
def test_a_missing_or_misshapen_profile_is_refused(profiles, message):
    with pytest.raises(CristaeError, match=message):
        Descriptors().compute(["ACDEFGHIKL"], profiles)


@pytest.mark.parametrize(
    "settings",
    [
        {"kinds": ()},
        {"kinds": ("pssm",)},
        {"kinds": ("pseaac", "pseaac")},
        {"gap": -1},
        {"lam": 1.5},
        {"lags": 0},
    ],
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(CristaeError):
        Descriptors(**settings)
