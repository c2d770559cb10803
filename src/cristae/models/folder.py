"""The model folder: a JSON manifest, and arrays in safetensors files. Nothing in it is code."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StringConstraints, TypeAdapter, ValidationError, with_config
from safetensors import SafetensorError
from safetensors.numpy import load, save

from cristae.errors import CristaeError
from cristae.models.heads import MixerHead, TableHead
from cristae.models.model import Model, Screen, Stage
from cristae.models.presequence import SiteHead
from cristae.protein import Compartment
from cristae.storage import atomic

FORMAT = 1
MANIFEST = "manifest.json"
BUNDLED = ("default", "fast", "mito-mixer", "submito-xgboost")

_Checksum = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]


# The manifest mirrors `Model`, with each head's `arrays` replaced by their file's SHA-256.
@dataclass
class _Stage:
    heads: tuple[Annotated[TableHead | MixerHead, Field(discriminator="kind")], ...]
    weights: tuple[float, ...]
    bias: tuple[float, ...]


@with_config(allow_inf_nan=False)
@dataclass
class _Manifest:
    format: int
    classes: tuple[Compartment, ...]
    floors: tuple[float, ...]
    screens: tuple[_Stage, ...]
    gates: tuple[float, ...]
    compartments: _Stage
    presequence: _Stage | None
    cleavage: SiteHead | None
    record: dict[str, Any]


def sequence_hash(sequence: str) -> str:
    """How a model's record names a training sequence without holding it."""
    return hashlib.sha256(sequence.encode()).hexdigest()[:12]


def save_model(model: Model, folder: Path) -> None:
    """The manifest goes last, so the folder holds the old model or the new, never a mixture."""
    folder.mkdir(parents=True, exist_ok=True)
    written = set()

    def stored(head: Any) -> Any:
        content = save({name: array.copy(order="C") for name, array in head.arrays.items()})
        checksum = hashlib.sha256(content).hexdigest()
        path = _arrays_file(folder, checksum)
        with atomic(path) as draft:
            draft.write_bytes(content)
        written.add(path)
        return replace(head, arrays=checksum)

    def stage(stage: Stage) -> _Stage:
        return _Stage(tuple(map(stored, stage.heads)), stage.weights, stage.bias)

    manifest = _Manifest(
        format=FORMAT,
        classes=model.classes,
        floors=model.floors,
        screens=tuple(stage(screen.stage) for screen in model.screens),
        gates=tuple(screen.gate for screen in model.screens),
        compartments=stage(model.compartments),
        presequence=stage(model.presequence) if model.presequence else None,
        cleavage=stored(model.cleavage) if model.cleavage else None,
        record=model.record,
    )
    with atomic(folder / MANIFEST) as draft:
        draft.write_bytes(TypeAdapter(_Manifest).dump_json(manifest, indent=1) + b"\n")
    for stale in set(folder.glob(f"head-{'[0-9a-f]' * 12}.safetensors")) - written:
        stale.unlink()


class ModelFolder:
    """A bundled model by its name, or any model by its folder."""

    def __init__(self, name: str | Path) -> None:
        self.name = str(name)
        self.bundled = isinstance(name, str) and name in BUNDLED
        self.path = Path(
            str(resources.files("cristae.models") / "bundled" / self.name) if self.bundled else name
        )
        if not (self.path / MANIFEST).is_file():
            raise CristaeError(
                f"No model {self.name!r}. Give one of {', '.join(BUNDLED)}, or a folder that "
                f"'cristae train' wrote (it has a {MANIFEST})."
            )
        self._manifest = self._read(self.path / MANIFEST)
        self.checksum = hashlib.sha256(self._manifest).hexdigest()  # covers the arrays' checksums

    @cached_property
    def model(self) -> Model:
        try:
            return self._load()
        except (ValueError, TypeError, KeyError, SafetensorError) as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            raise self.damaged(f"its {MANIFEST} is not valid ({cause})") from error

    def _load(self) -> Model:
        content = json.loads(self._manifest)
        if content["format"] != FORMAT:
            raise CristaeError(
                f"The model in {self.path} has format {content['format']}, and this cristae reads "
                f"format {FORMAT}. Upgrade cristae."
            )
        manifest = TypeAdapter(_Manifest).validate_python(content)
        loaded: dict[str, Any] = {}

        def filled(head: Any) -> Any:
            checksum = TypeAdapter(_Checksum).validate_python(head.arrays)
            if checksum not in loaded:
                path = _arrays_file(self.path, checksum)
                content = self._read(path)
                if hashlib.sha256(content).hexdigest() != checksum:
                    raise self.damaged(f"{path.name} does not match its checksum")
                loaded[checksum] = load(content)
            return replace(head, arrays=loaded[checksum])

        def stage(stage: _Stage) -> Stage:
            return Stage(tuple(map(filled, stage.heads)), stage.weights, stage.bias)

        screens = zip(manifest.screens, manifest.gates, strict=True)
        return Model(
            classes=manifest.classes,
            compartments=stage(manifest.compartments),
            floors=manifest.floors,
            screens=tuple(Screen(stage(screen), gate) for screen, gate in screens),
            presequence=stage(manifest.presequence) if manifest.presequence else None,
            cleavage=filled(manifest.cleavage) if manifest.cleavage else None,
            record=manifest.record,
        )

    def _read(self, path: Path) -> bytes:
        if not path.is_file():  # also a link to a device or a pipe, which would never end
            raise self.damaged(f"{path.name} is missing")
        return path.read_bytes()

    def damaged(self, cause: str) -> CristaeError:
        return CristaeError(
            f"The model in {self.path} is damaged: {cause}. Copy or train it again."
        )


def _arrays_file(folder: Path, checksum: str) -> Path:
    return folder / f"head-{checksum[:12]}.safetensors"
