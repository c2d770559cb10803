"""Evaluate a method, or a study of several, and write down the results."""

import json
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cristae import __version__
from cristae.io.cells import write_rows
from cristae.io.writers import open_output
from cristae.models.runtime import Runtime
from cristae.training.config import Config
from cristae.training.estimator import SequenceClassifier
from cristae.training.homology import FAMILY_IDENTITY
from cristae.training.protocols import Cohort, cross_validate, fingerprint, gather
from cristae.training.report import render_report
from cristae.training.scores import Scores, score
from cristae.training.submito_xgboost import SubMitoXGBoost

CHECKPOINTS = ".folds"
_FIRST_COLUMNS = ["id", "truth", "prediction", "fold"]
_BY_FOLD = ["gcc_at_lowest_loss", "classifier_seconds"]  # reported as their means over the folds
_INTERNAL_COLUMNS = ["sequence", "scored", "trainable", *_BY_FOLD]


@dataclass(frozen=True)
class Evaluation:
    """`predictions` has a row for each scored protein, and `metrics` every figure."""

    predictions: pd.DataFrame
    metrics: Scores

    def save(self, folder: Path) -> None:
        """metrics.json comes last, so a folder that has it is complete."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "metrics.json").unlink(missing_ok=True)
        write_table(self.predictions, folder / "predictions.tsv")
        with open_output(folder / "report.html", ()) as stream:
            stream.write(render_report(self.metrics))
        with open_output(folder / "metrics.json", ()) as stream:
            json.dump(self.metrics, stream, indent=1, ensure_ascii=False, allow_nan=False)
        shutil.rmtree(folder / CHECKPOINTS, ignore_errors=True)


def write_table(table: pd.DataFrame, path: Path) -> None:
    cells = table.astype(object).where(table.notna(), None)
    with open_output(path, ()) as stream:
        write_rows([table.columns, *cells.itertuples(index=False)], stream)


def evaluate_method(
    config: Config,
    runtime: Runtime,
    folder: Path | None = None,
    estimator: SequenceClassifier | None = None,
    cohort: Cohort | None = None,
) -> Evaluation:
    """Train and score. `folder` keeps each finished fold, for a run that is killed."""
    estimator = estimator or config.estimator(runtime)
    cohort = cohort or gather(config, runtime, screens=estimator.screens)
    start = time.perf_counter()
    table = cross_validate(estimator, cohort, config, runtime, folder and folder / CHECKPOINTS)
    about = {
        "method": config.method,
        "seconds": round(time.perf_counter() - start, 2),
        "fingerprint": fingerprint(config, runtime, cohort.table),
        **{name: table.groupby("fold")[name].first().mean() for name in _BY_FOLD if name in table},
    }
    if isinstance(estimator, SubMitoXGBoost):
        features = estimator.features(runtime)
        about["profile"] = f"{features.profile} {features.database}".strip()
    return summarise(table, config, cohort, about, audit=bool(config.test))


def evaluate_once(config: Config, runtime: Runtime, folder: Path, cohort: Cohort) -> Scores:
    """The metrics in `folder` if they are this run's; otherwise make and save them."""
    finished = folder / "metrics.json"
    metrics = json.loads(finished.read_text(encoding="utf-8")) if finished.is_file() else {}
    if metrics.get("fingerprint") == fingerprint(config, runtime, cohort.table):
        return metrics
    evaluation = evaluate_method(config, runtime, folder, cohort=cohort)
    evaluation.save(folder)
    return evaluation.metrics


def summarise(
    table: pd.DataFrame, config: Config, cohort: Cohort, about: Scores, *, audit: bool
) -> Evaluation:
    """With `audit`, the scored proteins may overlap the training data, and are split by that."""
    scores = score(table)
    if audit:
        related = table["identity"] >= FAMILY_IDENTITY
        subsets = {
            "as_given": scores,
            "no_homologue": score(table[~related]),
            "homologues": score(table[related]),
        }
        overlap = {
            "proteins": len(table),
            "identical": int((table["identity"] == 1).sum()),
            "homologue_at_40": int((table["identity"] >= 0.4).sum()),
            "homologue_at_30": int(related.sum()),
        }
        headline = subsets["no_homologue" if config.protocol == "strict" else "as_given"]
        scores = headline | {"overlap": overlap, "subsets": subsets}
    metrics = {
        "cristae": __version__,
        "protocol": config.protocol,
        **about,
        **scores,
        "config": config.model_dump(exclude_defaults=True),
        "notes": cohort.notes,
    }
    rest = table.columns.difference([*_FIRST_COLUMNS, *_INTERNAL_COLUMNS], sort=False)
    return Evaluation(
        table[[*_FIRST_COLUMNS, *sorted(rest, key=lambda name: not name.startswith("p_"))]], metrics
    )


def run_study(configs: dict[tuple[str, ...], Config], runtime: Runtime, folder: Path) -> None:
    """Evaluate each config in a subfolder, unless it is there already, and summarise them."""
    # All are built first, so that a misspelt setting does not take hours to show.
    estimators = {names: config.estimator(runtime) for names, config in configs.items()}
    rows = []
    for names, config in configs.items():
        cohort = gather(config, runtime, screens=estimators[names].screens)
        metrics = evaluate_once(config, runtime, folder / "_".join(names).replace("/", "-"), cohort)
        rows.append({"run": " ".join(names), **headline(metrics)})
        runtime.report("Runs", len(rows), len(configs))
    write_table(pd.DataFrame(rows), folder / "summary.tsv")


def headline(metrics: Scores) -> Scores:
    """The main figures, flat."""
    flat = {name: metrics.get(name) for name in ("protocol", "n", "k", "accuracy", "gcc")}
    for name in ("accuracy", "gcc"):
        flat |= dict(
            zip((f"{name}_low", f"{name}_high"), metrics.get(f"{name}_interval", ()), strict=False)
        )
    flat["gcc_each_family_once"] = metrics.get("each_family_once", {}).get("gcc")
    flat |= {
        f"mcc_{place}": scores["mcc"] for place, scores in metrics.get("per_class", {}).items()
    }
    flat["screen_mcc"] = metrics.get("screen", {}).get("mcc")
    flat |= {name: metrics.get(name) for name in ("gcc_mean_of_folds", *_BY_FOLD, "profile")}
    return {name: value for name, value in flat.items() if value is not None}
