"""Predict from sequence which proteins are mitochondrial, and in which compartment."""

__version__ = "0.1.0"
