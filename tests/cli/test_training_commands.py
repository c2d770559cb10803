import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage

from cristae import SubMitoXGBoost
from cristae.training.config import read_study


def table(path):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


@pytest.fixture
def quick_mixer(tmp_path):
    path = tmp_path / "mixer.toml"
    path.write_text(
        'method = "mixer"\nbackbone = "8M"\nfolds = 2\n'
        "[parameters]\nepochs = 2\nlength = 12\nprojection = 8\n"
    )
    return path


def test_a_trained_model_records_its_origin_and_is_not_scored_on_it(
    cristae, toy_file, made_up, tmp_path
):
    model, results = tmp_path / "model", tmp_path / "results"
    assert (
        cristae("train", toy_file, "--method", "logistic", "--backbone", "8M", "-o", model)[0] == 0
    )
    record = json.loads((model / "manifest.json").read_text())["record"]
    assert record["command"].startswith("cristae train")
    assert record["strict"]["n"] == len(record["training_hashes"].split()) == 48

    new = "".join(f">p{n}[Matrix]\n{sequence}\n" for n, sequence in enumerate(made_up(5)))
    (tmp_path / "test.fasta").write_text(toy_file.read_text() + new)
    _, _, said = cristae("evaluate", tmp_path / "test.fasta", "--model", model, "-o", results)
    assert "48 of 53 proteins are in the training" in said
    assert metrics(results)["n"] == 5


def test_homologues_of_a_models_training_data_are_set_apart(
    cristae, toy, toy_file, made_up, tmp_path, monkeypatch
):
    model, test = tmp_path / "model", tmp_path / "test.fasta"
    SubMitoXGBoost(dimensions=10, calibrate=False).fit(*toy).save(model)
    twins = [sequence[:-5] for sequence in toy[0][:7]]
    test.write_text("".join(f">p{n}[Matrix]\n{s}\n" for n, s in enumerate(twins + made_up(5))))

    def evaluated(*options):
        assert cristae("evaluate", test, "--model", model, "-o", tmp_path, *options)[0] == 0
        return metrics(tmp_path)["protocol"], metrics(tmp_path)["n"]

    assert evaluated() == ("strict", 5)
    monkeypatch.setenv("CRISTAE_CACHE", str(tmp_path / "another-machine"))
    assert evaluated() == ("unaudited", 12)
    assert evaluated("--trained-on", toy_file) == ("strict", 5)


def test_a_bundled_model_is_scored_without_its_data(cristae, toy_file, tmp_path, monkeypatch):
    monkeypatch.delenv("CRISTAE_DATA", raising=False)
    monkeypatch.setattr("cristae.io.benchmarks.HOST", "no-scheme")  # fails before any connection
    status, _, said = cristae("evaluate", toy_file, "--model", "submito-xgboost", "-o", tmp_path)
    assert (status, metrics(tmp_path)["protocol"]) == (0, "unaudited")
    assert "2118 of the model's training sequences" in said


def test_evaluate_writes_its_three_files(cristae, toy_file, tmp_path):
    assert cristae("evaluate", toy_file, "--method", "xgboost", "-o", tmp_path)[0] == 0
    assert {path.name for path in tmp_path.iterdir()} == {
        "predictions.tsv",
        "metrics.json",
        "report.html",
    }
    rows = table(tmp_path / "predictions.tsv")
    assert list(rows[0])[:5] == ["id", "truth", "prediction", "fold", "p_outer_membrane"]
    assert metrics(tmp_path)["accuracy"] == np.mean(
        [row["truth"] == row["prediction"] for row in rows]
    )
    assert (tmp_path / "report.html").read_text().count("<svg") == 4


def test_another_tools_missing_answers_count_as_wrong(cristae, toy, toy_file, tmp_path):
    calls = tmp_path / "calls.csv"
    calls.write_text(
        "ID;Prediction\n" + "".join(f"p{n};{label}\n" for n, label in enumerate(toy[1][:36]))
    )
    _, _, said = cristae("evaluate", toy_file, "--predictions", calls, "-o", tmp_path)
    assert "counted as wrong: 12" in said
    assert (metrics(tmp_path)["accuracy"], metrics(tmp_path)["protocol"]) == (0.75, "unaudited")


def test_a_study_runs_each_combination_once(cristae, toy_file, quick_mixer, tmp_path):
    quick_mixer.write_text(
        quick_mixer.read_text() + '[vary]\nprotocol = ["published", "strict"]\nblocks = [0, 1]'
    )
    arguments = ("evaluate", toy_file, "--config", quick_mixer, "-o", tmp_path / "study")
    assert cristae(*arguments)[0] == 0
    first = table(tmp_path / "study" / "summary.tsv")
    assert [row["run"] for row in first][1:3] == ["published blocks=1", "strict blocks=0"]
    cristae(*arguments)
    assert table(tmp_path / "study" / "summary.tsv") == first  # running times included


def test_tuning_is_nested_and_resumes(cristae, toy_file, quick_mixer, tmp_path):
    arguments = ("tune", toy_file, "--config", quick_mixer, "-o", tmp_path, "--trials")
    assert cristae(*arguments, 1)[0] == 0
    (first,) = table(tmp_path / "trials.tsv")
    cristae(*arguments, 2)
    assert table(tmp_path / "trials.tsv")[:-1] == [first]
    storage = JournalStorage(JournalFileBackend(str(tmp_path / "study.log")))
    assert len(storage.get_all_studies()) == 3  # one of all the data, and one for each fold
    assert 2 <= read_study(tmp_path / "best.toml", {})[()].parameters["blocks"] <= 6


def test_two_workers_share_a_grid(toy_file, tmp_path):
    config = tmp_path / "trees.toml"
    config.write_text(
        'method = "xgboost"\nfolds = 2\n[parameters]\ndimensions = 10\ncalibrate = false'
    )
    command = [
        sys.executable,
        "-m",
        "cristae",
        "tune",
        toy_file,
        "--config",
        config,
        "-o",
        tmp_path,
        "--trials",
        "8",
    ]
    workers = [subprocess.Popen([*command, "--threads", "1"]) for _ in range(2)]
    assert [worker.wait(200) for worker in workers] == [0, 0]
    points = [
        tuple(row.values())[3:]
        for row in table(tmp_path / "trials.tsv")
        if row["state"] == "COMPLETE"
    ]
    assert len(set(points)) == len(points) in (8, 9)


@pytest.mark.skipif(not shutil.which("psiblast"), reason="needs BLAST+")
def test_a_model_trained_on_pssms_refuses_other_profiles(cristae, toy_file, tmp_path):
    database, model = tmp_path / "db", tmp_path / "model"
    subprocess.run(
        ["makeblastdb", "-dbtype", "prot", "-in", toy_file, "-out", database], check=True
    )
    with_pssms = ("--pssm-database", database)
    assert (
        cristae("train", toy_file, "--method", "xgboost", "--no-figures", "-o", model, *with_pssms)[
            0
        ]
        == 0
    )
    predict = ("predict", toy_file, "--assume-mito", "--model")
    assert cristae(*predict, model, *with_pssms)[0] == 0
    assert "Give --pssm-database" in cristae(*predict, model)[2]
    assert "cannot use PSI-BLAST's" in cristae(*predict, "submito-xgboost", *with_pssms)[2]


def test_a_class_too_small_for_the_folds_is_named(cristae, toy_file, tmp_path):
    small = tmp_path / "small.fasta"
    small.write_text("".join(toy_file.read_text().splitlines(keepends=True)[:-18]))
    status, _, said = cristae("evaluate", small, "--method", "majority", "-o", tmp_path)
    assert (status, "matrix has 3 proteins, too few for 5 folds" in said) == (1, True)


def test_features_keep_a_row_for_every_record(cristae, known, tmp_path):
    (path := tmp_path / "in.fasta").write_text(f">=sum\n{known['H4']}\n>short\nMK\n")
    cristae("features", path, "-o", tmp_path / "out.tsv")
    whole, skipped = table(tmp_path / "out.tsv")
    assert (whole["id"], len(whole), skipped["pseaac_A"]) == ("'=sum", 966, "nan")
    cristae(
        "features", path, "--backbone", "8M", "--layer", 2, "--layer", 3, "-o", tmp_path / "out.npz"
    )
    stored = np.load(tmp_path / "out.npz")
    assert (list(stored["ids"]), stored["features"].shape) == (["=sum", "short"], (2, 640))
