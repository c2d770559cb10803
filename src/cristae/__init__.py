"""Predict from sequence which proteins are mitochondrial, and in which compartment."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cristae.errors import CristaeError
    from cristae.predictor import Predictor, predict
    from cristae.protein import Compartment, Prediction, Protein
    from cristae.training.cascade import Cascade
    from cristae.training.homology import families
    from cristae.training.mito_mixer import MitoMixer
    from cristae.training.submito_xgboost import SubMitoXGBoost
    from cristae.training.transformers import DescriptorFeatures, EmbeddingFeatures

__version__ = "0.1.0"
__all__ = [
    "Cascade",
    "Compartment",
    "CristaeError",
    "DescriptorFeatures",
    "EmbeddingFeatures",
    "MitoMixer",
    "Prediction",
    "Predictor",
    "Protein",
    "SubMitoXGBoost",
    "families",
    "predict",
]

# ONNX Runtime otherwise reports each session to Microsoft. It reads this once, on import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Imported on first use: `cristae --help` needs none, and a light install cannot load them all.
_HOMES = {
    "errors": ("CristaeError",),
    "protein": ("Compartment", "Prediction", "Protein"),
    "predictor": ("Predictor", "predict"),
    "training.cascade": ("Cascade",),
    "training.homology": ("families",),
    "training.mito_mixer": ("MitoMixer",),
    "training.submito_xgboost": ("SubMitoXGBoost",),
    "training.transformers": ("DescriptorFeatures", "EmbeddingFeatures"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"cristae.{module}"), name)
    raise AttributeError(f"module 'cristae' has no attribute {name!r}")
