"""The twenty amino acids: their indices and their physicochemical scales."""

import numpy as np
from numpy.typing import NDArray

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
UNKNOWN = len(AMINO_ACIDS)

# Published values, in the order of AMINO_ACIDS.
# fmt: off
SCALES: dict[str, NDArray[np.float64]] = {
    # Grantham
    "polarity": np.array([
        8.1, 5.5, 13, 12.3, 5.2, 9, 10.4, 5.2, 11.3, 4.9,
        5.7, 11.6, 8, 10.5, 10.5, 9.2, 8, 5.9, 5.4, 6.2,
    ]),
    # Atchley's factor II
    "secondary_structure": np.array([
        -1.302, 0.465, 0.302, -1.453, -0.59, 1.652, -0.417, -0.547, -0.561, -0.987,
        -1.524, 0.828, 2.081, -0.179, -0.055, 1.399, 0.326, -0.279, 0.009, 0.83,
    ]),
    # Atchley's factor III
    "molecular_size": np.array([
        -0.733, -0.862, -3.656, 1.477, 1.891, 1.33, -1.673, 2.131, 0.533, -1.505,
        2.219, 1.299, -1.628, -3.005, 1.502, -4.76, 2.213, -0.544, 0.672, 3.097,
    ]),
    # Atchley's factor IV
    "codon_diversity": np.array([
        1.57, -1.02, -0.259, 0.113, -0.397, 1.045, -1.474, 0.393, -0.277, 1.266,
        -1.005, -0.169, 0.421, -0.503, 0.44, 0.67, 0.908, 1.242, -2.128, -0.838,
    ]),
    # Atchley's factor V
    "charge": np.array([
        -0.146, -0.255, -3.242, -0.837, 0.412, 2.064, -0.078, 0.816, 1.648, -0.912,
        1.212, 0.933, -1.392, -1.853, 2.897, -2.647, 1.313, -1.262, -0.184, 1.512,
    ]),
    # Eisenberg
    "hydrophobicity": np.array([
        0.62, 0.29, -0.9, -0.74, 1.19, 0.48, -0.4, 1.38, -1.5, 1.06,
        0.64, -0.78, 0.12, -0.85, -2.53, -0.18, -0.05, 1.08, 0.81, 0.26,
    ]),
    # Hopp and Woods. The authors' table has 2.0 for asparagine, where the original has 0.2
    "hydrophilicity": np.array([
        -0.5, -1, 3, 3, -2.5, 0, -0.5, -1.8, 3, -1.8,
        -1.3, 0.2, 0, 0.2, 3, 0.3, -0.4, -1.5, -3.4, -2.3,
    ]),
    "side_chain_volume": np.array([
        27.5, 44.6, 40, 62, 115.5, 0, 79, 93.5, 100, 93.5,
        94.1, 58.7, 41.9, 80.7, 105, 29.3, 51.3, 71.5, 145.5, 117.3,
    ]),
    "polarizability": np.array([
        0.046, 0.128, 0.105, 0.151, 0.29, 0, 0.23, 0.186, 0.219, 0.186,
        0.221, 0.134, 0.131, 0.18, 0.291, 0.062, 0.108, 0.14, 0.409, 0.298,
    ]),
    # Accessible to solvent
    "surface_area": np.array([
        1.181, 1.461, 1.587, 1.862, 2.228, 0.881, 2.025, 1.81, 2.258, 1.931,
        2.034, 1.655, 1.468, 1.932, 2.56, 1.298, 1.525, 1.645, 2.663, 2.368,
    ]),
}
# fmt: on

_INDEX = {letter: index for index, letter in enumerate(AMINO_ACIDS)}
_INDEX |= {"U": _INDEX["C"], "O": _INDEX["K"]}
_INDEX_OF_BYTE = np.array([_INDEX.get(chr(byte).upper(), UNKNOWN) for byte in range(128)], np.intp)


def encode(sequence: str) -> NDArray[np.intp]:
    """Each residue's index in `AMINO_ACIDS`.

    Selenocysteine counts as cysteine and pyrrolysine as lysine. Any other letter (B, J, X, Z) is
    `UNKNOWN`, which is 20, and keeps its place so that distances along the chain stay true.
    """
    return _INDEX_OF_BYTE[np.frombuffer(sequence.encode("ascii", "replace"), np.uint8)]
