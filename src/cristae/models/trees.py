"""Boosted trees as plain arrays, so that predicting needs no xgboost."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from cristae.errors import CristaeError

LEAF = -1
_WALKS_AT_ONCE = 1 << 20  # rows × trees; bounds the memory


@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of all trees, end to end. A node's children come after it, so every walk ends."""

    # For each node.
    column: NDArray[np.int32]
    threshold: NDArray[np.float32]  # a smaller value goes left
    left: NDArray[np.int32]  # LEAF where the node is one
    right: NDArray[np.int32]
    value: NDArray[np.float32]  # what a leaf adds to its tree's class
    # For each tree.
    root: NDArray[np.int32]
    tree_class: NDArray[np.int32]
    # For each class.
    bias: NDArray[np.float32]

    def __post_init__(self) -> None:
        if fault := self._fault():
            raise CristaeError(f"The model's trees are damaged: {fault}. Copy or train it again.")

    def arrays(self) -> dict[str, NDArray]:
        """What `Trees(**arrays)` takes."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def logits(self, features: NDArray) -> NDArray[np.float64]:
        """[rows, classes] from finite features. Their softmax gives the probabilities."""
        features = np.asarray(features, dtype=np.float32)  # as xgboost compares them
        needed = int(self.column.max(initial=0)) + 1
        if features.ndim != 2 or features.shape[1] < needed:
            raise CristaeError(
                f"The trees read {needed} columns, but the features have shape {features.shape}. "
                "Use the descriptors that the model was trained on."
            )
        logits = np.tile(self.bias.astype(np.float64), (len(features), 1))
        step = max(_WALKS_AT_ONCE // len(self.root), 1)
        for start in range(0, len(features), step):
            values = self.value[self._leaves(features[start : start + step])]
            np.add.at(logits[start : start + step].T, self.tree_class, values.T)
        return logits

    def _leaves(self, features: NDArray) -> NDArray:
        """[rows, trees]: the leaf that each row reaches in each tree."""
        nodes = np.tile(self.root, (len(features), 1))
        while (walking := self.left[nodes] != LEAF).any():
            values = np.take_along_axis(features, self.column[nodes], axis=1)
            children = np.where(values < self.threshold[nodes], self.left[nodes], self.right[nodes])
            nodes = np.where(walking, children, nodes)
        return nodes

    def _fault(self) -> str:
        for name, array in self.arrays().items():
            kind = "f" if name in ("threshold", "value", "bias") else "i"
            if array.ndim != 1 or not array.size or array.dtype.kind != kind:
                return f"{name} has the wrong shape or type"
            if not np.isfinite(array).all():
                return f"{name} is not finite"
        nodes = len(self.left)
        sizes = {len(array) for array in (self.column, self.threshold, self.right, self.value)}
        if sizes != {nodes} or len(self.root) != len(self.tree_class):
            return "their arrays differ in length"
        splits = np.flatnonzero(self.left != LEAF)
        in_range = (
            _within(self.left[splits], splits + 1, nodes)
            and _within(self.right[splits], splits + 1, nodes)
            and _within(self.root, 0, nodes)
            and _within(self.tree_class, 0, len(self.bias))
            and self.column.min() >= 0
        )
        return "" if in_range else "an index points backwards or out of range"


def _within(indices: NDArray, start: NDArray | int, stop: int) -> bool:
    return bool(np.all((start <= indices) & (indices < stop)))
