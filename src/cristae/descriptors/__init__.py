"""The four fixed-length descriptors of SubMito-XGBoost (Yu et al. 2020), in NumPy."""

from cristae.descriptors.residues import AMINO_ACIDS, SCALES, UNKNOWN, encode
from cristae.descriptors.table import KINDS, Descriptors

__all__ = ["AMINO_ACIDS", "KINDS", "SCALES", "UNKNOWN", "Descriptors", "encode"]
