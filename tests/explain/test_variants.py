import pytest

from cristae import CristaeError, Protein
from cristae.explain.variants import apply_tag, apply_variant, constructs

WILD = "MLRAAKSTMVDEQ"


@pytest.mark.parametrize(
    ("variant", "expected"),
    [
        ("p.Arg3Pro", "MLPAAKSTMVDEQ"),
        ("p.(Arg3Pro)", "MLPAAKSTMVDEQ"),
        ("R3P", "MLPAAKSTMVDEQ"),
        ("p.Arg3=", WILD),
        ("p.Arg3del", "MLAAKSTMVDEQ"),
        ("p.Leu2_Met9del", "MVDEQ"),
        ("p.Met1?", "MVDEQ"),
        ("p.Leu2_Arg3delinsTrp", "MWAAKSTMVDEQ"),
        ("p.Leu2_Arg3insGlyGly", "MLGGRAAKSTMVDEQ"),
        ("p.Arg3dup", "MLRRAAKSTMVDEQ"),
        ("p.Asp11Ter", "MLRAAKSTMV"),
    ],
)
def test_variants_are_applied(variant, expected):
    assert apply_variant(WILD, variant) == expected


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        ("p.Gly3Pro", "residue 3 is R, not G"),
        ("p.Leu2_Gly5del", "residue 5 is A"),
        ("p.Arg99Pro", "has 13 residues"),
        ("p.Arg3_Leu2del", "not a change"),
        ("p.Arg3ProfsTer5", "not a change"),
        ("p.Arg3", "not a change"),
        ("c.29G>C", "not a change"),
    ],
)
def test_a_variant_that_does_not_fit_is_refused(variant, message):
    with pytest.raises(CristaeError, match=message):
        apply_variant(WILD, variant)


def test_tags_go_on_either_end():
    assert apply_tag(WILD, "n:flag") == "MDYKDDDDK" + WILD[1:]
    assert apply_tag(WILD, "C:GSGSGS") == WILD + "GSGSGS"
    with pytest.raises(CristaeError, match="FLAG"):
        apply_tag(WILD, "N:GST")


def test_an_id_chooses_among_proteins():
    proteins = [Protein("first", WILD), Protein("sp|P12345|X", WILD)]
    made = constructs(proteins, ["P12345:p.R3P"], ["first:C:His"])
    assert {row: [p.id for p in changed] for row, changed in made.items()} == {
        1: ["sp|P12345|X p.R3P"],
        0: ["first C:His"],
    }
    with pytest.raises(CristaeError, match=r"first:p\.R3P"):
        constructs(proteins, ["p.R3P"], [])
