"""Evaluate what is already trained: a saved model, or another tool by its calls."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from cristae.errors import CristaeError
from cristae.io.accessions import accession
from cristae.io.benchmarks import benchmark_name
from cristae.io.labels import read_predictions_table
from cristae.models.folder import ModelFolder, sequence_hash
from cristae.models.runtime import Runtime
from cristae.protein import SKIPPED
from cristae.training.config import Config
from cristae.training.datasets import load_dataset
from cristae.training.evaluation import Evaluation, summarise
from cristae.training.homology import homologues
from cristae.training.protocols import Cohort, gather, predictions_of
from cristae.training.scores import Scores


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
        return summarise(table, as_given, cohort, {"tool": path.name}, audit=False)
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
    return summarise(table, config, cohort, about, audit=True)
