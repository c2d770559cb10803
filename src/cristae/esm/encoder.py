"""Per-residue ESM-2 states for proteins of any length."""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from cristae.descriptors import AMINO_ACIDS
from cristae.errors import CristaeError
from cristae.esm.backbone import Backbone
from cristae.esm.onnx_stack import OnnxStack, States
from cristae.esm.weights import Tensors, Weights

MAX_RESIDUES = 1022  # what ESM-2 was trained on, less its start and end tokens
OVERLAP = 128

_START, _END = 0, 2
_ALPHABET = "LAGVSERTIDPKQNFYMHWCXBUZO"
_TOKENS = np.full(256, 4 + _ALPHABET.index("X"))
_TOKENS[list(_ALPHABET.encode())] = 4 + np.arange(len(_ALPHABET))
_TOKEN_SCALE = 1 - 0.15 * 0.8  # ESM-2 allows for masked tokens even where there are none


class Window(NamedTuple):
    """A stretch of a protein to embed, and the part of that stretch whose states are kept."""

    span: slice
    keep: slice


def windows(length: int) -> list[Window]:
    """The fewest equal windows that cover a protein. Neighbours split their overlap in half."""
    count = max(1, math.ceil((length - OVERLAP) / (MAX_RESIDUES - OVERLAP)))
    margin = OVERLAP // 2
    cuts = np.linspace(margin, length - margin, count + 1).round().astype(int).tolist()
    cuts[0], cuts[-1] = 0, length
    result = []
    for first, last in pairwise(cuts):
        start = max(0, first - margin)
        result.append(Window(slice(start, last + margin), slice(first - start, last - start)))
    return result


class Encoder:
    """An ESM-2 backbone that loads, and runs, no more layers than it is asked for."""

    def __init__(
        self, backbone: Backbone, *, precision: str = "int8", threads: int = 1, device: str = "cpu"
    ) -> None:
        self.backbone = backbone
        self._weights = weights = Weights(backbone, precision, device)
        self._ends = weights.ends()
        pairs = backbone.width // 20 // 2  # each of 20 heads rotates its channels in pairs
        frequencies = (10_000 ** (-np.arange(pairs) / pairs)).astype(np.float32)
        angles = np.outer(np.arange(MAX_RESIDUES + 2, dtype=np.float32), frequencies)
        self.stack: Any
        if device == "cpu":
            self.stack = OnnxStack(weights, np.cos(angles), np.sin(angles), threads)
        else:
            from cristae.esm.torch_stack import TorchStack

            self.stack = TorchStack(weights, np.cos(angles), np.sin(angles), device)

    def embed(self, sequences: Sequence[str], layers: Collection[int]) -> Iterator[States]:
        """For each sequence in order, its [residue, width] states after each of `layers`.

        Layers count from 1, and the last one includes the final LayerNorm, as in transformers.
        """
        depth = self.backbone.depth
        if not 1 <= min(layers) <= max(layers) <= depth:
            raise CristaeError(
                f"{self.backbone.source} has layers 1 to {depth}, not {sorted(layers)}."
            )
        inputs = (
            self._embed_tokens(sequence[window.span])
            for sequence in sequences
            for window in windows(len(sequence))
        )
        outputs = self.stack.run(inputs, layers)
        for sequence in sequences:
            parts = [(next(outputs), window.keep) for window in windows(len(sequence))]
            states = {
                layer: np.concatenate([part[layer][1:-1][keep] for part, keep in parts])
                for layer in layers
            }
            if depth in states:
                states[depth] = _layer_norm(states[depth], self._ends["gain"], self._ends["offset"])
            yield states

    def residue_scores(self, states: np.ndarray) -> np.ndarray:
        """[residue, 20] from the last layer: ESM-2's log-odds of each amino acid, in half bits."""
        head = self._language_head
        x = states @ head["dense.weight"].T + head["dense.bias"]
        x *= 0.5 + 0.5 * np.tanh(0.7978846 * (x + 0.044715 * x**3))  # GELU
        x = _layer_norm(x, head["layer_norm.weight"], head["layer_norm.bias"])
        tokens = _TOKENS[list(AMINO_ACIDS.encode())]
        logits = x @ self._ends["tokens"][tokens].T + head["bias"][tokens]
        return (logits - logits.mean(axis=1, keepdims=True)) * (2 / np.log(2))

    @cached_property
    def _language_head(self) -> Tensors:
        return self._weights.language_head()

    def _embed_tokens(self, residues: str) -> np.ndarray:
        tokens = _TOKENS[np.frombuffer(residues.encode("ascii"), np.uint8)]
        return self._ends["tokens"][np.r_[_START, tokens, _END]] * np.float32(_TOKEN_SCALE)


def _layer_norm(x: np.ndarray, gain: np.ndarray, offset: np.ndarray) -> np.ndarray:
    x = x - x.mean(axis=1, keepdims=True)
    x /= np.sqrt(x.var(axis=1, keepdims=True) + 1e-5)
    return x * gain + offset
