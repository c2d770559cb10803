"""Chunks of a prediction run on the workers of a Dask cluster."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Self

from distributed import Client, KilledWorker

from cristae.errors import CristaeError
from cristae.models.model import Verdict

if TYPE_CHECKING:
    from cristae.predictor import Job

_loaded: dict[tuple, "Job"] = {}  # on a worker: the job whose model it holds
_loading = Lock()


def _judge(job: "Job", key: str, sequences: list[str]) -> list[Verdict]:
    with _loading:
        if (job, key) not in _loaded:
            if job.key != key:
                raise CristaeError(
                    f"A worker has another version of cristae, or of the model {job.model_name}. "
                    "Install the same ones everywhere."
                )
            _loaded.clear()
            _loaded[job, key] = job
            _ = job.runtime.embedder  # made once, before the worker's threads race to it
        job = _loaded[job, key]
    return job.judge(sequences)


class Cluster:
    """Each task takes one of a worker's threads. Dask runs a dead worker's tasks again."""

    def __init__(self, address: str, job: "Job") -> None:
        try:
            self._client = Client(address, timeout=15, set_as_default=False)
        except (OSError, ValueError) as error:
            raise CristaeError(f"No Dask scheduler answers at {address}: {error}.") from None
        self.cores = job.runtime.threads or 1
        name = job.model_name if job.folder.bundled else Path(job.model_name).resolve()
        self._job = replace(job, model_name=name, runtime=replace(job.runtime, threads=self.cores))
        self._key = job.key

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._client.close()

    def ahead(self) -> int:
        """How many chunks to have under way. Asked often, as workers come and go."""
        return 3 * max(1, sum(self._client.nthreads().values()))

    def submit(self, sequences: list[str]) -> Callable[[], list[Verdict]]:
        future = self._client.submit(_judge, self._job, self._key, sequences, pure=False)

        def result() -> list[Verdict]:
            try:
                return future.result()
            except (KilledWorker, CancelledError) as error:
                raise CristaeError(
                    f"The cluster lost part of the run ({type(error).__name__}). Check the "
                    "scheduler and the workers' memory; the same command carries on from here."
                ) from None

        return result
