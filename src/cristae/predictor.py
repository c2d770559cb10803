"""Predictions for a stream of proteins: in order, in bounded memory, here or on a cluster."""

import json
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from cristae import __version__
from cristae.hardware import choose_device
from cristae.io.sequences import clean_protein, parse_proteins, read_proteins
from cristae.models.batch import Batch
from cristae.models.folder import ModelFolder
from cristae.models.model import Model, Verdict
from cristae.models.runtime import Runtime
from cristae.protein import COLUMNS, SKIPPED, Compartment, Prediction, Protein
from cristae.store import Store

if TYPE_CHECKING:
    import pandas

LENDS_SCREEN = "fast"
# For each core. A chunk is what is held in memory, and what a kill can lose.
_CHUNK_PROTEINS, _CHUNK_RESIDUES = 48, 30_000


@dataclass(frozen=True)
class Job:
    """All that decides a verdict. It is sent as it stands to a cluster's workers."""

    model_name: str | Path
    assume_mito: bool
    runtime: Runtime

    @cached_property
    def folder(self) -> ModelFolder:
        return ModelFolder(self.model_name)

    @cached_property
    def borrows_screen(self) -> bool:
        return not (self.assume_mito or self.folder.model.screens)

    @cached_property
    def model(self) -> Model:
        model = self.folder.model
        if self.borrows_screen:  # or it would put a histone into a compartment
            lender = ModelFolder(LENDS_SCREEN).model
            return replace(
                lender, classes=model.classes, compartments=model.compartments, floors=model.floors
            )
        return replace(model, screens=()) if self.assume_mito else model

    @cached_property
    def key(self) -> str:
        lender = ModelFolder(LENDS_SCREEN).checksum if self.borrows_screen else ""
        return f"{__version__} {self.folder.checksum} {lender} {self.assume_mito}"

    def describe(self) -> dict[str, Any]:
        """For the record of a run."""
        encodings = dict.fromkeys(
            (view.encoding.backbone, view.encoding.precision) for view in self.model.views
        )
        return {
            "model": str(self.model_name),
            "model_sha256": self.folder.checksum,
            "assume_mito": self.assume_mito,
            "screen_from": LENDS_SCREEN if self.borrows_screen else None,
            "device": choose_device(self.runtime.device),
            "backbones": [
                {"source": b.source, "revision": b.revision, "precision": p} for b, p in encodings
            ],
        }

    def judge(self, sequences: list[str]) -> list[Verdict]:
        try:
            with threadpool_limits(1):  # heads are small, and idle BLAS threads spin
                return self.model.judge(Batch(sequences, self.runtime, self.model.views))
        except (ValueError, IndexError, KeyError) as error:
            if self.folder.bundled:
                raise
            raise self.folder.damaged(f"its parts do not fit together ({error})") from error


class Predictor:
    """A loaded model, for many calls or for inputs too large to hold.

    `model` is a bundled model's name or a model folder. With `cache`, results are stored as they
    come, so a rerun carries on from where it stopped. `scheduler` is a Dask scheduler's address.
    `progress` is called with a task's name, how many are done, and of how many.
    """

    def __init__(
        self,
        model: str | Path = "default",
        *,
        assume_mito: bool = False,
        threads: int | None = None,
        device: str = "auto",
        cache: bool = True,
        scheduler: str | None = None,
        pssm_database: Path | None = None,
        pssm_folder: Path | None = None,
        progress: Callable[[str, int, int], None] | None = None,
    ) -> None:
        # Results are stored, and not embeddings: they are a thousand times smaller.
        runtime = Runtime(threads, device, False, pssm_database, pssm_folder, progress)
        self.job = Job(model, assume_mito, runtime)
        self.job.model.check_profiles(runtime.profiles)
        self._scheduler = scheduler
        # A database or a folder of PSSMs can change under the same name.
        self._store = Store("results") if cache and runtime.profiles.source != "psiblast" else None

    def stream(self, proteins: Iterable[Protein]) -> Iterator[Prediction]:
        """One prediction for each protein, in order."""
        with ExitStack() as stack:
            if self._scheduler:
                from cristae.cluster import Cluster

                workers: Any = stack.enter_context(Cluster(self._scheduler, self.job))
            else:
                workers = _Here(self.job)
            pending: deque[tuple] = deque()
            for chunk in _chunks(proteins, workers.cores):
                known = self._recall(chunk)
                missing = [sequence for sequence, verdict in known.items() if verdict is None]
                pending.append(
                    (chunk, known, missing, workers.submit(missing) if missing else list)
                )
                while len(pending) > workers.ahead():
                    yield from self._finish(*pending.popleft())
            while pending:
                yield from self._finish(*pending.popleft())

    def _key(self, sequence: str) -> str:
        device = (
            f"cluster {self.job.runtime.device}"
            if self._scheduler
            else self.job.runtime.embedder.device
        )
        return f"{self.job.key} {device} {sequence}"

    def _recall(self, chunk: list[Protein]) -> dict[str, Verdict | None]:
        known: dict[str, Verdict | None] = dict.fromkeys(p.sequence for p in chunk if not p.skipped)
        for sequence in known:
            if self._store and (stored := self._store.get(self._key(sequence))):
                known[sequence] = _revive(Verdict(*json.loads(stored)))
        return known

    def _finish(
        self,
        chunk: list[Protein],
        known: dict[str, Any],
        missing: list[str],
        result: Callable[[], list[Verdict]],
    ) -> Iterator[Prediction]:
        known.update(zip(missing, result(), strict=True))
        if self._store and missing:
            self._store.put({self._key(s): json.dumps(known[s]).encode() for s in missing})
        return (as_prediction(protein, known.get(protein.sequence)) for protein in chunk)


@dataclass
class _Here:
    """This machine, in the place of a `Cluster`."""

    job: Job

    @property
    def cores(self) -> int:
        return self.job.runtime.cores

    def ahead(self) -> int:
        return 0

    def submit(self, sequences: list[str]) -> Callable[[], list[Verdict]]:
        return lambda: self.job.judge(sequences)


def as_prediction(protein: Protein, verdict: Verdict | None) -> Prediction:
    if protein.skipped or verdict is None:
        return Prediction(protein, SKIPPED, notes=(protein.skipped, *protein.notes))
    return Prediction(protein, *verdict._replace(notes=protein.notes + verdict.notes))


def _revive(plain: Verdict) -> Verdict:
    return plain._replace(
        probabilities={Compartment(place): p for place, p in plain.probabilities.items()},
        plausible=tuple(map(Compartment, plain.plausible)),
        notes=tuple(plain.notes),
    )


def _chunks(proteins: Iterable[Protein], cores: int) -> Iterator[list[Protein]]:
    chunk: list[Protein] = []
    residues = 0
    for protein in proteins:
        chunk.append(protein)
        residues += len(protein.sequence)
        if len(chunk) >= _CHUNK_PROTEINS * cores or residues >= _CHUNK_RESIDUES * cores:
            yield chunk
            chunk, residues = [], 0
    if chunk:
        yield chunk


class Predictions(list[Prediction]):
    """A list of predictions, in input order."""

    def to_dataframe(self) -> "pandas.DataFrame":
        """The columns of `cristae predict`. Needs pandas."""
        import pandas

        numbers = {column: float for column in COLUMNS if column.startswith("p_")}
        table = pandas.DataFrame([prediction.row() for prediction in self], columns=COLUMNS)
        return table.astype(numbers | {"cleavage_site": "Int64"})


Source = str | Path | Mapping[str, str] | Iterable[Any]


def as_proteins(source: Source) -> Iterator[Protein]:
    """From paths, FASTA text, sequences (alone, in a mapping or a data frame), or SeqRecords."""
    if hasattr(source, "columns"):  # iterating a data frame would give its column names
        yield from parse_proteins(source.to_csv(index=False), "the data frame")  # type: ignore[union-attr]
        return
    if isinstance(source, Mapping):
        yield from (
            clean_protein(str(id), str(getattr(text, "seq", text))) for id, text in source.items()
        )
        return
    single = isinstance(source, str | Path | Protein) or hasattr(source, "seq")
    items: Any = [source] if single else source
    for number, item in enumerate(items, start=1):
        if isinstance(item, Protein):
            yield item
        elif hasattr(item, "seq"):
            yield clean_protein(item.id, str(item.seq))
        elif isinstance(item, str) and item.lstrip().startswith(">"):
            yield from parse_proteins(item)
        elif isinstance(item, Path) or _names_a_file(str(item)):
            yield from read_proteins([item])
        else:
            yield clean_protein(f"sequence_{number}", str(item))


def _names_a_file(text: str) -> bool:
    """A missing file should be reported as that, not skipped as an odd sequence."""
    return os.path.isfile(text) or bool(re.search(r"[/\\]|\.[a-z][a-z0-9]{1,4}$", text))  # noqa: PTH113


def predict(source: Source, model: str | Path = "default", **options: Any) -> Predictions:
    """Predict the proteins of files or sequences. `options` are those of `Predictor`."""
    proteins = list(as_proteins(source))
    return Predictions(Predictor(model, **options).stream(proteins))
