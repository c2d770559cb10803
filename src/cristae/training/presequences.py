"""Train and evaluate the presequence detector and its cleavage site, on MitoFates' data."""

import hashlib
import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from cristae import __version__
from cristae.errors import CristaeError
from cristae.esm.views import View
from cristae.io.sequences import read_proteins
from cristae.models.batch import Batch
from cristae.models.features import Pooled
from cristae.models.model import Stage, softmax
from cristae.models.presequence import LONGEST, SHORTEST, SiteHead, site_features
from cristae.models.runtime import Runtime
from cristae.protein import TAGS
from cristae.store import remembered
from cristae.training import learners
from cristae.training.calibration import stack
from cristae.training.folds import family_folds, splits, with_shares
from cristae.training.homology import families
from cristae.training.scores import Scores, binary_scores

_FILES = {  # those with sites first, as a protein's first record is the one kept
    "Cleavage_SACCHAROMYCES.fasta": True,
    "Cleavage_ARABIDOPSIS_ORYZA.fasta": True,
    "Presequence_TrainigPositiveData.fasta": True,
    "Presequence_TrainigNegativeData.fasta.gz": False,
}
_POOLS = ("mean", "first_20", "first_40", "first_80")


def load_presequences(runtime: Runtime) -> pd.DataFrame:
    """Columns: sequence, positive, site (residues that MPP removes; 0 if unknown), family."""
    folder = Path(os.environ.get("CRISTAE_DATA", "")).expanduser() / "presequences"
    rows = []
    for name, positive in _FILES.items():
        if not (folder / name).is_file():
            raise CristaeError(
                f"Set CRISTAE_DATA to a folder that holds MitoFates' presequences/{name}."
            )
        for protein in read_proteins([folder / name]):
            # "MPP,Icp55 0-16,17-17": zero-based and inclusive, so MPP removes 17 residues.
            words = protein.description.split()
            site = (
                int(words[1].split(",")[0].split("-")[1]) + 1 if name.startswith("Cleavage") else 0
            )
            if not protein.skipped:
                rows.append((protein.sequence, positive, site))
    table = pd.DataFrame(rows, columns=["sequence", "positive", "site"])
    table = table.drop_duplicates("sequence", ignore_index=True)
    return table.assign(family=families(list(table["sequence"]), runtime))


def truncated(sequence: str, site: int) -> str:
    return "M" + sequence[site:]


def _fit_sites(batch: Batch, views: tuple[View, ...], table: pd.DataFrame) -> SiteHead:
    """A softmax over each protein's bonds, with the penalties that inner folds prefer."""
    layers = [batch.view(view) for view in views]
    parts = [site_features(s, states) for s, *states in zip(batch.sequences, *layers, strict=True)]
    rules = parts[0][0].shape[1]
    x = np.zeros((len(parts), LONGEST - SHORTEST + 1, rules + parts[0][1].shape[1]), np.float32)
    absent = np.full(x.shape[:2], -np.inf, np.float32)
    for row, part in enumerate(parts):
        x[row, : len(part[0])], absent[row, : len(part[0])] = np.hstack(part), 0
    spread = np.r_[np.ones(rules), np.vstack([part[1] for part in parts]).std(axis=0) + 1e-6]
    y = table["site"].to_numpy() - SHORTEST

    def fit(rows: np.ndarray, trust: float) -> np.ndarray:
        prior = np.r_[np.full(rules, 0.5), np.full(len(spread) - rules, trust)] / spread
        flat = x[rows].reshape(-1, len(prior))

        def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
            p = softmax(
                (flat @ (values * prior).astype(np.float32)).reshape(len(rows), -1) + absent[rows]
            )
            misfit = -np.log(p[np.arange(len(rows)), y[rows]] + 1e-12).sum()
            p[np.arange(len(rows)), y[rows]] -= 1
            return misfit + values @ values / 2, p.ravel() @ flat * prior + values

        found = minimize(
            loss, np.zeros(len(prior)), jac=True, method="L-BFGS-B", options={"maxiter": 40}
        )
        return found.x * prior

    def likelihood(trust: float) -> float:
        return sum(
            np.log(
                softmax(x[held] @ fit(train, trust) + absent[held])[np.arange(len(held)), y[held]]
            ).sum()
            for train, held in splits(
                family_folds(np.zeros(len(y)), table["family"].to_numpy(), 3, 0)
            )
        )

    weight = fit(np.arange(len(y)), max((0.01, 0.02, 0.04), key=likelihood))
    return SiteHead(views, {"weight": weight.astype(np.float32)})


def fit_presequences(
    table: pd.DataFrame, views: tuple[View, ...], runtime: Runtime
) -> tuple[Stage, SiteHead]:
    """The detector on `views`, and the site head on the same pass's residues."""
    residues = tuple(replace(view, rows="residues") for view in views[-2:])
    known = table[table["site"].between(SHORTEST, LONGEST)]
    cleavage = _fit_sites(Batch(list(known["sequence"]), runtime, residues), residues, known)

    # A language model knows a matrix enzyme by its family. To make the detector look at the signal
    # itself, each positive is also a negative, with its presequence cut off, or buried by a tag.
    positives = table[table["positive"]]
    guessed = cleavage.sites(Batch(list(positives["sequence"]), runtime, residues))
    sites = np.where(positives["site"] > 0, positives["site"], guessed)
    tags = list(TAGS.values())
    cut = [truncated(*pair) for pair in zip(positives["sequence"], sites, strict=True)]
    tagged = ["M" + tags[len(s) % len(tags)] + s[1:] for s in positives["sequence"]]
    decoys = [positives.assign(sequence=made, positive=False) for made in (cut, tagged)]
    rows = pd.concat([table, *decoys])
    y, groups = rows["positive"].to_numpy(int), rows["family"].to_numpy()
    task = learners.Task(
        Batch(list(rows["sequence"]), runtime, views),
        y,
        with_shares(np.ones(len(y)), y, np.array([0.7, 0.3])),
        family_folds(y, groups, 3, 0),
    )
    member = learners.perceptron(task, Pooled(views, _POOLS, signals=True), hidden=64)
    return stack([member], y, np.ones(len(y)))[0], cleavage


def evaluate_presequences(table: pd.DataFrame, views: tuple[View, ...], runtime: Runtime) -> Scores:
    """Strict five-fold figures, stored, as cascades that share a screen's views share them too."""
    rows = hashlib.sha256(table.to_csv().encode()).hexdigest()
    stored = remembered(
        f"presequences {__version__} {views} {rows}",
        lambda: json.dumps(_cross_validate(table, views, runtime)).encode(),
        cache=runtime.cache,
    )
    return json.loads(stored)


def _cross_validate(table: pd.DataFrame, views: tuple[View, ...], runtime: Runtime) -> Scores:
    """With the share of cut or tagged proteins that still show a presequence."""
    strata = table["positive"].to_numpy(int) + (table["site"] > 0).to_numpy()
    called = np.zeros(len(table), bool)
    errors, after = [], []
    for train, held in splits(family_folds(strata, table["family"].to_numpy(), 5, 0)):
        stage, cleavage = fit_presequences(table.iloc[train], views, runtime)

        def shows(sequences: list[str], stage: Stage = stage) -> np.ndarray:
            return stage.probabilities(Batch(sequences, runtime, views))[:, 1] >= 0.5

        called[held] = shows(list(table["sequence"].iloc[held]))
        known = table.iloc[held].query("site > 0")
        whole = list(known["sequence"])
        errors += list(
            np.abs(cleavage.sites(Batch(whole, runtime, cleavage.views)) - known["site"])
        )
        cut = [truncated(*pair) for pair in zip(whole, known["site"], strict=True)]
        tagged = ["M" + TAGS["GFP"] + sequence[1:] for sequence in whole]
        after += list(zip(shows(whole), shows(cut), shows(tagged), strict=True))
    return binary_scores(table["positive"], called, table["family"]) | {
        "sites": len(errors),
        "site_exact": float(np.mean(np.equal(errors, 0))),
        "site_within_2": float(np.mean(np.less_equal(errors, 2))),
        **dict(
            zip(
                ("shown_intact", "shown_when_cut", "shown_behind_gfp"),
                np.mean(after, axis=0).tolist(),
                strict=True,
            )
        ),
    }
