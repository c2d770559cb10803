import pickle

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cristae
from cristae import Cascade, CristaeError, MitoMixer, SubMitoXGBoost
from cristae.models.runtime import Runtime
from cristae.networks.mixer import Mixer
from cristae.training import mixer_loop
from cristae.training.baselines import Majority, NearestHomologue, PooledLogistic
from cristae.training.mito_mixer import PRESETS
from cristae.training.submito_xgboost import smote

MIXER = {
    "backbone": "8M",
    "length": 24,
    "projection": 32,
    "epochs": 25,
    "batch_size": 8,
    "learning_rate": 2e-3,
}
METHODS = [
    Cascade(backbone="8M", inner_folds=2),
    MitoMixer(**MIXER),
    SubMitoXGBoost(dimensions=40, lam=5),
    SubMitoXGBoost(dimensions=40, profile="esm"),
    PooledLogistic(backbone="8M", pools=["first_20"]),
]


@pytest.mark.parametrize("estimator", METHODS, ids=lambda e: type(e).__name__)
def test_a_method_learns_and_its_saved_model_answers_the_same(estimator, toy, tmp_path):
    sequences, labels = map(np.array, toy)
    held = np.arange(len(labels)) % 4 == 0
    estimator.fit(sequences[~held], labels[~held])
    assert estimator.score(sequences[held], labels[held]) >= 0.5
    estimator.save(tmp_path)
    saved = cristae.predict(sequences[held], tmp_path, assume_mito=True).to_dataframe()
    columns = [f"p_{label}" for label in estimator.classes_]
    np.testing.assert_allclose(saved[columns], estimator.predict_proba(sequences[held]), atol=1e-3)


def test_scikit_learn_can_cross_validate_with_the_users_spelling(toy):
    spelling = {
        "outer_membrane": "OM",
        "intermembrane_space": "IMS",
        "inner_membrane": "IM",
        "matrix": "Matrix",
    }
    labels = [spelling[label] for label in toy[1]]
    estimator = PooledLogistic(backbone="8M", pools=["first_20"])
    scores = cross_validate(estimator, toy[0], labels, cv=2, scoring=["accuracy", "neg_log_loss"])
    assert scores["test_accuracy"].min() > 0.7
    assert scores["test_neg_log_loss"].min() > np.log(0.25)


def test_a_fitted_estimator_pickles(toy):
    fitted = PooledLogistic(backbone="8M").fit(*toy)
    assert list(pickle.loads(pickle.dumps(fitted)).predict(toy[0])) == list(fitted.predict(toy[0]))


@pytest.mark.parametrize(
    ("features", "columns"),
    [(cristae.DescriptorFeatures(), 965), (cristae.EmbeddingFeatures(backbone="8M"), 320)],
)
def test_features_work_in_a_pipeline(toy, features, columns):
    pipeline = make_pipeline(features, StandardScaler(), LogisticRegression()).fit(*toy)
    assert pipeline.score(*toy) == 1
    assert len(set(features.get_feature_names_out())) == columns


def test_the_cascade_learns_a_screen_from_negative_labels(toy, made_up):
    acidic = ["MDEEDSEEDDEEAEDDEESE" + sequence[20:] for sequence in made_up(30)]
    labels = toy[1] + ["not_mitochondrial"] * 25
    fitted = Cascade(backbone="8M", inner_folds=2).fit(toy[0] + acidic[:25], labels)
    assert set(fitted.predict(acidic[25:])) == {"not_mitochondrial"}
    assert fitted.predict_proba(toy[0][:3]).sum(axis=1) == pytest.approx(1)


def test_baselines_copy_the_nearest_homologue_or_the_majority(toy, made_up):
    sequences, labels = toy[0][6:], toy[1][6:42] + ["inner_membrane"] * 6
    queries = [sequences[0][:-3] + "AAA", *made_up(1, seed=5)]
    assert list(NearestHomologue().fit(sequences, labels).predict(queries)) == [
        "outer_membrane",
        "inner_membrane",
    ]
    assert set(Majority().fit(sequences, labels).predict(queries)) == {"inner_membrane"}


def test_a_class_of_one_is_reported_before_training(toy):
    with pytest.raises(CristaeError, match="'intermembrane_space': 1"):
        SubMitoXGBoost().fit(toy[0][:13], toy[1][:13])


def test_a_killed_mixer_resumes_to_the_same_weights(toy, monkeypatch):
    monkeypatch.setattr(mixer_loop, "_CHECKPOINT_SECONDS", 0)
    settings = MIXER | {"epochs": 6}
    epochs = []

    def watch(task, done, total):
        epochs.extend([done] * (task == "Epochs"))
        if epochs == [1, 2, 3]:
            raise KeyboardInterrupt

    mixer = MitoMixer(**settings, runtime=Runtime(progress=watch))
    with pytest.raises(KeyboardInterrupt):
        mixer.fit(*toy)
    resumed = mixer.fit(*toy).predict_proba(toy[0])
    assert epochs == [1, 2, 3, 4, 5, 6]
    np.testing.assert_array_equal(resumed, MitoMixer(**settings).fit(*toy).predict_proba(toy[0]))
    assert not np.allclose(resumed, MitoMixer(**settings, seed=1).fit(*toy).predict_proba(toy[0]))


@pytest.mark.parametrize(
    ("preset", "millions"), [("paper-SM424-18", 72), ("paper-SubMitoPred", 113)]
)
def test_the_presets_have_the_papers_size(preset, millions):
    shape = (
        "length",
        "projection",
        "token_ratio",
        "channel_ratio",
        "dropout",
        "hidden",
        "head_dropout",
    )
    with torch.device("meta"):
        network = Mixer(1280, 4, blocks=2, **{name: PRESETS[preset][name] for name in shape})
    assert round(sum(p.numel() for p in network.parameters()) / 1e6) == millions


def test_the_mixer_trains_without_a_projection(toy):
    fitted = MitoMixer(**MIXER | {"projection": 0, "epochs": 3, "length": 8}).fit(*toy)
    assert fitted.history_[-1]["loss"] != fitted.history_[0]["loss"]


def test_the_authors_smote_gives_the_row_count_behind_their_m983_figure():
    y = np.repeat([0, 1, 2], [145, 661, 177])
    _, resampled = smote(np.random.default_rng(0).normal(size=(983, 3)), y, "authors", 0)
    assert (len(resampled), (resampled == 0).sum()) == (1798, 580)  # 1,779 of 1,798 is 98.94%
