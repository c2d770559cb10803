"""Heads: what turns a protein's features into a score for each class."""

import tempfile
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal, Protocol

import numpy as np
import onnxruntime as ort
from pydantic import Field

from cristae.errors import CristaeError
from cristae.esm.onnx_stack import session_options
from cristae.esm.views import View
from cristae.models.batch import Batch
from cristae.models.features import Described, Pooled
from cristae.models.trees import Trees

Arrays = dict[str, np.ndarray]

_CLIP = 6.0  # standard deviations: an odd protein must not be judged by one runaway feature


def standardise(table: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
    table = table - mean
    table /= scale
    return table.clip(-_CLIP, _CLIP, out=table)


def gaussian_kernel(points: np.ndarray, support: np.ndarray) -> np.ndarray:
    squares = np.square(points).sum(axis=1)[:, None] + np.square(support).sum(axis=1)
    return np.exp(2 * points @ support.T - squares)


class Head(Protocol):
    @property
    def views(self) -> tuple[View, ...]: ...

    def logits(self, batch: Batch) -> np.ndarray:
        """[protein, class]."""
        ...


@dataclass(frozen=True, eq=False)
class TableHead:
    """A linear model, a perceptron with one hidden layer, a kernel machine or boosted trees."""

    kind: Literal["linear", "perceptron", "kernel", "trees"]
    features: Annotated[Pooled | Described, Field(discriminator="kind")]
    arrays: Any = field(repr=False)

    @property
    def views(self) -> tuple[View, ...]:
        return self.features.views

    def logits(self, batch: Batch) -> np.ndarray:
        return self.apply(self.features.table(batch))

    def apply(self, table: np.ndarray) -> np.ndarray:
        if self.kind == "trees":
            return Trees(**self.arrays).logits(table)
        a = self._widened
        x = standardise(table, a["mean"], a["scale"])
        if self.kind == "perceptron":
            x = np.maximum(x @ a["hidden"] + a["hidden_bias"], 0)
        elif self.kind == "kernel":
            x = gaussian_kernel(x @ a["projection"], a["support"])
        return x @ a["weight"] + a["bias"]

    @cached_property
    def _widened(self) -> Arrays:
        """Large matrices are stored in half precision, in which NumPy is slow."""
        return {name: array.astype(np.float32) for name, array in self.arrays.items()}


def mixer_inputs(states: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """The two halves of equation 2: the first `length` residues, zero-padded, and the mean."""
    first = states[:length]
    padded = np.pad(first, ((0, length - len(first)), (0, 0)))
    return padded, states.mean(axis=0, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class MixerHead:
    """An exported Mito-Mixer. `arrays["graph"]` holds the bytes of its ONNX graph."""

    view: View
    length: Annotated[int, Field(gt=0, le=100_000)]
    arrays: Any = field(repr=False)
    kind: Literal["mixer"] = "mixer"

    @property
    def views(self) -> tuple[View, ...]:
        return (self.view,)

    def logits(self, batch: Batch) -> np.ndarray:
        rows = []
        for states in batch.view(self.view):
            first, mean = mixer_inputs(states, self.length)
            inputs = {"first": first[None].astype(np.float32), "mean": mean[None]}
            rows.append(self._session.run(None, inputs)[0])
        return np.concatenate(rows)

    @cached_property
    def _session(self) -> Any:
        options = session_options()
        # A graph can name files to read weights from. It finds none in an empty folder.
        with tempfile.TemporaryDirectory() as empty:
            options.add_session_config_entry(
                "session.model_external_initializers_file_folder_path", empty
            )
            graph = self.arrays["graph"].tobytes()
            try:
                return ort.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
            except Exception as error:  # ONNX Runtime's errors share no other base class
                raise CristaeError(f"The model's graph cannot be loaded: {error}") from error
