"""Search a method's parameters with Optuna: TPE for the mixer, a grid for XGBoost."""

import math
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import optuna
import pandas as pd
import tomli_w
from optuna.exceptions import ExperimentalWarning
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState
from sklearn.model_selection import ParameterGrid

from cristae.errors import CristaeError
from cristae.io.writers import open_output
from cristae.models.runtime import Runtime
from cristae.training import metrics
from cristae.training.config import Config
from cristae.training.estimator import SequenceClassifier
from cristae.training.evaluation import Evaluation, evaluate_method, write_table
from cristae.training.folds import family_folds, splits
from cristae.training.protocols import cross_validate, fingerprint, gather, predictions_of

# The parameters that SubMito-XGBoost's authors searched. Their values are unpublished.
XGBOOST_GRID: dict[str, list[Any]] = {
    "n_estimators": [20, 100],
    "max_depth": [4, 6],
    "min_child_weight": [1, 5],
    "colsample_bytree": [0.5, 1.0],
    "gamma": [0.0, 0.2],
    "learning_rate": [0.1, 0.3],
    "reg_alpha": [0.0, 1.0],
}
_MIXER_TRIALS = 50


def _suggest_mixer(trial: optuna.Trial) -> None:
    """Mito-Mixer's Table 2."""
    trial.suggest_int("blocks", 2, 6)
    trial.suggest_float("token_ratio", 2.0, 6.0)
    trial.suggest_float("channel_ratio", 2.0, 6.0)
    trial.suggest_float("dropout", 0.05, 0.35)
    trial.suggest_int("hidden", 256, 1024, step=64)
    trial.suggest_float("head_dropout", 0.10, 0.55)
    trial.suggest_float("learning_rate", 1e-5, 5e-4, log=True)
    trial.suggest_float("weight_decay", 1e-6, 1e-2, log=True)
    trial.suggest_float("label_smoothing", 0.0, 0.15)
    trial.suggest_categorical("batch_size", [4, 8, 16])


@dataclass(frozen=True)
class Search:
    """Studies are named by their data and settings, so a rerun or a second worker joins them."""

    config: Config
    runtime: Runtime
    storage: Any
    trials: int | None
    inner_splits: int

    def tuned(self, values: dict[str, Any]) -> Config:
        parameters = dict(self.config.parameters)
        if self.config.method == "xgboost":
            values = {"settings": parameters.get("settings", {}) | values}
        return self.config.model_copy(update={"parameters": parameters | values})

    def run(self, table: pd.DataFrame) -> optuna.Study:
        """The finished study of the proteins in `table`."""
        mixer = self.config.method == "mixer"
        study = optuna.create_study(
            storage=self.storage,
            study_name=fingerprint(self.config, self.runtime, table, more=self.inner_splits),
            direction="maximize",
            load_if_exists=True,
        )
        grid_size = math.prod(map(len, XGBOOST_GRID.values()))
        wanted = self.trials or (_MIXER_TRIALS if mixer else grid_size)
        wanted = wanted if mixer else min(wanted, grid_size)
        while (done := len(study.get_trials(False, [TrialState.COMPLETE]))) < wanted:
            self.runtime.report("Trials", done, wanted)
            study.optimize(lambda trial: self._trial(trial, table), n_trials=1)
        return study

    def _trial(self, trial: optuna.Trial, table: pd.DataFrame) -> float:
        # Seeded by the trial's number, so that workers and resumed runs do not repeat each other.
        if self.config.method == "mixer":
            trial.study.sampler = optuna.samplers.TPESampler(seed=self.config.seed + trial.number)
            _suggest_mixer(trial)
        else:
            _suggest_grid(trial, self.config.seed)
        config = self.tuned(trial.params)
        estimator = config.estimator(self.runtime)
        if config.protocol == "published":  # both papers tune on the folds that they report
            cohort = gather(config, self.runtime, screens=False)
            return _merit(cross_validate(estimator, cohort, config, self.runtime, None), config)
        folds = family_folds(
            table["label"].to_numpy(str), table["family"].to_numpy(), 5, config.seed
        )
        parts = []
        for kept, held in splits(folds)[: self.inner_splits]:
            training, scored = table.iloc[kept], table.iloc[held]
            estimator.fit(training["sequence"], training["label"], training["family"])
            parts.append(scored.join(predictions_of(estimator.model_, scored, self.runtime)))
        return _merit(pd.concat(parts).rename(columns={"label": "truth"}), config)


def _merit(table: pd.DataFrame, config: Config) -> float:
    """Pooled GCC; under `published`, each paper's own objective."""
    classes = sorted({*table["truth"], *table["prediction"]})
    by_fold = metrics.confusion(
        table["truth"], table["prediction"], classes, groups=table.get("fold", 0)
    )
    if config.protocol == "published" and config.method == "xgboost":
        return float(metrics.accuracy(by_fold.sum(axis=0)))
    return float(metrics.gcc(by_fold, len(classes)).mean())


def _suggest_grid(trial: optuna.Trial, seed: int) -> None:
    """The next point of a shuffled grid: one that no trial has begun, else one left unfinished."""
    grid = list(ParameterGrid(XGBOOST_GRID))
    points = [grid[index] for index in np.random.default_rng(seed).permutation(len(grid))]
    finished = [other.params for other in trial.study.get_trials(False, [TrialState.COMPLETE])]
    left = [point for point in points[trial.number :] + points if point not in finished] or points
    with warnings.catch_warnings(action="ignore", category=ExperimentalWarning):
        trial.study.sampler = optuna.samplers.PartialFixedSampler(left[0], trial.study.sampler)
    for name, values in XGBOOST_GRID.items():
        trial.suggest_categorical(name, values)


@dataclass(eq=False, repr=False)
class _Tuned(SequenceClassifier):
    """Tunes on the proteins that it is fitted on. Cross-validating it is nested tuning."""

    search: Search

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.search)

    def fit(self, X: Any, y: Any, groups: Any = None, **options: Any) -> Self:
        study = self.search.run(pd.DataFrame({"sequence": X, "label": y, "family": groups}))
        self.model_ = (
            self.search.tuned(study.best_params)
            .estimator(self.search.runtime)
            .fit(X, y, groups)
            .model_
        )
        return self


def tune(
    config: Config,
    runtime: Runtime,
    folder: Path,
    *,
    trials: int | None = None,
    inner_splits: int = 1,
    storage: str | None = None,
) -> Evaluation:
    """Write best.toml and trials.tsv from a study of all the data, and evaluate the search."""
    if config.method not in ("mixer", "xgboost"):
        raise CristaeError(
            f"{config.method} has nothing to tune. Choose --method mixer or xgboost."
        )
    if config.test and config.protocol == "published":
        raise CristaeError("The papers do not tune on a separate test set. Leave out --test.")
    config.estimator(runtime)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    folder.mkdir(parents=True, exist_ok=True)
    journal = storage or JournalStorage(JournalFileBackend(str(folder / "study.log")))
    search = Search(config, runtime, journal, trials, inner_splits)
    study = search.run(gather(config, runtime, screens=False).table.query("trainable"))
    best = search.tuned(study.best_params)
    write_table(
        study.trials_dataframe(("number", "state", "value", "params")), folder / "trials.tsv"
    )
    settings = best.model_dump(
        include={"method", "preset", "backbone", "parameters"}, exclude_none=True
    )
    with open_output(folder / "best.toml", ()) as stream:
        stream.write(tomli_w.dumps(settings))
    if config.protocol == "published":
        evaluation = evaluate_method(best, runtime, folder)
    else:
        evaluation = evaluate_method(config, runtime, None, _Tuned(search))
    evaluation.metrics["best_parameters"] = study.best_params
    evaluation.save(folder)
    return evaluation
