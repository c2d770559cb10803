"""What each paper does that `strict` forbids. These steps leak, on purpose, to match its tables."""

import time
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from cristae.models.batch import Batch
from cristae.models.runtime import Runtime
from cristae.training.config import Config
from cristae.training.estimator import encode_compartments
from cristae.training.folds import splits
from cristae.training.mito_mixer import MitoMixer
from cristae.training.submito_xgboost import SubMitoXGBoost, smote


def stratified_folds(labels: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A fold number for each protein, with no regard to families."""
    folds = np.zeros(len(labels), int)
    splitter = StratifiedKFold(count, shuffle=True, random_state=seed)
    for number, (_, held) in enumerate(splitter.split(labels, labels)):
        folds[held] = number
    return folds


def fit_options(estimator: Any, config: Config, held: pd.DataFrame) -> dict[str, Any]:
    """Mito-Mixer's reported folds also stop its training and pick its epoch."""
    if config.protocol != "published" or not isinstance(estimator, MitoMixer):
        return {}
    return {
        "published": True,
        "scored": None if config.test else (list(held["sequence"]), list(held["label"])),
    }


def resamples_first(estimator: Any) -> bool:
    return isinstance(estimator, SubMitoXGBoost)


def score_resampled_rows(
    estimator: Any, table: pd.DataFrame, config: Config, runtime: Runtime
) -> pd.DataFrame:
    """SubMito-XGBoost's way: SMOTE and ReliefF on everything, then folds of resampled rows."""
    table = table[table["trainable"]]
    classes, y = encode_compartments(table["label"].to_numpy())
    features = estimator.features(runtime).table(Batch(list(table["sequence"]), runtime))
    source = {row.tobytes(): index for index, row in enumerate(features)}
    resampled, y = smote(features, y, estimator.smote, estimator.seed)
    origin = [source.get(row.tobytes()) for row in resampled]
    pipeline = estimator.pipeline()
    with threadpool_limits(runtime.cores):
        x = pipeline["reducer"].fit_transform(resampled, y) if estimator.dimensions else resampled
    one_out = config.folds == "leave-one-out"
    folds = np.arange(len(y)) if one_out else stratified_folds(y, int(config.folds), config.seed)
    p, seconds = np.zeros((len(y), len(classes))), np.zeros(len(y))

    def run(train: np.ndarray, held: np.ndarray) -> None:
        start = time.thread_time()
        p[held] = clone(pipeline["classifier"]).fit(x[train], y[train]).predict_proba(x[held])
        seconds[held] = time.thread_time() - start

    parts = splits(folds)
    with threadpool_limits(1):
        pool = Parallel(runtime.cores, require="sharedmem", return_as="generator")
        for done, _ in enumerate(pool(delayed(run)(*part) for part in parts), start=1):
            runtime.report("Folds", done, len(parts))
    names = np.array(classes, str)
    return pd.DataFrame(
        {
            "id": [
                f"synthetic_{n}" if i is None else table["id"].iloc[i] for n, i in enumerate(origin)
            ],
            "truth": names[y],
            "prediction": names[p.argmax(axis=1)],
            "fold": folds + 1,
            "classifier_seconds": seconds,
            "family": [
                -1 - n if i is None else table["family"].iloc[i] for n, i in enumerate(origin)
            ],
            **{f"p_{place}": p[:, k] for k, place in enumerate(classes)},
        }
    )
