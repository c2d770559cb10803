"""Sequences and labels in, results out."""
