import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cristae.io.residues import clean_protein

H4 = "MSGRGKGGKGLGKGGAKRHRKILRDNIQGITKPAIRRLARRGGVKRISGL"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"{H4}*{H4}", "internal stop (*) at position 51"),
        (f"{H4}.{H4}*", "internal stop (.) at position 51"),
        (f"{H4}ß", "'ß' at position 51"),
        ("M" + "X" * 10, "91% of the residues are unknown"),
        ("atggcgtacgatcgatnnnnacg", "DNA or RNA"),
        ("AUGGCGUACGAUCGAU", "DNA or RNA"),
        ("ATGGCRTACGATCGATYACGGATTACA", "DNA or RNA"),
        ("A" * 40, "DNA or RNA"),
        ("Sequence unavailable", "Sequence unavailable"),
        ("Met-Ala-Gly-Lys-Trp", "three-letter"),
        ("MET ALA GLY LYS TER", "three-letter"),
        ("", "empty"),
        ("*", "empty"),
        (H4[:9], "too short"),
        pytest.param(H4 * 2000 + "A", "too long", id="too long"),
    ],
)
def test_a_doubtful_record_is_skipped_with_its_cause(text, reason):
    assert reason in clean_protein("a", text).skipped


@pytest.mark.parametrize(
    "sequence",
    [
        H4[:10],
        pytest.param(H4 * 2000, id="longest"),
        H4 + "UOBZJX",
        "GAGAGS" * 20,  # silk fibroin
        "AATAATPATAATAATAATAATAATAATAATAA",  # antifreeze glycoprotein
        "M" + "GA" * 50,  # the repeat of EBNA1
        "MCGCGGCGGCGGCGTCNCC",
    ],
)
def test_unusual_proteins_are_kept_whole(sequence):
    protein = clean_protein("a", sequence)
    assert (protein.sequence, protein.skipped) == (sequence, "")


@pytest.mark.parametrize(
    "description",
    [
        "Protein CbbQ (Fragment) OS=Chromatium",
        "ORF type:5prime_partial len:120",
        "ORF type:internal len:120",
        "5′-partial",
        "cytochrome b, partial [Mus musculus]",
        "# 2 # 301 # 1 # ID=1_1;partial=10",
        "# 2 # 301 # -1 # ID=1_1;partial=01",
    ],
)
def test_a_fragment_is_noted(description):
    assert "fragment" in clean_protein("a", H4, description).notes[0]


@pytest.mark.parametrize(
    "description",
    ["DNA fragmentation factor", "type:3prime_partial", "# 2 # 301 # 1 # ID=1_1;partial=01"],
)
def test_a_protein_with_its_n_terminus_is_not_noted(description):
    assert clean_protein("a", H4, description).notes == ()


def test_missing_met_and_many_unknown_residues_are_noted():
    unknown, start = clean_protein("a", "X" * 10 + H4).notes
    assert "17%" in unknown
    assert "no initial Met" in start


@given(st.text())
def test_any_text_gives_upper_case_letters_or_a_reason(text):
    protein = clean_protein("a", text)
    assert re.fullmatch("[A-Z]*" if protein.skipped else "[A-Z]{10,}", protein.sequence)
