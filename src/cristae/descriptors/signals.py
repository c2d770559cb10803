"""Sorting signals found by rule: membrane segments, presequence traits and cysteine motifs."""

import re

import numpy as np

from cristae.descriptors.residues import AMINO_ACIDS, SCALES, UNKNOWN, encode

# Kyte and Doolittle 1982, in the order of AMINO_ACIDS; then 0 for an unknown residue.
_HYDROPATHY = np.array(
    [1.8, 2.5, -3.5, -3.5, 2.8, -0.4, -3.2, 4.5, -3.9, 3.8,
     1.9, -3.5, -1.6, -3.5, -4.5, -0.8, -0.7, 4.2, -0.9, -1.3, 0.0]
)  # fmt: skip
_EISENBERG = np.append(SCALES["hydrophobicity"], 0.0)
_CHARGE = np.array([(letter in "KR") - (letter in "DE") for letter in AMINO_ACIDS + "X"])

HELIX = 19  # residues that span a membrane
# Under Kyte and Doolittle's 1.6, as mitochondrial anchors are less hydrophobic than most.
_MEMBRANE_HYDROPATHY = 1.25

# The pairs of cysteine pairs that Mia40 oxidises, trapping a protein in the intermembrane space.
CYSTEINE_MOTIFS = {
    "twin CX3C": re.compile(r"C[^C]{3}C[^C]{10,20}C[^C]{3}C"),
    "twin CX9C": re.compile(r"C[^C]{9}C.{4,30}?C[^C]{8,10}C"),
}


def _sliding_mean(values: np.ndarray, width: int) -> np.ndarray:
    width = min(width, len(values))
    return np.convolve(values, np.full(width, 1 / width), mode="valid")


def hydropathy(sequence: str) -> np.ndarray:
    """The mean hydropathy of the `HELIX` residues from each position on."""
    return _sliding_mean(_HYDROPATHY[encode(sequence)], HELIX).round(6)  # so that ties stay ties


def most_hydrophobic_segment(sequence: str) -> slice:
    start = int(hydropathy(sequence).argmax())
    return slice(start, start + HELIX)


def hydrophobic_segments(sequence: str) -> list[slice]:
    """Likely transmembrane helices, in order along the chain; the most hydrophobic win overlaps."""
    profile = hydropathy(sequence)
    segments = []
    while profile[start := int(profile.argmax())] >= _MEMBRANE_HYDROPATHY:
        segments.append(slice(start, min(start + HELIX, len(sequence))))
        profile[max(0, start - HELIX) : start + HELIX + 1] = -np.inf
    return sorted(segments, key=lambda segment: segment.start)


def net_charge(sequence: str) -> int:
    return int(_CHARGE[encode(sequence)].sum())


def hydrophobic_moment(sequence: str, angle: float = 100.0, width: int = 18) -> float:
    """Eisenberg's moment per residue, in the most amphipathic window (a helix turns by 100°)."""
    turns = np.exp(1j * np.radians(angle) * np.arange(len(sequence)))
    return float(np.abs(_sliding_mean(_EISENBERG[encode(sequence)] * turns, width)).max())


def _composition(sequence: str) -> np.ndarray:
    return np.bincount(encode(sequence), minlength=UNKNOWN + 1)[:UNKNOWN] / len(sequence)


def signal_features(sequence: str) -> np.ndarray:
    """The rules as numbers for a model, from the whole sequence, however long."""
    length = len(sequence)
    profile = hydropathy(sequence)
    segments = hydrophobic_segments(sequence)
    anchor = most_hydrophobic_segment(sequence)
    first_acidic = re.search("[DE]|$", sequence[:100])
    assert first_acidic is not None
    values = [
        np.log(length),
        length < 130,  # most Mia40 substrates are small
        # Signal anchor, stop-transfer segment, tail anchor, and the rest.
        profile[:20].max(),
        profile[min(20, len(profile) - 1) : 130].max(),
        profile[-25:].max(),
        profile.max(),
        profile.mean(),
        *(len(segments) >= count for count in (1, 2, 4)),
        np.log1p(anchor.start),
        np.log1p(max(0, length - anchor.stop)),
        net_charge(sequence[max(0, anchor.start - 10) : anchor.start]),
        net_charge(sequence[anchor.stop : anchor.stop + 10]),
        # A presequence is a positive, amphipathic helix with hardly an acidic residue.
        net_charge(sequence[:20]),
        net_charge(sequence[:50]),
        np.log1p(first_acidic.start()),
        hydrophobic_moment(sequence[:40]),
        hydrophobic_moment(sequence[-40:], angle=170, width=10),  # a β-barrel's last strand
        net_charge(sequence[-10:]),
        net_charge(sequence) / np.sqrt(length),
        *(bool(motif.search(sequence)) for motif in CYSTEINE_MOTIFS.values()),
        bool(re.search("C[^C]{9}C", sequence)),
        "CPC" in sequence or bool(re.search("C..C", sequence)),
    ]
    parts = (values, _composition(sequence), _composition(sequence[1:31] or sequence))
    return np.concatenate(parts, dtype=np.float32)
