"""Evaluate a method, a saved model or another tool's calls, and write down the results."""

import json
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cristae import __version__
from cristae.errors import CristaeError
from cristae.io.accessions import accession
from cristae.io.benchmarks import benchmark_name
from cristae.io.cells import write_rows
from cristae.io.labels import read_predictions_table
from cristae.io.writers import open_output
from cristae.models.folder import ModelFolder, sequence_hash
from cristae.models.runtime import Runtime
from cristae.protein import SKIPPED
from cristae.training.config import Config
from cristae.training.datasets import load_dataset
from cristae.training.estimator import SequenceClassifier
from cristae.training.homology import FAMILY_IDENTITY, homologues
from cristae.training.protocols import Cohort, cross_validate, fingerprint, gather, predictions_of
from cristae.training.report import render_report
from cristae.training.scores import Scores, score

CHECKPOINTS = ".folds"
_FIRST_COLUMNS = ["id", "truth", "prediction", "fold"]
_INTERNAL_COLUMNS = ["sequence", "scored", "trainable", "gcc_at_lowest_loss"]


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
) -> Evaluation:
    """Train and score. `folder` keeps each finished fold, for a run that is killed."""
    estimator = estimator or config.estimator(runtime)
    cohort = gather(config, runtime, screens=estimator.screens)
    start = time.perf_counter()
    table = cross_validate(estimator, cohort, config, runtime, folder and folder / CHECKPOINTS)
    about = {
        "method": config.method,
        "seconds": round(time.perf_counter() - start, 2),
        "fingerprint": fingerprint(config, runtime, cohort.table),
    }
    if "gcc_at_lowest_loss" in table:
        about["gcc_at_lowest_loss"] = table.groupby("fold")["gcc_at_lowest_loss"].first().mean()
    if config.method == "xgboost" and runtime.profiles.source == "psiblast":
        about["pssm_database"] = runtime.profiles.database_id
    return _evaluation(table, config, cohort, about, audit=bool(config.test))


def evaluate_model(
    config: Config, name: str, trained_on: Sequence[str], runtime: Runtime
) -> Evaluation:
    """Score a saved model, with its training proteins and their homologues set apart."""
    model = ModelFolder(name).model
    cohort = gather(config, runtime, screens=bool(model.screens))
    rows = cohort.table[cohort.table["weight"] > 0]
    hashes = set(model.record.get("training_hashes", "").split())
    accessions = set(model.record.get("training_accessions", "").split())
    seen = rows["sequence"].map(sequence_hash).isin(hashes) | rows["id"].map(accession).isin(
        accessions
    )
    # The folder holds no sequences. Only names are looked up: a stranger's paths are not followed.
    training = list(rows["sequence"][seen])
    sources = [*trained_on, *filter(benchmark_name, model.record.get("data", []))]
    if sources:
        training += list(load_dataset(sources).table["sequence"])
    if not hashes or (not trained_on and len(sources) < len(model.record.get("data", []))):
        cohort.notes.append(
            "The model's training data is not all at hand, so some homologues of it may count as "
            "new. Name that data with --trained-on."
        )
        runtime.tell(cohort.notes[-1])
    table = rows.join(predictions_of(model, rows, runtime))
    return _audited(table, training, config, cohort, runtime, {"model": name})


def evaluate_calls(
    config: Config, path: Path, trained_on: Sequence[str], runtime: Runtime
) -> Evaluation:
    """Score another tool's table. A protein that it does not answer counts as wrong."""
    calls = read_predictions_table(path)
    by_accession = {accession(id): call for id, call in calls.items()}
    cohort = gather(config, runtime, screens=True)
    table = cohort.table.copy()
    table["prediction"] = [
        str(calls.get(id) or by_accession.get(accession(id), SKIPPED)) for id in table["id"]
    ]
    if (unanswered := table["id"][table["prediction"] == SKIPPED]).size == len(table):
        raise CristaeError(f"{path} has a prediction for none of the proteins. Check its ids.")
    notes = [f"No prediction, counted as wrong: {len(unanswered):,} proteins."] * bool(
        len(unanswered)
    )
    notes += ["Overlap with the tool's training data is unknown: name it with --trained-on."] * (
        not trained_on
    )
    for note in notes:
        cohort.notes.append(note)
        runtime.tell(note)
    if not trained_on:
        table = table.assign(fold=1).rename(columns={"label": "truth"})
        as_given = config.model_copy(update={"protocol": "published"})
        return _evaluation(table, as_given, cohort, {"tool": path.name}, audit=False)
    training = list(load_dataset(trained_on).table["sequence"])
    return _audited(table, training, config, cohort, runtime, {"tool": path.name})


def _audited(
    table: pd.DataFrame,
    training: list[str],
    config: Config,
    cohort: Cohort,
    runtime: Runtime,
    about: Scores,
) -> Evaluation:
    hits = homologues(list(table["sequence"]), training, runtime)
    identity = hits.groupby("query")["identity"].max().reindex(range(len(table)), fill_value=0.0)
    table = table.assign(fold=1, identity=identity.to_numpy()).rename(columns={"label": "truth"})
    return _evaluation(table, config, cohort, about, audit=True)


def _evaluation(
    table: pd.DataFrame, config: Config, cohort: Cohort, about: Scores, *, audit: bool
) -> Evaluation:
    """With `audit`, the scored proteins may overlap the training data, and are split by that."""
    scores = score(table)
    if audit:
        related = table["identity"].round(3) >= FAMILY_IDENTITY
        subsets = {
            "as_given": scores,
            "new_families": score(table[~related]),
            "homologues": score(table[related]),
        }
        overlap = {
            "proteins": len(table),
            "identical": int((table["identity"] == 1).sum()),
            "homologue_at_40": int((table["identity"].round(3) >= 0.4).sum()),
            "homologue_at_30": int(related.sum()),
        }
        headline = subsets["new_families" if config.protocol == "strict" else "as_given"]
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


def run_study(
    configs: dict[tuple[str, ...], Config], runtime: Runtime, folder: Path
) -> pd.DataFrame:
    """Evaluate each config in a subfolder, unless it is there already, and summarise them."""
    for config in configs.values():
        config.estimator(runtime)  # a misspelt setting should not wait for hours to show
    rows = []
    for names, config in configs.items():
        place = folder / "_".join(names).replace("/", "-")
        cohort = gather(config, runtime, screens=config.estimator(runtime).screens)
        finished = place / "metrics.json"
        metrics = json.loads(finished.read_text(encoding="utf-8")) if finished.is_file() else {}
        if metrics.get("fingerprint") != fingerprint(config, runtime, cohort.table):
            evaluation = evaluate_method(config, runtime, place)
            evaluation.save(place)
            metrics = evaluation.metrics
        rows.append({"run": " ".join(names), **headline(metrics)})
        runtime.report("Runs", len(rows), len(configs))
    summary = pd.DataFrame(rows)
    write_table(summary, folder / "summary.tsv")
    return summary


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
    flat |= {
        name: metrics.get(name) for name in ("gcc_mean_of_folds", "gcc_at_lowest_loss", "seconds")
    }
    return {name: value for name, value in flat.items() if value is not None}
