"""Mito-Mixer as a scikit-learn estimator."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from cristae.esm.backbone import find_backbone
from cristae.esm.views import Encoding, View
from cristae.models.batch import Batch
from cristae.models.heads import MixerHead, mixer_inputs
from cristae.models.model import Model
from cristae.models.runtime import Runtime
from cristae.networks.mixer import Mixer
from cristae.storage import cache_folder
from cristae.training.calibration import Member
from cristae.training.estimator import (
    AtLeastTwo,
    Fraction,
    SequenceClassifier,
    encode_compartments,
    tempered_model,
)
from cristae.training.folds import family_folds, splits
from cristae.training.mixer_loop import Examples, Loop, logits_of

# The paper's Table 3, with the N that its section 3.2 found for each set.
PRESETS: dict[str, dict[str, Any]] = {
    "paper-SM424-18": {
        "backbone": "650M",
        "length": 80,
        "projection": 0,
        "token_ratio": 5.9498,
        "channel_ratio": 2.7094,
        "dropout": 0.2477,
        "hidden": 384,
        "head_dropout": 0.4049,
        "learning_rate": 2.7502e-5,
        "weight_decay": 0.0016,
        "label_smoothing": 0.0683,
        "batch_size": 4,
    },
    "paper-SubMitoPred": {
        "backbone": "650M",
        "length": 170,
        "projection": 0,
        "token_ratio": 4.3691,
        "channel_ratio": 4.2464,
        "dropout": 0.3448,
        "hidden": 448,
        "head_dropout": 0.3539,
        "learning_rate": 6.3089e-5,
        "weight_decay": 9.0343e-5,
        "label_smoothing": 0.0855,
        "batch_size": 16,
    },
}


@dataclass(frozen=True, eq=False)
class _TorchHead:
    """A trained mixer, before the slow step of exporting it."""

    view: View
    length: int
    network: Mixer

    @property
    def views(self) -> tuple[View, ...]:
        return (self.view,)

    def examples(self, batch: Batch, y: Any = ()) -> Examples:
        halves = zip(
            *(mixer_inputs(states, self.length) for states in batch.view(self.view)), strict=True
        )
        arrays = (*map(np.array, halves), np.array(y, np.int64))
        device = next(self.network.parameters()).device
        return Examples(*(torch.from_numpy(array).to(device) for array in arrays))

    def logits(self, batch: Batch) -> np.ndarray:
        return logits_of(self.network, self.examples(batch)).cpu().numpy()


@dataclass(eq=False, repr=False, kw_only=True)
class MitoMixer(SequenceClassifier):
    """An MLP-Mixer on the ESM-2 states of a protein's first `length` residues and their mean.

    After "Multi-Scale Feature Mixing of Language Model Embeddings for Enhanced Prediction of
    Submitochondrial Protein Localization". The defaults are the compact setting, and `PRESETS`
    holds the paper's. A fifth of the families is held out, to stop training and to calibrate.
    """

    backbone: str = "35M"
    layer: PositiveInt | None = None  # the last
    precision: Literal["int8", "fp32"] = "int8"
    length: PositiveInt = 80
    context: bool = True  # whether each residue is joined to the protein's mean
    projection: NonNegativeInt = 128  # 0 keeps all 2D channels, as the paper does
    blocks: NonNegativeInt = 2
    token_ratio: NonNegativeFloat = 2.0
    channel_ratio: NonNegativeFloat = 2.0
    dropout: Fraction = 0.25
    hidden: PositiveInt = 384
    head_dropout: Fraction = 0.4
    learning_rate: PositiveFloat = 3e-4
    weight_decay: NonNegativeFloat = 0.0016
    label_smoothing: Fraction = 0.07
    batch_size: AtLeastTwo = 16
    epochs: PositiveInt = 50
    patience: PositiveInt = 20
    mixed_precision: bool = False
    seed: NonNegativeInt = 0
    runtime: Runtime | None = None

    def _views(self) -> tuple[View]:
        backbone = find_backbone(self.backbone)
        return (View(Encoding(backbone, self.precision), self.layer or backbone.depth, "residues"),)

    def _fit(
        self,
        batch: Batch,
        labels: np.ndarray,
        families: np.ndarray,
        published: bool = False,
        scored: tuple[Sequence[str], Sequence[str]] | None = None,
    ) -> Model:
        """`published` trains on everything, and keeps the epoch that is best on `scored` proteins.

        Without those it keeps the epoch with the lowest training loss, as the paper does for M983.
        """
        classes, y = encode_compartments(labels)
        (view,) = self._views()
        torch.manual_seed(self.seed)
        shape = self._settings(
            "length context projection blocks token_ratio channel_ratio dropout hidden head_dropout"
        )
        network = Mixer(view.columns, len(classes), **shape).to(batch.runtime.embedder.device)
        head = _TorchHead(view, self.length, network)
        training, validation = head.examples(batch, y), None
        if not published:
            options = splits(family_folds(y, families, 5, self.seed))
            kept, held = max(options, key=lambda split: len(set(y[split[0]])))  # keep every class
            training, validation = training.take(kept), training.take(held)
        elif scored:
            answers = [classes.index(label) for label in scored[1]]
            validation = head.examples(Batch(scored[0], batch.runtime), answers)

        loop = Loop(
            keep="highest_gcc" if scored else "lowest_loss",
            **self._settings(
                "learning_rate weight_decay label_smoothing batch_size epochs patience "
                "mixed_precision seed"
            ),
        )
        run = repr(
            (
                view,
                shape,
                loop,
                network.classes,
                batch.runtime.embedder.device,
                batch.sequences,
                y.tolist(),
                families.tolist(),
                published,
                scored,
            )
        )
        checkpoint = cache_folder("checkpoints") / f"{hashlib.sha256(run.encode()).hexdigest()}.pt"
        self.history_ = loop.run(
            network,
            training,
            validation,
            checkpoint,
            lambda epoch: batch.runtime.report("Epochs", epoch, self.epochs),
        )
        if published:
            return Model.uncalibrated(classes, head)
        return tempered_model(
            classes, Member(head, head.logits(batch.take(held))), y[held], families[held]
        )

    def _settings(self, names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names.split()}

    def exported(self) -> Model:
        from cristae.networks.export import export

        model = super().exported()
        (head,) = model.compartments.heads
        assert isinstance(head, _TorchHead)
        width = head.view.columns
        inputs = {"first": torch.zeros(1, head.length, width), "mean": torch.zeros(1, width)}
        graph = np.frombuffer(export(head.network.cpu(), inputs).SerializeToString(), np.uint8)
        portable = MixerHead(head.view, head.length, {"graph": graph})
        return replace(model, compartments=replace(model.compartments, heads=(portable,)))
