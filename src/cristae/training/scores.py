"""Every figure of an evaluation, from its table of predictions."""

from typing import Any

import numpy as np
import pandas as pd

from cristae.protein import NOT_MITOCHONDRIAL, SKIPPED
from cristae.training import metrics
from cristae.training.datasets import COMPARTMENTS
from cristae.training.folds import family_sizes

Scores = dict[str, Any]

_NO_CALL = "none"
_IDENTITY_BINS = {
    "no homologue": 1e-9,
    "under 30%": 0.3,
    "30–40%": 0.4,
    "40–60%": 0.6,
    "60–90%": 0.9,
    "90% or more": 2,
}


def score(table: pd.DataFrame) -> Scores:
    """Compartment figures, and the screen's under `screen` where the table has both kinds."""
    located = table[table["truth"].isin(COMPARTMENTS)]
    scores: Scores = _compartments(located) if len(located) else {"n": 0}
    if (table["truth"] == NOT_MITOCHONDRIAL).any():
        scores["screen"] = _screen(table)
    return scores


def _compartments(table: pd.DataFrame) -> Scores:
    columns = [f"p_{place}" for place in COMPARTMENTS]
    p = table.reindex(columns=columns).to_numpy(float)
    calls = table["prediction"].where(table["prediction"].isin(COMPARTMENTS), _NO_CALL).to_numpy()
    if stated := bool(np.isfinite(p).all()):  # the call given that it is mitochondrial
        calls = np.where(calls == _NO_CALL, np.array(COMPARTMENTS)[p.argmax(axis=1)], calls)
    # K counts the classes that the predictor could call too, as Mito-Mixer's Table 6 does.
    possible = {*table["truth"], *calls, *np.array(COMPARTMENTS)[(p > 0).any(axis=0)]}
    classes = [label for label in (*COMPARTMENTS, _NO_CALL) if label in possible]
    k = len(possible - {_NO_CALL})

    def figures(weights: Any) -> Scores:
        by_family = metrics.confusion(table["truth"], calls, classes, weights, table["family"])
        matrix, drawn = by_family.sum(axis=0), metrics.resample(by_family)
        by_class, drawn_mcc = metrics.per_class(matrix), metrics.per_class(drawn)["mcc"]
        return {
            "accuracy": float(metrics.accuracy(matrix)),
            "accuracy_interval": metrics.interval(metrics.accuracy(drawn)),
            "gcc": float(metrics.gcc(matrix, k)),
            "gcc_interval": metrics.interval(metrics.gcc(drawn, k)),
            "per_class": {
                place: {name: float(values[i]) for name, values in by_class.items()}
                | {"mcc_interval": metrics.interval(drawn_mcc[:, i])}
                for i, place in enumerate(classes[:k])
            },
        }

    correct = calls == table["truth"].to_numpy()
    by_fold = metrics.confusion(table["truth"], calls, classes, groups=table["fold"])
    scores = {
        "n": len(table),
        "families": table["family"].nunique(),
        "k": k,
        "classes": classes,
        "confusion_matrix": by_fold.sum(axis=0).astype(int).tolist(),
        **figures(1.0),
        "each_family_once": figures(1 / family_sizes(table["family"].to_numpy())),
    }
    if len(by_fold) > 1 and by_fold.sum(axis=(1, 2)).min() >= 2 * k:  # not leave-one-out
        scores["gcc_mean_of_folds"] = float(metrics.gcc(by_fold, k).mean())
        mcc = metrics.per_class(by_fold)["mcc"].mean(axis=0)
        scores["mcc_mean_of_folds"] = dict(zip(classes[:k], mcc.tolist(), strict=False))
    if "identity" in table:
        bins = np.digitize(table["identity"], list(_IDENTITY_BINS.values()))
        scores["by_identity"] = {
            name: {"n": int((bins == i).sum()), "accuracy": float(correct[bins == i].mean())}
            for i, name in enumerate(_IDENTITY_BINS)
            if (bins == i).any()
        }
    if stated:
        scores |= _calibration(p.max(axis=1), correct, np.ones(len(table)))
    if "plausible" in table:
        sets = table["plausible"].str.split(";")
        held = pd.Series([t in s for t, s in zip(table["truth"], sets, strict=True)], table.index)
        scores["plausible"] = {
            "coverage": float(held.mean()),
            "coverage_by_class": held.groupby(table["truth"]).mean().to_dict(),
            "mean_size": float(sets.str.len().mean()),
        }
    return scores


def _screen(table: pd.DataFrame) -> Scores:
    truth = table["truth"] != NOT_MITOCHONDRIAL
    called = (table["prediction"] != NOT_MITOCHONDRIAL).where(
        table["prediction"] != SKIPPED, ~truth
    )
    weights = table["weight"].to_numpy()
    scores = binary_scores(truth, called, table["family"], weights)
    scores["recall_by_label"] = called[truth].groupby(table["truth"][truth]).mean().to_dict()
    if "p_mitochondrial" in table and table["p_mitochondrial"].notna().all():
        scores |= _calibration(table["p_mitochondrial"].to_numpy(float), truth.to_numpy(), weights)
    return scores


def binary_scores(truth: Any, called: Any, families: Any, weights: Any = 1.0) -> Scores:
    names = ["False", "True"]
    by_family = metrics.confusion(map(str, truth), map(str, called), names, weights, families)
    matrix = by_family.sum(axis=0)
    return {
        "n": len(truth),
        "prevalence": float(matrix[1].sum() / matrix.sum()),
        **{name: float(values[1]) for name, values in metrics.per_class(matrix).items()},
        "mcc_interval": metrics.interval(
            metrics.per_class(metrics.resample(by_family))["mcc"][:, 1]
        ),
    }


def _calibration(confidence: np.ndarray, correct: np.ndarray, weights: np.ndarray) -> Scores:
    curve = metrics.reliability(confidence, correct, weights)
    return {"calibration_error": metrics.calibration_error(curve), "reliability": curve.tolist()}
