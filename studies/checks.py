"""Measurements that are not cross-validations. Each reads `CRISTAE_DATA`.

python studies/checks.py int8|faithfulness|trap|folds
python studies/checks.py plastids RESULTS/predictions.tsv
"""

import os
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from cristae import Predictor, Protein
from cristae.explain.explanation import explain
from cristae.models.batch import Batch
from cristae.models.folder import ModelFolder
from cristae.models.runtime import Runtime
from cristae.training import homology
from cristae.training.config import Config
from cristae.training.datasets import COMPARTMENTS, load_dataset, lowest_hashes
from cristae.training.presequences import load_presequences, truncated
from cristae.training.protocols import gather, partitions

DATA = Path(os.environ["CRISTAE_DATA"])


def unplaced(count: int) -> list[str]:
    """Mitochondrial proteins with no compartment label, which no compartment head has seen."""
    table = load_dataset(
        ["swissprot", "SM424-18", "SubMitoPred", "M983", "M317", "M495", "M4-585"]
    ).table
    sequences = table["sequence"][table["label"] == "mitochondrial"]
    return list(sequences.iloc[lowest_hashes(sequences, count)])


def int8(name: str = "default", count: str = "150") -> None:
    """How many compartment calls change between int8 and fp32 embeddings."""
    stage, sequences, runtime = (
        ModelFolder(name).model.compartments,
        unplaced(int(count)),
        Runtime(),
    )
    exact = {
        view: replace(view, encoding=replace(view.encoding, precision="fp32"))
        for view in stage.views
    }
    embedded = runtime.embedder.embed(sequences, exact.values())
    swapped = [{view: embedding[twin] for view, twin in exact.items()} for embedding in embedded]
    fine = stage.probabilities(Batch(sequences, runtime, embeddings=swapped))
    rough = stage.probabilities(Batch(sequences, runtime, stage.views))
    changed = (fine.argmax(axis=1) != rough.argmax(axis=1)).sum()
    print(
        f"{changed} of {len(sequences)} calls change; "
        f"mean largest shift {np.abs(fine - rough).max(axis=1).mean():.4f}"
    )


def faithfulness(name: str = "default", count: str = "40") -> None:
    """Mask the top tenth of the windows with X and embed again; likewise a random tenth."""
    predictor = Predictor(name, assume_mito=True, cache=False)
    proteins = [Protein("", sequence) for sequence in unplaced(int(count))]
    list(predictor.stream(proteins[:1]))
    start = time.perf_counter()
    list(predictor.stream(proteins))
    middle = time.perf_counter()
    explained = explain(predictor.job, proteins)
    print(f"explaining costs {(time.perf_counter() - middle) / (middle - start):.1f}× predicting")
    rng, drops = np.random.default_rng(0), {}
    for order, rank in (
        ("top", lambda e: np.argsort(e)[::-1]),
        ("random", lambda e: rng.permutation(len(e))),
    ):
        masked = []
        for found in explained:
            letters, windows = np.array(list(found.sequence)), found.attribution.windows
            for index in rank(found.attribution.effects)[: max(1, round(len(windows) / 10))]:
                letters[windows[index]] = "X"
            masked.append(Protein("", "".join(letters)))
        calls = [found.prediction for found in explained]
        after = predictor.stream(masked)
        drops[order] = np.array(
            [
                a.probabilities[a.prediction] - b.probabilities[a.prediction]
                for a, b in zip(calls, after, strict=True)
            ]
        )
        print(
            f"{order}: the call loses {drops[order].mean():.3f} "
            f"± {drops[order].std() / len(calls) ** 0.5:.3f} (SE)"
        )
    print(
        f"top loses more than random in {(drops['top'] > drops['random']).sum()} of {len(proteins)}"
    )


def trap(name: str = "default") -> None:
    """How many proteins, most of them trained on, stay mitochondrial with no presequence."""
    table = load_presequences(Runtime()).query("site > 0")
    cut = [
        Protein("", truncated(*pair)) for pair in zip(table["sequence"], table["site"], strict=True)
    ]
    called = [p.p_mitochondrial >= 0.5 for p in Predictor(name).stream(cut)]
    print(f"{sum(called)} of {len(called)} are still called mitochondrial")


def folds() -> None:
    """By MMseqs2, how many SM424-18 proteins have a 35% homologue in another strict fold."""
    config = Config(data=["SM424-18"])
    cohort = gather(config, Runtime(), screens=False)
    fold = pd.concat(
        [held.assign(fold=n) for n, (_, held) in enumerate(partitions(cohort, config))]
    )["fold"]
    sequences = list(cohort.table["sequence"])
    hits = pd.DataFrame(
        homology._mmseqs(sequences, sequences, Runtime()), columns=["a", "b", "identity", "score"]
    )
    across = hits[
        (hits["identity"] >= 0.35) & (fold[hits["a"]].to_numpy() != fold[hits["b"]].to_numpy())
    ]
    print(f"{len({*across['a'], *across['b']})} of {len(sequences)} proteins")


def plastids(path: str) -> None:
    """False positives among plastid proteins and the other negatives, from a strict evaluation."""
    places = pd.read_table(
        DATA / "swissprot" / "experimental_locations.tsv.gz", index_col="accession"
    )
    table = pd.read_table(path).query("truth == 'not_mitochondrial'")
    plastid = places["locations"].reindex(table["id"]).str.contains("Plastid").to_numpy()
    print(
        table["prediction"]
        .isin(COMPARTMENTS)
        .groupby(plastid)
        .agg(["sum", "size", "mean"])
        .rename_axis("plastid")
    )


if __name__ == "__main__":
    checks = {check.__name__: check for check in (int8, faithfulness, trap, folds, plastids)}
    checks[sys.argv[1]](*sys.argv[2:])
