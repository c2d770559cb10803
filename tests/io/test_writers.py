import csv
import io
import json
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cristae.io.labels import read_predictions_table
from cristae.io.sequences import parse_proteins
from cristae.io.writers import FORMATS, format_for, safe_cell, write_predictions
from cristae.protein import COLUMNS, Compartment, Prediction, Protein

SEQUENCE = "MPGLVDSNPAPPESQEKKPLKPCC" * 4
ODD_IDS = ["a", "a.2", "a", "=1+1", '"q"', "<script>", "#x;y,z=%20", ">é/β\t\x01", "-x", "."]


def hit(id, weights=(1, 1, 1, 4)):
    return Prediction(
        Protein(id, SEQUENCE, "a protein"),
        Compartment.MATRIX,
        np.float32(0.9),
        {place: weight / sum(weights) for place, weight in zip(Compartment, weights, strict=True)},
        (Compartment.MATRIX, Compartment.INNER_MEMBRANE),
        0.8,
        np.int64(20),
        ("one, two; three", "four"),
    )


OTHERS = [
    Prediction(Protein("histone", SEQUENCE), "not_mitochondrial", 0.0),
    Prediction(Protein("empty", ""), "skipped", notes=("empty record",)),
]


def written(predictions, format):
    write_predictions(iter(predictions), stream := io.StringIO(), format, {"model": "fast"})
    return stream.getvalue()


def test_tsv_has_a_row_for_each_record_with_blanks_for_what_was_not_computed():
    assert written([hit("a"), *OTHERS], "tsv").splitlines() == [
        "\t".join(COLUMNS),
        "a\t96\tmatrix\t0.9000\t0.1429\t0.1429\t0.1429\t0.5714\tmatrix;inner_membrane\t0.8000\t20"
        "\tone, two; three; four",
        "histone\t96\tnot_mitochondrial\t0.0000" + "\t" * 8,
        "empty\t0\tskipped" + "\t" * 9 + "empty record",
    ]


@given(st.text(), st.tuples(*[st.floats(1e-9, 1)] * 4))
def test_any_row_stays_one_line_whose_probabilities_sum_to_one(id, weights):
    _, line = written([hit(id, weights)], "tsv").splitlines()
    [cells] = csv.reader([line], delimiter="\t")
    assert len(cells) == len(COLUMNS)
    assert sum(map(float, cells[4:8])) == pytest.approx(1, abs=0.001)


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1"])
def test_a_formula_stays_text(text):
    assert safe_cell(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-1.5", "-1,5", "-2e-05", "-Inf", "-1;-2", "+", "a=b", "001"])
def test_numbers_and_marks_are_unchanged(text):
    assert safe_cell(text) == text


@pytest.mark.parametrize("format", ["tsv", "csv"])
def test_our_own_table_can_be_scored(tmp_path, format):
    (path := tmp_path / "out").write_text(written([hit("=1+1"), hit('"q"'), *OTHERS], format))
    assert read_predictions_table(path) == {
        "=1+1": "matrix",
        '"q"': "matrix",
        "histone": "not_mitochondrial",
        "empty": "skipped",
    }


@pytest.mark.parametrize("ids", [[], ODD_IDS])
def test_json_is_versioned_and_holds_the_run_and_exact_ids(ids):
    report = json.loads(written(map(hit, ids), "json"))
    assert (report["format_version"], report["run"]) == (1, {"model": "fast"})
    assert [(row["id"], row["p_mitochondrial"]) for row in report["predictions"]] == [
        (id, 0.9) for id in ids
    ]


def test_gff3_gives_the_go_term_and_the_presequence():
    protein, peptide = (
        line.split("\t") for line in written([hit("a")], "gff3").splitlines() if line[0] != "#"
    )
    assert protein[:5] == ["a", "cristae", "polypeptide", "1", "96"]
    assert "Ontology_term=GO:0005759" in protein[8]
    assert peptide[2:6] == ["transit_peptide", "1", "20", "0.8000"]


@pytest.mark.skipif(not shutil.which("gt"), reason="needs GenomeTools")
def test_gff3_is_valid_whatever_the_ids(tmp_path):
    path = tmp_path / "out.gff3"
    path.write_text(written([*map(hit, ODD_IDS), *OTHERS], "gff3"), encoding="utf-8")
    result = subprocess.run(
        ["gt", "gff3validator", "-typecheck", "so", path], capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (0, "")


def test_fasta_holds_only_the_mitochondrial_hits():
    assert parse_proteins(written([*OTHERS, hit("a")], "fasta")) == [
        Protein("a", SEQUENCE, "a protein prediction=matrix")
    ]


@pytest.mark.parametrize("format", FORMATS)
def test_each_prediction_is_written_before_the_next_is_asked_for(format):
    stream = io.StringIO()

    def predictions():
        yield hit("early")
        assert "early" in stream.getvalue()
        yield hit("late")

    write_predictions(predictions(), stream, format, {})
    assert "late" in stream.getvalue()


def test_the_suffix_chooses_the_format():
    names = ["a.JSON", "a.gff.gz", "a.faa", "a.csv", "a.txt", "a.gz", None]
    assert list(map(format_for, names)) == ["json", "gff3", "fasta", "csv", "tsv", "tsv", "tsv"]
