"""The forms in which models take a protein's embedding."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cristae.descriptors.signals import most_hydrophobic_segment
from cristae.esm.backbone import Backbone

# Presequences, signal anchors and tail anchors sit at the ends, where a plain mean dilutes them.
_STRETCHES = {
    "mean": slice(None),
    "first_20": slice(20),
    "first_40": slice(40),
    "first_80": slice(80),
    "last_30": slice(-30, None),
}
POOLS = (*_STRETCHES, "hydrophobic", "max")


@dataclass(frozen=True)
class Encoding:
    """How a protein goes through a backbone. `crop` keeps that many first and last residues."""

    backbone: Backbone
    precision: Literal["int8", "fp32"] = "int8"
    crop: tuple[int, int] | None = None

    def seen(self, sequence: str) -> str:
        """The residues that the backbone sees."""
        if self.crop is None or len(sequence) <= sum(self.crop):
            return sequence
        return sequence[: self.crop[0]] + sequence[len(sequence) - self.crop[1] :]

    def positions(self, length: int) -> np.ndarray:
        """Where in a protein of that length the seen residues are."""
        first, last = self.crop or (length, 0)
        every = np.arange(length)
        return every[(every < first) | (every >= length - last)]


@dataclass(frozen=True)
class View:
    """One layer's states: a row for each of `POOLS`, or for each residue (its state or profile)."""

    encoding: Encoding
    layer: int
    rows: Literal["pools", "residues", "profile"] = "pools"

    @property
    def columns(self) -> int:
        return 20 if self.rows == "profile" else self.encoding.backbone.width

    def reduce(self, states: np.ndarray, seen: str) -> np.ndarray:
        """In half precision, whether or not it is stored, so that the cache changes nothing."""
        if self.rows != "pools":
            return states.astype(np.float16)
        stretches = (*_STRETCHES.values(), most_hydrophobic_segment(seen))
        means = [states[stretch].mean(axis=0) for stretch in stretches]
        return np.array([*means, states.max(axis=0)], dtype=np.float16)
