"""Evaluate what is already trained: a saved model, or another tool by its calls."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from cristae.errors import CristaeError
from cristae.io.accessions import accession, is_uniprot
from cristae.io.labels import read_predictions_table
from cristae.models.folder import ModelFolder, sequence_hash
from cristae.models.runtime import Runtime
from cristae.protein import SKIPPED
from cristae.training.config import Config
from cristae.training.datasets import load_dataset
from cristae.training.evaluation import Evaluation, summarise
from cristae.training.homology import homologues
from cristae.training.protocols import Cohort, gather, predictions_of
from cristae.training.provenance import find_training
from cristae.training.scores import Scores

UNAUDITED = "unaudited"  # in the place of a protocol, where overlap with training is unknown


def evaluate_model(
    config: Config, name: str, trained_on: Sequence[str], runtime: Runtime
) -> Evaluation:
    """Score a saved model, with its training proteins and their homologues set apart."""
    model = ModelFolder(name).model
    cohort = gather(config, runtime, screens=bool(model.screens))
    rows = cohort.table[cohort.table["weight"] > 0]
    hashes, ids = (
        set(str(model.record.get(f"training_{key}", "")).split())
        for key in ("hashes", "accessions")
    )
    seen = rows["sequence"].map(sequence_hash).isin(hashes)
    # An entry's sequence may have been revised, but ids such as "1" name nothing across files.
    seen |= rows["id"].map(accession).isin(set(filter(is_uniprot, ids)))
    training = [*rows["sequence"][seen], *find_training(model.record, trained_on)]
    about = {"model": name}
    missing = hashes.difference(map(sequence_hash, training))
    if missing or not (hashes or trained_on):
        about["protocol"] = UNAUDITED
        cohort.notes.append(
            f"{len(missing) or 'All'} of the model's training sequences are not at hand, so their "
            "homologues count as new. For strict figures, give them with --trained-on."
        )
        runtime.tell(cohort.notes[-1])
    table = rows.join(predictions_of(model, rows, runtime))
    return _audited(table, training, config, cohort, runtime, about)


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
        about = {"tool": path.name, "protocol": UNAUDITED}
        return summarise(table, config, cohort, about, audit=False)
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
