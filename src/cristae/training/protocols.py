"""Who is trained on and who is scored: the `strict` and `published` protocols."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from cristae import __version__
from cristae.errors import CristaeError, TooFewProteins
from cristae.models.batch import Batch
from cristae.models.model import Model
from cristae.models.runtime import Runtime
from cristae.protein import NOT_MITOCHONDRIAL, Prediction, Protein
from cristae.storage import atomic
from cristae.training import published
from cristae.training.config import Config
from cristae.training.datasets import COMPARTMENTS, load_dataset, lowest_hashes
from cristae.training.estimator import SequenceClassifier
from cristae.training.folds import family_folds
from cristae.training.homology import homologues, link_families


@dataclass
class Cohort:
    """The proteins of a run, in families. `table` has id, sequence, label, family and weight.

    `scored` and `trainable` mark its rows. A protein that is both may stand twice: once with the
    label that its benchmark gives it, and once with the label that all the sources settle on.
    """

    table: pd.DataFrame
    hits: pd.DataFrame
    notes: list[str] = field(default_factory=list)

    def nearest(self, rows: pd.DataFrame, training: pd.DataFrame) -> pd.Series:
        """Each row's identity to its nearest homologue in `training`, or 0."""
        hits = self.hits[self.hits["target"].isin(training.index)]
        return hits.groupby("query")["identity"].max().reindex(rows.index, fill_value=0.0)


def gather(config: Config, runtime: Runtime, *, screens: bool) -> Cohort:
    """Read a run's data and find its families. Without `screens`, only compartments count."""
    if not config.data:
        raise CristaeError(
            "No data. Name a labelled file or a benchmark, or put `data` in the config."
        )
    pool, notes = load_dataset(config.data + config.also_train)
    scored = pool
    if config.test or config.also_train:
        scored, more = load_dataset(config.test or config.data)
        notes = list(dict.fromkeys(notes + more))
    if config.only:
        if absent := set(config.only) - set(scored["id"]):
            raise CristaeError(f"`only` names {', '.join(sorted(absent))}, which the data lacks.")
        scored = scored[scored["id"].isin(config.only)]
    table = pool.assign(scored=scored is pool, trainable=True)
    if scored is not pool:
        table = pd.concat([scored.assign(scored=True, trainable=False), table], ignore_index=True)
    if not (screens and NOT_MITOCHONDRIAL in set(scored["label"])):
        located = table["label"].isin(COMPARTMENTS)
        if count := int((~located & table["scored"]).sum()):
            notes.append(f"Left out, having no single compartment: {count:,} proteins.")
        table = table[located].reset_index(drop=True)
    if not table["scored"].any():
        raise CristaeError("No protein is labelled with a single compartment.")
    for note in notes:
        runtime.tell(note)
    if config.shuffle_labels:
        table["label"] = np.random.default_rng(config.seed).permutation(table["label"].to_numpy())
    hits = homologues(list(table["sequence"]), list(table["sequence"]), runtime)
    table = table.assign(family=link_families(hits, len(table)), weight=1.0)
    if config.negatives:  # score a sample that stands for them all; all are still trained on
        negatives = table.index[table["scored"] & (table["label"] == NOT_MITOCHONDRIAL)]
        sample = negatives[lowest_hashes(table.loc[negatives, "sequence"], config.negatives)]
        table.loc[negatives.difference(sample), "weight"] = 0.0
        table.loc[sample, "weight"] = len(negatives) / max(len(sample), 1)
    return Cohort(table, hits, notes)


def partitions(cohort: Cohort, config: Config) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """The training proteins and the scored proteins of each fold."""
    table = cohort.table
    scored, pool = table[table["scored"]], table[table["trainable"]]
    strict = config.protocol == "strict"
    if config.test:
        related = pool["family"].isin(scored["family"])
        if not config.only:  # `data` stays whole, and its homologues in the test set are told apart
            related &= ~pool["sequence"].isin(load_dataset(config.data).table["sequence"])
        yield pool[~related], scored
        return
    labels, families = scored["label"].to_numpy(str), scored["family"].to_numpy()
    if config.folds == "leave-one-out":
        folds = np.unique(families, return_inverse=True)[1] if strict else np.arange(len(scored))
    else:
        counts = scored["label"][scored["label"].isin(COMPARTMENTS)].value_counts()
        if (counts < config.folds).any():
            raise TooFewProteins(
                f"{counts.idxmin()} has {counts.min()} proteins, too few for {config.folds} folds. "
                "Add proteins, use fewer folds, or leave that class out."
            )
        folds = (
            family_folds(labels, families, config.folds, config.seed)
            if strict
            else published.stratified_folds(labels, config.folds, config.seed)
        )
    for fold in np.unique(folds):
        held = scored[folds == fold]
        if strict:
            yield pool[~pool["family"].isin(held["family"])], held
        elif config.also_train:
            yield pool[~pool["sequence"].isin(held["sequence"])], held
        else:
            yield pool.drop(held.index), held


def predictions_of(model: Model, rows: pd.DataFrame, runtime: Runtime) -> pd.DataFrame:
    """The output columns. Proteins of a known compartment are placed even if screened out."""
    batch = Batch(list(rows["sequence"]), runtime, model.views)
    verdicts = model.judge(batch, locate=rows["label"].isin(COMPARTMENTS).to_numpy())
    output = [Prediction(Protein("", ""), *verdict).row() for verdict in verdicts]
    table = pd.DataFrame(output, rows.index).drop(columns=["id", "length", "notes"])
    return table.dropna(axis="columns", how="all")


def cross_validate(
    estimator: SequenceClassifier,
    cohort: Cohort,
    config: Config,
    runtime: Runtime,
    checkpoints: Path | None,
) -> pd.DataFrame:
    """A row for each scored protein. Folds found in `checkpoints` are not trained again."""
    if config.protocol == "published" and not config.test and published.resamples_first(estimator):
        return published.score_resampled_rows(estimator, cohort.table, config, runtime)
    parts = []
    folds = list(partitions(cohort, config))
    for number, (training, held) in enumerate(folds, start=1):
        held = held[held["weight"] > 0]
        path = checkpoints and checkpoints / f"{fingerprint(config, runtime, training, held)}.json"
        if path and path.is_file():
            predicted = pd.DataFrame(json.loads(path.read_text()), held.index)
        else:
            options = published.fit_options(estimator, config, held)
            fitted = clone(estimator).fit(
                training["sequence"], training["label"], training["family"], **options
            )
            predicted = predictions_of(fitted.model_, held, runtime)
            if options.get("scored"):
                lowest = min(fitted.history_, key=lambda epoch: epoch["loss"])
                predicted["gcc_at_lowest_loss"] = lowest["gcc"]
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
                with atomic(path) as draft:
                    draft.write_text(json.dumps(predicted.to_dict("list")))
        parts.append(
            held.assign(fold=number, identity=cohort.nearest(held, training)).join(predicted)
        )
        runtime.report("Folds", number, len(folds))
    return pd.concat(parts).sort_index().rename(columns={"label": "truth"})


def fingerprint(config: Config, runtime: Runtime, *tables: pd.DataFrame, more: Any = None) -> str:
    """Names a run by its settings and its proteins."""
    rows = [table[["sequence", "label", "family"]].to_numpy().tolist() for table in tables]
    settings = config, config.estimator(runtime).get_params() | {"runtime": None}
    profiles = runtime.profiles.database_id, runtime.pssm_folder
    return hashlib.sha256(repr((__version__, settings, profiles, rows, more)).encode()).hexdigest()[
        :20
    ]
