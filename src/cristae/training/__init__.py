"""Data sets, families, protocols, metrics, estimators and tuning."""
