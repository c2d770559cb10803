"""ESM-2's layers on PyTorch, for GPUs: half precision, in batches of like length."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from threading import Lock

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from cristae.errors import CristaeError
from cristae.esm.onnx_stack import States
from cristae.esm.weights import Weights
from cristae.networks.esm import EsmLayer

_WINDOWS_AT_ONCE = 256


class TorchStack:
    """`token_budget` bounds a batch, padding included, and halves when memory runs out."""

    def __init__(self, weights: Weights, cos: np.ndarray, sin: np.ndarray, device: str) -> None:
        self.token_budget = 32_768
        self._weights, self._device = weights, device
        self._cos, self._sin = (
            torch.from_numpy(table).to(device, torch.half) for table in (cos, sin)
        )
        self._layers: list[EsmLayer] = []
        self._loading = Lock()

    def run(self, windows: Iterable[np.ndarray], layers: Collection[int]) -> Iterator[States]:
        """The states of each window of embedded tokens, in order."""
        with self._loading:
            self._layers += map(self._load, range(len(self._layers) + 1, max(layers) + 1))
        windows = iter(windows)
        while group := list(islice(windows, _WINDOWS_AT_ONCE)):
            waiting = sorted(range(len(group)), key=lambda row: -len(group[row]))
            done: dict[int, States] = {}
            while waiting:
                longest = len(group[waiting[0]])
                rows = waiting[: max(1, self.token_budget // longest)]
                try:
                    done.update(
                        zip(rows, self._forward([group[row] for row in rows], layers), strict=True)
                    )
                    del waiting[: len(rows)]
                except torch.OutOfMemoryError:
                    if len(rows) == 1:
                        raise CristaeError(
                            "The GPU has too little free memory. Use --device cpu."
                        ) from None
                    self.token_budget = len(rows) * longest // 2
            yield from (done[row] for row in range(len(group)))

    def _load(self, number: int) -> EsmLayer:
        with torch.device("meta"):
            layer = EsmLayer(self._weights.backbone.width)
        tensors = self._weights.layer(number).items()
        state = {
            name: torch.tensor(array.T, dtype=torch.half, device=self._device)
            for name, array in tensors
        }
        layer.load_state_dict(state, assign=True)
        return layer

    @torch.inference_mode()
    def _forward(self, windows: list[np.ndarray], layers: Collection[int]) -> list[States]:
        x = pad_sequence([torch.from_numpy(w) for w in windows], batch_first=True).to(
            self._device, torch.half
        )
        length = x.shape[1]
        lengths = torch.tensor([len(window) for window in windows])
        mask = (torch.arange(length) < lengths[:, None])[:, None, None].to(self._device)
        kept = {}
        for number, layer in enumerate(self._layers[: max(layers)], start=1):
            x = layer(x, self._cos[:length], self._sin[:length], mask)
            if number in layers:
                kept[number] = x.cpu().float().numpy()
        return [
            {n: kept[n][row, : len(window)] for n in layers} for row, window in enumerate(windows)
        ]
