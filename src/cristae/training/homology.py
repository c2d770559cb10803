"""Homologues, and the families that they link.

A homologue is an alignment with E ≤ 0.001 that covers at least half of either sequence.
"""

import hashlib
import io
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyopal
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cristae.errors import CristaeError
from cristae.models.runtime import Runtime
from cristae.store import remembered

MAX_E_VALUE = 1e-3
MIN_COVERAGE = 0.5
FAMILY_IDENTITY = 0.3

# Smith-Waterman costs a cell for each pair of residues. Past this many, MMseqs2 takes over.
_MAX_CELLS = 2e12
_LAMBDA, _K = 0.267, 0.041  # Karlin-Altschul constants of BLOSUM62 with gap costs 11 and 1
_COLUMNS = ["query", "target", "identity", "score"]
_TO_BLOSUM_LETTERS = str.maketrans("UOJ", "CKX")


def homologues(queries: Sequence[str], targets: Sequence[str], runtime: Runtime) -> pd.DataFrame:
    """A row for each homologous pair: `query` and `target` indices, `identity` and `score`.

    Identical sequences always pair, however short.
    """
    # Sorted, so that a set gives the same hits, and the same cache entry, in any order.
    left, right = sorted(set(queries)), sorted(set(targets))
    key = "homologues " + hashlib.sha256(f"{left} {right}".encode()).hexdigest()

    def search() -> bytes:
        small = sum(map(len, left)) * sum(map(len, right)) <= _MAX_CELLS
        rows = (
            (_smith_waterman if small else _mmseqs)(left, right, runtime) if left and right else []
        )
        np.save(buffer := io.BytesIO(), np.array(rows, np.float32).reshape(-1, len(_COLUMNS)))
        return buffer.getvalue()

    found = np.load(io.BytesIO(remembered(key, search, cache=runtime.cache)))
    position = {sequence: index for index, sequence in enumerate(right)}
    same = [(i, position[s], 1.0, np.inf) for i, s in enumerate(left) if s in position]
    hits = pd.DataFrame(np.vstack([np.reshape(same, (-1, 4)), found]), columns=_COLUMNS)
    hits = hits.astype({"query": int, "target": int}).drop_duplicates(["query", "target"])
    hits["identity"] = hits["identity"].astype(float).round(3)  # as MMseqs2 gives it
    for column, given, distinct in (("query", queries, left), ("target", targets, right)):
        given_rows = pd.DataFrame({column: pd.Index(distinct).get_indexer(list(given))})
        hits = hits.merge(given_rows.reset_index(), on=column)
        hits[column] = hits.pop("index")
    return hits


def link_families(hits: pd.DataFrame, count: int) -> np.ndarray:
    """A family number for each of `count` proteins, from their hits against each other."""
    links = hits[hits["identity"] >= FAMILY_IDENTITY]
    graph = coo_array((np.ones(len(links)), (links["query"], links["target"])), (count, count))
    return connected_components(graph, directed=False)[1]


def families(sequences: Sequence[str], runtime: Runtime | None = None) -> np.ndarray:
    """A family number for each sequence, for scikit-learn's `groups`."""
    return link_families(homologues(sequences, sequences, runtime or Runtime()), len(sequences))


def _smith_waterman(queries: list[str], targets: list[str], runtime: Runtime) -> list[tuple]:
    aligner = pyopal.Aligner("BLOSUM62", gap_open=12, gap_extend=1)  # opening includes one residue
    symmetric = queries == targets
    targets = [target.translate(_TO_BLOSUM_LETTERS) for target in targets]
    database = pyopal.Database(targets, aligner.alphabet)
    residues = sum(map(len, targets))

    def search(row: int) -> list[tuple]:
        query = queries[row].translate(_TO_BLOSUM_LETTERS)
        start = row + 1 if symmetric else 0
        if start == len(targets):
            return []
        least = np.log(_K * len(query) * residues / MAX_E_VALUE) / _LAMBDA
        scored = aligner.align(query, database, start=start)
        significant = [hit.target_index for hit in scored if hit.score >= least]
        if not significant:
            return []
        aligned = aligner.align(query, database.extract(significant), mode="full")
        return [
            (row, target, hit.alignment.count("M") / len(hit.alignment), hit.score)
            for target, hit in zip(significant, aligned, strict=True)
            if max(hit.coverage("query"), hit.coverage("target")) >= MIN_COVERAGE
        ]

    rows = []
    with ThreadPoolExecutor(runtime.cores) as pool:
        for done, found in enumerate(pool.map(search, range(len(queries))), start=1):
            rows += found
            runtime.report("Finding homologues", done, len(queries))
    return rows + [(target, query, *rest) for query, target, *rest in rows if symmetric]


def _mmseqs(queries: list[str], targets: list[str], runtime: Runtime) -> list[tuple]:
    if not shutil.which("mmseqs"):
        raise CristaeError(
            f"Finding homologues among {len(queries):,} and {len(targets):,} proteins needs "
            "MMseqs2. Install it (apt install mmseqs2, or conda), or use fewer proteins."
        )
    runtime.report("Finding homologues", 0, 1)
    with tempfile.TemporaryDirectory() as folder:
        for name, sequences in (("queries", queries), ("targets", targets)):
            records = (f">{index}\n{sequence}\n" for index, sequence in enumerate(sequences))
            Path(folder, name).write_text("".join(records))
        command = (
            f"mmseqs easy-search queries targets hits work -s 7.5 -e {MAX_E_VALUE} -a --dbtype 1 "
            f"--threads {runtime.cores} --format-output query,target,fident,bits,qcov,tcov"
        )
        result = subprocess.run(command.split(), cwd=folder, capture_output=True, text=True)
        if result.returncode:
            raise CristaeError(f"MMseqs2 failed: {(result.stderr or result.stdout)[-300:]}")
        hits = pd.read_table(Path(folder, "hits"), names=[*_COLUMNS, "qcov", "tcov"])
    runtime.report("Finding homologues", 1, 1)
    covered = hits[hits[["qcov", "tcov"]].max(axis=1) >= MIN_COVERAGE]
    return list(covered[_COLUMNS].itertuples(index=False, name=None))
