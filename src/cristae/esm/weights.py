"""ESM-2's weights, converted once, a layer at a time, to the form that the encoder loads."""

import zlib
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from cristae.esm.backbone import Backbone
from cristae.esm.views import View
from cristae.hardware import choose_device
from cristae.storage import atomic, cache_folder

Tensors = dict[str, np.ndarray]

# `EsmLayer`'s name for each part, and the checkpoint's.
_PARTS = {
    "attention_norm": "attention.LayerNorm",
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "merge": "attention.output.dense",
    "feed_norm": "LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
}

# Seven bits: with eight, sums overflow on CPUs without VNNI and results would differ by machine.
_INT8_PEAK = 63


class Weights:
    """A backbone's weights in one precision. Missing or damaged files are made again."""

    def __init__(self, backbone: Backbone, precision: str, device: str = "cpu") -> None:
        # A GPU runs in half precision, which is cast from the full weights.
        precision = precision if device == "cpu" else "fp32"
        self.backbone, self.precision = backbone, precision
        self.folder = cache_folder("weights") / f"{backbone.sha256[:16]}-{precision}"

    def ends(self) -> Tensors:
        """What comes before the first layer (`tokens`) and after the last (`gain`, `offset`)."""
        return self._prepared(
            "ends",
            lambda: {
                "tokens": self._read("esm.embeddings.word_embeddings.weight"),
                "gain": self._read("esm.encoder.emb_layer_norm_after.weight"),
                "offset": self._read("esm.encoder.emb_layer_norm_after.bias"),
            },
        )

    def language_head(self) -> Tensors:
        """What turns the last layer's states into scores for each token, with `ends`' tokens."""
        names = ("dense.weight", "dense.bias", "layer_norm.weight", "layer_norm.bias", "bias")
        return self._prepared(
            "head", lambda: {name: self._read(f"lm_head.{name}") for name in names}
        )

    def layer(self, number: int) -> Tensors:
        """The weights of layer `number`, counted from 1, with matrices as [in, out]."""
        return self._prepared(f"layer-{number}", lambda: self._convert(number))

    def _convert(self, number: int) -> Tensors:
        tensors = {}
        for ours, theirs in _PARTS.items():
            prefix = f"esm.encoder.layer.{number - 1}.{theirs}"
            weight = self._read(f"{prefix}.weight").T
            if weight.ndim == 2 and self.precision == "int8":
                scale = np.maximum(np.abs(weight).max(axis=0), 1e-12) / _INT8_PEAK
                weight = np.round(weight / scale).astype(np.int8)
                tensors[f"{ours}.scale"] = scale
            tensors[f"{ours}.weight"] = np.ascontiguousarray(weight)
            tensors[f"{ours}.bias"] = self._read(f"{prefix}.bias")
        return tensors

    @cached_property
    def _checkpoint(self) -> Path:
        return self.backbone.checkpoint()

    def _read(self, name: str) -> np.ndarray:
        # Opened for each tensor, so that the mapped pages of a large checkpoint are let go.
        with safe_open(self._checkpoint, "np") as checkpoint:
            return checkpoint.get_tensor(name).astype(np.float32, copy=False)

    def _prepared(self, name: str, convert: Callable[[], Tensors]) -> Tensors:
        path = self.folder / f"{name}.safetensors"
        try:
            with safe_open(path, "np") as stored:
                names = stored.keys()
                tensors = {key: stored.get_tensor(key) for key in names}
                if stored.metadata() == _seal(tensors):
                    return tensors
        except (FileNotFoundError, SafetensorError):
            pass
        tensors = convert()
        self.folder.mkdir(exist_ok=True)
        with atomic(path) as draft:
            draft.write_bytes(save(tensors, _seal(tensors)))
        return tensors


def prepare(
    views: Iterable[View], device: str, progress: Callable[[str, int, int], None] | None
) -> None:
    """Fetch and convert all that `views` need, so that they can be computed with no network."""
    depths: dict[tuple[Backbone, str], int] = {}
    for view in sorted(views, key=lambda view: view.layer):
        depths[view.encoding.backbone, view.encoding.precision] = view.layer
    for (backbone, precision), depth in depths.items():
        weights = Weights(backbone, precision, choose_device(device))
        weights.ends()
        weights.language_head()
        for number in range(1, depth + 1):
            weights.layer(number)
            if progress:
                progress(backbone.source, number, depth)


def _seal(tensors: Tensors) -> dict[str, str]:
    return {name: str(zlib.crc32(tensor.data)) for name, tensor in tensors.items()}
