"""The server's jobs, which run in the background so that it keeps answering."""

import secrets
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from copy import copy
from dataclasses import dataclass, field, replace
from threading import Lock

from cristae.errors import CristaeError
from cristae.explain.explanation import DETAILS, survey
from cristae.predictor import Predictor
from cristae.protein import Prediction, Protein
from cristae.web.report import render_report

MOST_UNFINISHED, _MOST_KEPT = 6, 20


class Busy(CristaeError):
    pass


@dataclass
class Submission:
    """`result` gives the predictions and the report."""

    result: Future[tuple[list[Prediction], str]] = field(default_factory=Future)
    progress: tuple[str, int, int] = ("Waiting", 0, 1)
    cancelled: bool = False

    def advance(self, task: str, done: int, total: int) -> None:
        if self.cancelled:
            raise CristaeError("Cancelled.")
        self.progress = (task, done, total)


class Jobs:
    """Two run at once, so that one pasted protein does not wait for a proteome."""

    def __init__(self, model: str, threads: int | None, device: str) -> None:
        screening = Predictor(model, threads=threads, device=device)
        assuming = copy(screening)  # with the same runtime, so that backbones are loaded once
        assuming.job = replace(screening.job, assume_mito=True)
        self._predictors = {False: screening, True: assuming}
        self.model = model
        self.by_id: dict[str, Submission] = {}
        self._pool, self._lock = ThreadPoolExecutor(2), Lock()

    def submit(
        self,
        proteins: Sequence[Protein],
        assume_mito: bool,
        constructs: dict[int, list[Protein]] | None,
    ) -> str:
        """With `constructs` None, only predictions are made, and no report."""
        job = Submission()

        def run() -> tuple[list[Prediction], str]:
            job.advance("Predicting", 0, len(proteins))
            predictions, explained = survey(
                self._predictors[assume_mito],
                proteins,
                details=0 if constructs is None else DETAILS,
                constructs=constructs,
                progress=job.advance,
            )
            return predictions, "" if constructs is None else render_report(
                predictions, explained, self.model
            )

        with self._lock:
            finished = [id for id, other in self.by_id.items() if other.result.done()]
            if len(self.by_id) - len(finished) >= MOST_UNFINISHED:
                raise Busy(
                    f"{MOST_UNFINISHED} jobs are under way. Try again when one has finished."
                )
            for id in finished[:-_MOST_KEPT]:
                del self.by_id[id]
            job.result = self._pool.submit(run)
            self.by_id[id := secrets.token_urlsafe(12)] = job
        return id

    def close(self) -> None:
        for job in list(self.by_id.values()):
            job.cancelled = True
        self._pool.shutdown(cancel_futures=True)
