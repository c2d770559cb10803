"""Sorting signals found by rule: membrane segments, presequence traits and cysteine motifs."""

import re

import numpy as np

from cristae.descriptors.residues import AMINO_ACIDS, SCALES, UNKNOWN, encode

# Kyte and Doolittle 1982, in the order of AMINO_ACIDS; then 0 for an unknown residue.
_HYDROPATHY = np.array(
    [1.8, 2.5, -3.5, -3.5, 2.8, -0.4, -3.2, 4.5, -3.9, 3.8,
     1.9, -3.5, -1.6, -3.5, -4.5, -0.8, -0.7, 4.2, -0.9, -1.3, 0.0]
)  # fmt: skip
# The free energy of moving each residue into a membrane (Hessa et al. 2005), in kcal/mol.
_INSERTION_COST = np.array(
    [0.11, -0.13, 3.49, 2.68, -0.32, 0.74, 2.06, -0.6, 2.71, -0.55,
     -0.1, 2.05, 2.23, 2.36, 2.58, 0.84, 0.52, -0.31, 0.3, 0.68, 1.0]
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


def _share(sequence: str, letters: str) -> float:
    return sum(map(sequence.count, letters)) / len(sequence)


def _by_region(profile: np.ndarray) -> list[float]:
    """Peaks where signal anchors, stop-transfer segments and tail anchors lie, and overall."""
    regions = (profile[:20], profile[min(20, len(profile) - 1) : 130], profile[-25:], profile)
    return [region.max() for region in regions]


def _membrane_features(sequence: str) -> list[float]:
    profile, segments = hydropathy(sequence), hydrophobic_segments(sequence)
    anchor = most_hydrophobic_segment(sequence)
    ease = -_INSERTION_COST[encode(sequence)]
    insertion = _sliding_mean(ease, HELIX).round(6)
    start = int(insertion.argmax())
    helix = sequence[start : start + HELIX]
    return [
        *_by_region(profile),
        *_by_region(insertion),
        profile.mean(),
        (insertion > -0.65).mean(),
        _sliding_mean(ease, 11).max(),
        *(len(segments) >= count for count in (1, 2, 4)),
        np.log1p(anchor.start),
        np.log1p(max(0, len(sequence) - anchor.stop)),
        # Flanking charges, and prolines within, decide whether TIM23 stops at a helix.
        net_charge(sequence[max(0, anchor.start - 10) : anchor.start]),
        net_charge(sequence[anchor.stop : anchor.stop + 10]),
        net_charge(sequence[start + HELIX : start + 60]),
        *(_share(helix, letters) for letters in ("P", "GAS", "FWY")),
        hydrophobic_moment(sequence[-40:], angle=170, width=10),  # a β-barrel's last strand
        len(re.findall("P.[DE]..[KR]", sequence)),  # the carriers' signature
    ]


def _presequence_features(sequence: str) -> list[float]:
    """A presequence is a positive, amphipathic helix with hardly an acidic residue."""
    start = sequence[:30]
    return [
        net_charge(sequence[:20]),
        net_charge(sequence[:50]),
        _share(start, "R") - _share(start, "DE"),
        np.log1p(len(re.split("[DE]", sequence[:100])[0])),
        hydrophobic_moment(sequence[:40]),
        bool(re.search("R.[FYL][SA]|R[^DE][SA][ST]", sequence[8:70])),  # where MPP likes to cut
    ]


def _cysteine_features(sequence: str) -> list[float]:
    return [
        len(sequence) < 130,  # most of Mia40's substrates are small
        np.log1p(sequence.count("C")),
        *(bool(motif.search(sequence)) for motif in CYSTEINE_MOTIFS.values()),
        bool(re.search("C[^C]{9}C", sequence)),
        bool(re.search("CPC|C..C", sequence)),
    ]


def signal_features(sequence: str) -> np.ndarray:
    """The rules as numbers for a model, from the whole sequence, however long.

    Saved models read these by position, so a change here needs a new model format.
    """
    mature = sequence[min(50, len(sequence) // 2) :]
    general = [
        np.log(len(sequence)),
        net_charge(sequence[-10:]),
        net_charge(sequence) / np.sqrt(len(sequence)),
        net_charge(mature) / len(mature),
        _share(mature, "DEKR"),
        _share(mature, "PSQEG"),
    ]
    rules = (_membrane_features, _presequence_features, _cysteine_features, _composition)
    parts = [general, *(rule(sequence) for rule in rules), _composition(sequence[1:31])]
    return np.concatenate(parts, dtype=np.float32)
