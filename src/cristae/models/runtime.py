"""What a run may use: cores, a device, the cache, and a source of profiles."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from cristae.esm.embedder import Embedder, Progress
from cristae.hardware import allowed_cpus, choose_device
from cristae.models.profiles import Profiles


@dataclass(frozen=True)
class Runtime:
    """Settings that change how fast an answer comes and where PSSMs are found, not the model."""

    threads: int | None = None
    device: str = "cpu"
    cache: bool = True
    pssm_database: Path | None = None
    pssm_folder: Path | None = None
    progress: Progress | None = field(default=None, compare=False, repr=False)
    notify: Callable[[str], None] | None = field(default=None, compare=False, repr=False)

    @property
    def cores(self) -> int:
        return self.threads or allowed_cpus()

    @cached_property
    def embedder(self) -> Embedder:
        return Embedder(threads=self.cores, device=choose_device(self.device), cache=self.cache)

    @cached_property
    def profiles(self) -> Profiles:
        return Profiles(self.pssm_database, self.pssm_folder, self.cores)

    def report(self, task: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(task, done, total)

    def tell(self, note: str) -> None:
        if self.notify:
            self.notify(note)

    def __sklearn_clone__(self) -> Self:
        """Shared by an estimator's clones, so that each fold does not load the backbone again."""
        return self

    def __getstate__(self) -> dict[str, object]:
        """Another process loads its own backbones, and has no terminal to show progress on."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__} | {
            "progress": None,
            "notify": None,
        }
