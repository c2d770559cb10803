"""Mito-Mixer's training loop: resumable, and the same again for the same seed."""

import copy
import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from cristae.networks.mixer import Mixer
from cristae.storage import atomic
from cristae.training import metrics

_CHECKPOINT_SECONDS = 20  # so each epoch of a large mixer is saved, and few of a small one's


class Examples(NamedTuple):
    first: Tensor  # [protein, N, D] in half precision
    mean: Tensor
    y: Tensor

    def take(self, rows: Any) -> "Examples":
        return Examples(*(tensor[rows] for tensor in self))


def logits_of(network: Mixer, examples: Examples) -> Tensor:
    network.eval()
    with torch.no_grad():
        parts = zip(examples.first.split(16), examples.mean.split(16), strict=True)
        return torch.cat([network(first.float(), mean) for first, mean in parts]).float()


@dataclass(frozen=True, kw_only=True)
class Loop:
    """`keep` names the epoch whose weights are kept. Stopping follows the loss in any case."""

    learning_rate: float
    weight_decay: float
    label_smoothing: float
    batch_size: int
    epochs: int
    patience: int
    keep: Literal["lowest_loss", "highest_gcc"]
    mixed_precision: bool
    seed: int

    def run(
        self,
        network: Mixer,
        training: Examples,
        validation: Examples | None,
        checkpoint: Path,
        report: Callable[[int], None],
    ) -> list[dict[str, float]]:
        """Train in place, and give each epoch's loss and GCC. The loss is validation's, if any."""
        counts = training.y.bincount(minlength=network.classes).clamp(min=1)
        criterion = nn.CrossEntropyLoss(
            counts.float().mean() / counts, label_smoothing=self.label_smoothing
        )
        optimiser = torch.optim.AdamW(
            network.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True
        )
        history: list[dict[str, float]] = []
        best = None
        try:
            state = torch.load(checkpoint, weights_only=True)
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError):
            pass  # none yet, or damaged: start from the beginning
        else:
            network.load_state_dict(state["network"])
            optimiser.load_state_dict(state["optimiser"])
            history, best = state["history"], state["best"]

        saved = time.monotonic()
        while not self._finished(history):
            # Seeded by epoch, so that a resumed run draws what an unbroken one would.
            torch.manual_seed(self.seed * 1000 + len(history))
            record = {"loss": self._epoch(network, training, criterion, optimiser), "gcc": 0.0}
            if validation is not None:
                logits = logits_of(network, validation)
                classes = list(range(network.classes))
                matrix = metrics.confusion(
                    validation.y.tolist(), logits.argmax(1).tolist(), classes
                )
                record["loss"] = criterion(logits, validation.y).item()
                record["gcc"] = metrics.gcc(matrix, network.classes).item()
            history.append(record)
            merits = [-r["loss"] if self.keep == "lowest_loss" else r["gcc"] for r in history]
            if np.argmax(merits) == len(history) - 1:
                best = copy.deepcopy(network.state_dict())
            if time.monotonic() - saved > _CHECKPOINT_SECONDS:
                state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
                with atomic(checkpoint) as draft:
                    torch.save(state | {"history": history, "best": best}, draft)
                saved = time.monotonic()
            report(len(history))
        assert best is not None
        network.load_state_dict(best)
        checkpoint.unlink(missing_ok=True)
        return history

    def _finished(self, history: list[dict[str, float]]) -> bool:
        if not history:
            return False
        since_best = len(history) - 1 - int(np.argmin([record["loss"] for record in history]))
        return len(history) >= self.epochs or since_best >= self.patience

    def _epoch(
        self,
        network: Mixer,
        training: Examples,
        criterion: nn.Module,
        optimiser: torch.optim.Optimizer,
    ) -> float:
        network.train()
        losses = []
        for rows in torch.randperm(len(training.y)).split(self.batch_size):
            if len(rows) == 1:  # BatchNorm needs two
                continue
            first, mean, y = training.take(rows)
            with torch.autocast(y.device.type, torch.bfloat16, enabled=self.mixed_precision):
                loss = criterion(network(first.float(), mean), y)
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            optimiser.step()
            losses.append(loss.detach())
        return torch.stack(losses).mean().item()
