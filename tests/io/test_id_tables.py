import csv
import io

import openpyxl
import pytest

from cristae.errors import CristaeError
from cristae.io.id_tables import IdTable
from cristae.protein import COLUMNS, Prediction, Protein

CALLS = {
    "rev_sp|P11111|ONE_HUMAN": "inner_membrane",
    "sp|P11111-2|ONE_HUMAN": "not_mitochondrial",
    "sp|P11111|ONE_HUMAN": "matrix",
    "sp|P22222|TWO_HUMAN": "outer_membrane",
    "YAL016C": "matrix",
}
PROTEINS = [Protein(id, "M" + "K" * length) for length, id in enumerate(CALLS, 10)]


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "ids").write_text(text)
        return IdTable.read(tmp_path / "ids")

    return read


def annotated(table):
    needed = table.resolve(iter(PROTEINS))
    table.write((Prediction(each, CALLS[each.id]) for each in needed), stream := io.StringIO())
    return list(csv.DictReader(io.StringIO(stream.getvalue()), delimiter="\t"))


@pytest.mark.parametrize(
    "text",
    [
        "P22222\nP11111\n",
        "# hits\r\n\r\np22222 \r\nONE_HUMAN",
        "P22222, P11111",
        "Accession\nP22222\nsp|P11111|ONE_HUMAN\n",
        "My hits\n\nScore;UniProt ID\n1,5;P22222\n2,5;P11111\n",
        "Protein.Ids,Protein.Group\nP11111;P22222,P22222\nP11111,P11111\n",
    ],
)
def test_lists_and_tables_are_answered_in_their_own_order(read, text):
    assert [row["prediction"] for row in annotated(read(text))] == ["outer_membrane", "matrix"]


def test_a_workbook_is_read(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Title"], ["Accession", "Ratio"], ["P11111", -1.25]]:
        book.active.append(row)
    book.save(path := tmp_path / "hits.xlsx")
    [row] = annotated(IdTable.read(path))
    assert (row["Ratio"], row["prediction"]) == ("-1.25", "matrix")


def test_a_maxquant_table_keeps_its_cells_and_gains_ours(read):
    table = read(
        "id\tMajority protein IDs\tReverse\tRatio\n0\tREV__P11111\t+\t-1.50\n"
        "1\tCON__P22222\t\tNaN\n2\tCON__P99999;P22222\t\t1E5\n3\tQ99999\t\t001\n"
    )
    rows = annotated(table)
    assert list(rows[0]) == [*table.header, "cristae_id", *COLUMNS[1:]]
    assert [(row["Reverse"], row["Ratio"], row["prediction"], row["notes"]) for row in rows] == [
        ("+", "-1.50", "skipped", "decoy hit"),
        ("", "NaN", "skipped", "contaminant"),
        ("", "1E5", "outer_membrane", "the group includes a contaminant"),
        ("", "001", "skipped", "not among the sequences: Q99999"),
    ]
    assert table.unresolved == ["Q99999"]


def test_only_the_needed_proteins_are_resolved_and_each_once(read):
    assert read("P22222\nTWO_HUMAN\nP22222-3\n").resolve(PROTEINS) == [PROTEINS[3]]


def test_an_isoform_falls_back_to_its_entry_with_a_note(read):
    own, borrowed, gene = annotated(read("P11111-2\nP11111-3\nYAL016C-A\n"))
    assert (own["prediction"], own["notes"]) == ("not_mitochondrial", "")
    assert borrowed["prediction"] == "matrix"
    assert "N-termini may differ" in borrowed["notes"]
    assert gene["prediction"] == "skipped"


def test_a_group_takes_its_leading_protein_and_notes_disagreement(read):
    [row] = annotated(read("Q99999;P22222;P11111\n"))
    assert row["prediction"] == "outer_membrane"
    assert "disagree: P22222 outer_membrane, P11111 matrix" in row["notes"]
    assert "Q99999" in row["notes"]


@pytest.mark.parametrize("text", [">a\nMKT\n", "hit,score\nP11111,2\n", "Accession\n", "<html>"])
def test_other_files_are_refused(read, text):
    with pytest.raises(CristaeError, match=r"neither a list|lists no ids"):
        read(text)
