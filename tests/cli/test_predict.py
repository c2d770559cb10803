import json
import subprocess
import sys

import pytest

from cristae.protein import COLUMNS

FAST = ("--model", "fast")


def test_help_loads_nothing_heavy():
    script = "import sys, cristae.cli; print({'numpy', 'rich', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("model", ["fast", "submito-xgboost"])
def test_predicting_imports_no_training_library(example, model):
    call = f"cristae.predict({str(example)!r}, {model!r}, cache=False)"
    script = f"import sys, cristae; {call}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"torch", "xgboost", "sklearn", "pandas", "scipy"}.isdisjoint(loaded)


def test_onnx_runtime_is_told_not_to_report_usage():
    script = (
        "import os; os.environ.pop('ORT_DISABLE_TELEMETRY'); import cristae, sys; "
        "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1 False\n"


def test_rows_go_to_standard_output_and_the_summary_to_standard_error(cristae, example):
    status, rows, said = cristae("predict", example, *FAST)
    assert (status, rows.splitlines()[0].split("\t"), len(rows.splitlines())) == (
        0,
        list(COLUMNS),
        9,
    )
    assert said.startswith("8 records read, 0 skipped")
    assert said.split()[-2:] == ["not_mitochondrial", "2"]


def test_json_records_the_run(cristae, example, tmp_path):
    cristae("predict", example, *FAST, "-o", tmp_path / "out.json")
    run = json.loads((tmp_path / "out.json").read_text())["run"]
    assert (run["model"], sum(run["counts"].values())) == ("fast", 8)
    assert run["backbones"][0]["source"] == "facebook/esm2_t12_35M_UR50D"


def test_gff3_marks_presequences_and_fasta_keeps_the_hits(cristae, example):
    assert (
        cristae("predict", example, *FAST, "--format", "gff3")[1].count("\ttransit_peptide\t") == 2
    )
    assert cristae("predict", example, *FAST, "--format", "fasta")[1].count(">") == 6


def test_a_mass_spectrometry_table_comes_back_annotated(cristae, example, tmp_path):
    (ids := tmp_path / "proteinGroups.txt").write_text(
        "Protein IDs\tIntensity\nP02309\t7\nP08574;P99999\t1E5\n"
    )
    _, rows, said = cristae("predict", example, *FAST, "--ids", ids)
    _, histone, cytochrome = rows.splitlines()
    assert histone.startswith("P02309\t7\t") and "not_mitochondrial" in histone
    assert cytochrome.startswith("P08574;P99999\t1E5\t") and "\tinner_membrane\t" in cytochrome
    assert "Not found in the sequences (1): P99999" in said


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["absent.fasta"], 1, "cannot be read"),
        (["short.fasta", *FAST], 1, "No record can be used. a: too short"),
        (["short.fasta", "-o", "short.fasta"], 1, "also an input"),
        (["short.fasta", "-o", "absent/out.tsv"], 1, "cannot be written"),
        (["short.fasta", "--model", "best"], 1, "No model 'best'"),
        (["short.fasta", "--threads", "0"], 2, "--threads"),
        (["short.fasta", "--format", "xml"], 2, "--format"),
        ([], 2, "INPUT"),
    ],
)
def test_trouble_gets_a_message_and_an_exit_status(
    cristae, tmp_path, monkeypatch, arguments, status, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "short.fasta").write_text(">a\nMK\n")
    stopped, _, said = cristae("predict", *arguments)
    assert (stopped, message in said) == (status, True)


def test_the_cache_can_be_shown_and_cleared(cristae, example, tmp_path, monkeypatch):
    monkeypatch.setenv("CRISTAE_CACHE", str(tmp_path))
    cristae("predict", example, *FAST)
    assert "of 1,000 MB" in cristae("cache")[1]
    cristae("cache", "--clear")
    assert not list((tmp_path / "results").iterdir())
    assert list((tmp_path / "weights").iterdir())


def test_a_ruined_cache_is_replaced(cristae, example, tmp_path, monkeypatch):
    monkeypatch.setenv("CRISTAE_CACHE", str(tmp_path))
    (tmp_path / "results").mkdir()
    (tmp_path / "results" / "cache.db").write_bytes(b"not a database" * 500)
    assert cristae("predict", example, *FAST)[0] == 0
