"""The chosen descriptors of many proteins, as one table with named columns."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cristae.descriptors import formulas
from cristae.descriptors.residues import AMINO_ACIDS, SCALES, encode
from cristae.errors import CristaeError

KINDS = ("dipeptide", "pseaac", "autocorrelation", "bigram")

_PAIRS = [first + second for first in AMINO_ACIDS for second in AMINO_ACIDS]


@dataclass(frozen=True)
class Descriptors:
    """Which descriptors to compute, in column order. `gap`, `lam`, `lags`: the paper's g, λ, m."""

    kinds: tuple[str, ...] = KINDS
    gap: int = 4
    lam: int = 45
    lags: int = 10

    def __post_init__(self) -> None:
        object.__setattr__(self, "kinds", tuple(self.kinds))  # JSON and TOML give lists
        if not self.kinds or len(set(self.kinds) & set(KINDS)) != len(self.kinds):
            raise CristaeError(
                f"Cannot compute the descriptors {list(self.kinds)}. "
                f"Choose one or more of {', '.join(KINDS)}, each once."
            )
        for name, least in (("gap", 0), ("lam", 0), ("lags", 1)):
            value = getattr(self, name)
            if not isinstance(value, int | np.integer) or value < least:
                raise CristaeError(f"{name} is {value!r}. Give a whole number of {least} or more.")

    @property
    def needs_profiles(self) -> bool:
        return "bigram" in self.kinds

    @property
    def names(self) -> list[str]:
        """The columns, such as `dipeptide_gap4_AC`, `pseaac_lambda3` and `bigram_AC`."""
        lags = range(1, self.lags + 1)
        columns = {
            "dipeptide": [f"gap{self.gap}_{pair}" for pair in _PAIRS],
            "pseaac": [*AMINO_ACIDS, *(f"lambda{tier}" for tier in range(1, self.lam + 1))],
            "autocorrelation": [f"{scale}_lag{lag}" for scale in SCALES for lag in lags],
            "bigram": _PAIRS,
        }
        return [f"{kind}_{column}" for kind in self.kinds for column in columns[kind]]

    def compute(
        self, sequences: Iterable[str], profiles: Iterable[NDArray] | None = None
    ) -> NDArray[np.float32]:
        """[proteins, columns]. Each profile is [residues, 20], in the order of `AMINO_ACIDS`."""
        sequences = list(sequences)
        table = np.empty((len(sequences), len(self.names)), np.float32)
        if not self.needs_profiles:
            profiles = [np.empty(0)] * len(sequences)
        elif profiles is None:
            raise CristaeError(
                "The bigram descriptor needs a profile of each protein. "
                "Pass profiles, or leave bigram out of kinds."
            )
        for row, sequence, profile in zip(table, sequences, profiles, strict=True):
            row[:] = self._describe(sequence, profile)
        return table

    def _describe(self, sequence: str, profile: NDArray) -> NDArray:
        if self.needs_profiles and np.shape(profile) != (len(sequence), len(AMINO_ACIDS)):
            raise CristaeError(
                f"A profile of shape {np.shape(profile)} does not fit its {len(sequence)} "
                "residues. Give 20 scores a residue, and the profiles in the sequences' order."
            )
        reach = {"dipeptide": self.gap + 1, "pseaac": self.lam, "autocorrelation": self.lags}
        max_lag = max(reach.get(kind, 0) for kind in self.kinds)
        pairs = formulas.pair_frequencies(encode(sequence), max_lag)
        describe = {
            "dipeptide": lambda: formulas.dipeptides(pairs, self.gap),
            "pseaac": lambda: formulas.pseaac(pairs, self.lam),
            "autocorrelation": lambda: formulas.autocorrelation(pairs, self.lags),
            "bigram": lambda: formulas.bigram(profile),
        }
        return np.concatenate([describe[kind]() for kind in self.kinds])
