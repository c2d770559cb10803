import pytest

from cristae.errors import CristaeError
from cristae.models.runtime import Runtime
from cristae.training.config import Config, read_study
from cristae.training.evaluation import evaluate_method
from cristae.training.protocols import gather, partitions

QUICK_TREES = {"calibrate": False, "kinds": ["pseaac", "autocorrelation"], "dimensions": 60}


@pytest.fixture
def twins(toy, tmp_path):
    """A near copy of each toy protein."""
    records = enumerate(zip(*toy, strict=True))
    path = tmp_path / "twins.fasta"
    path.write_text("".join(f">t{n}[{label}]\n{s[:-4]}WWWW\n" for n, (s, label) in records))
    return str(path)


@pytest.mark.parametrize("folds", [3, "leave-one-out"])
@pytest.mark.parametrize("beside", ["data", "also_train"])
def test_no_family_is_both_trained_on_and_scored(toy_file, twins, beside, folds):
    sources = {"data": [str(toy_file)]}
    config = Config(**sources | {beside: [*sources.get(beside, []), twins]}, folds=folds)
    parts = list(partitions(gather(config, Runtime(), screens=False), config))
    for training, held in parts:
        assert {id[1:] for id in training["id"]}.isdisjoint(id[1:] for id in held["id"])
        assert {id[0] for id in training["id"]} == {"p", "t"}
    assert sum(len(held) for _, held in parts) == (96 if beside == "data" else 48)


def test_homologues_flatter_the_published_protocol(toy_file, twins):
    config = {"data": [str(toy_file), twins], "method": "homologue"}
    strict = evaluate_method(Config(**config), Runtime()).metrics
    published = evaluate_method(Config(**config, protocol="published"), Runtime()).metrics
    assert strict["accuracy"] < 0.5 < 0.7 < published["accuracy"]
    assert set(strict["by_identity"]) <= {"no homologue", "under 30%"}


def test_a_separate_test_set_is_audited(toy_file, twins):
    metrics = evaluate_method(
        Config(data=[str(toy_file)], test=[twins], method="homologue"), Runtime()
    ).metrics
    assert metrics["overlap"]["homologue_at_40"] == 48
    assert (metrics["n"], metrics["subsets"]["as_given"]["accuracy"]) == (0, 1)


def test_shuffled_labels_score_well_only_when_smote_comes_first(data):
    config = {"data": ["M317"], "method": "xgboost", "shuffle_labels": True}
    strict = evaluate_method(Config(**config, parameters=QUICK_TREES), Runtime()).metrics
    leaky = Config(**config, protocol="published", parameters=QUICK_TREES | {"smote": "authors"})
    assert (
        strict["accuracy"]
        <= 145 / 317
        < 0.7
        < evaluate_method(leaky, Runtime()).metrics["accuracy"]
    )


def test_the_mixer_scores_at_chance_on_shuffled_labels(data):
    parameters = {"layer": 2, "length": 20, "projection": 16, "epochs": 5}
    config = Config(
        data=["SM424-18"], method="mixer", backbone="8M", parameters=parameters, shuffle_labels=True
    )
    metrics = evaluate_method(config, Runtime()).metrics
    assert metrics["gcc"] < 0.15
    assert all(abs(scores["mcc"]) < 0.15 for scores in metrics["per_class"].values())


def test_a_killed_evaluation_keeps_its_finished_folds(toy_file, tmp_path, monkeypatch):
    def kill(task, done, total):
        if (task, done) == ("Folds", 4):
            raise KeyboardInterrupt

    config = Config(data=[str(toy_file)], method="logistic", backbone="8M")
    with pytest.raises(KeyboardInterrupt):
        evaluate_method(config, Runtime(progress=kill), tmp_path)
    estimator, fits = config.estimator(Runtime()), []
    fit = type(estimator).fit
    monkeypatch.setattr(type(estimator), "fit", lambda *given: fits.append(1) or fit(*given))
    resumed = evaluate_method(config, Runtime(), tmp_path)
    assert len(fits) == 1
    assert resumed.predictions.equals(evaluate_method(config, Runtime()).predictions)


def test_every_study_is_valid(example):
    studies = list((example.parents[1] / "studies").rglob("*.toml"))
    assert len(studies) > 15
    for config in (config for path in studies for config in read_study(path, {}).values()):
        assert config.data
        config.estimator(Runtime())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epochs = 3", r"epochs.*under \[parameters\]"),
        ("method = mixer", "not TOML"),
        ('method = "mixer"\n[parameters]\nepoch = 3', "no parameter 'epoch'"),
        ('method = "mixer"\n[parameters]\nbatch_size = 1', "batch_size = 1"),
        ('method = "svm"', "No method"),
    ],
)
def test_a_faulty_config_names_its_fault(tmp_path, text, message):
    (path := tmp_path / "config.toml").write_text(text)
    with pytest.raises(CristaeError, match=message):
        read_study(path, {})[()].estimator(Runtime())


def test_an_option_chooses_among_a_studys_runs(example):
    study = example.parents[1] / "studies" / "submito-xgboost" / "headline.toml"
    configs = read_study(study, {"protocol": "published", "data": ("M317",)})
    assert {names: config.folds for names, config in configs.items()} == {
        ("M317", "published"): "leave-one-out"
    }
    with pytest.raises(CristaeError, match="varies data"):
        read_study(study, {"data": ("SM424-18",)})


def test_added_data_leaves_out_a_test_sets_families(toy_file, twins, made_up, tmp_path):
    (other := tmp_path / "matrix.fasta").write_text(f">other\n{made_up(1)[0]}\n")
    config = Config(data=[str(other)], also_train=[str(toy_file)], test=[twins])
    ((training, _),) = partitions(gather(config, Runtime(), screens=False), config)
    assert list(training["id"]) == ["other"]
