"""The settings of a training, evaluation or tuning run, and the study files that hold them."""

import itertools
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    TypeAdapter,
    ValidationError,
)

from cristae.errors import CristaeError
from cristae.models.runtime import Runtime
from cristae.training.baselines import Majority, NearestHomologue, PooledLogistic
from cristae.training.cascade import Cascade
from cristae.training.estimator import AtLeastTwo, SequenceClassifier
from cristae.training.mito_mixer import PRESETS, MitoMixer
from cristae.training.submito_xgboost import SubMitoXGBoost

METHODS: dict[str, Any] = {
    "cascade": Cascade,
    "mixer": MitoMixer,
    "xgboost": SubMitoXGBoost,
    "logistic": PooledLogistic,
    "homologue": NearestHomologue,
    "majority": Majority,
}


class Config(BaseModel):
    """docs/evaluation.md explains each key."""

    model_config = ConfigDict(extra="forbid")

    data: list[str] = []
    also_train: list[str] = []
    test: list[str] = []
    only: list[str] = []
    method: str = "cascade"
    preset: str | None = None
    backbone: str | None = None
    parameters: dict[str, Any] = {}
    protocol: Literal["strict", "published"] = "strict"
    folds: AtLeastTwo | Literal["leave-one-out"] = 5
    seed: NonNegativeInt = 0
    shuffle_labels: bool = False
    negatives: PositiveInt | None = None
    presequences: bool = False

    def estimator(self, runtime: Runtime) -> SequenceClassifier:
        if self.method not in METHODS:
            raise CristaeError(
                f"No method is named {self.method!r}. Choose from {', '.join(METHODS)}."
            )
        if self.preset and (self.method != "mixer" or self.preset not in PRESETS):
            raise CristaeError(f"The presets are {', '.join(PRESETS)}, for the method mixer.")
        method = METHODS[self.method]
        hints = get_type_hints(method, include_extras=True)
        known = [field.name for field in fields(method) if field.name != "runtime"]
        values: dict[str, Any] = {"seed": self.seed} if "seed" in known else {}
        values |= PRESETS.get(self.preset or "", {}) | self.parameters
        if self.backbone and "backbone" in known:
            values["backbone"] = self.backbone
        for name, value in values.items():
            if name not in known:
                raise CristaeError(
                    f"{self.method} has no parameter {name!r}. "
                    f"It has: {', '.join(known) or 'none'}."
                )
            try:
                values[name] = TypeAdapter(hints[name]).validate_python(value)
            except ValidationError as error:
                raise CristaeError(f"{name} = {value!r}: {error.errors()[0]['msg']}.") from None
        return method(**values, runtime=runtime)


class _Change(BaseModel, extra="allow"):
    """Keys of a `Config`, which are checked once they have been merged."""

    parameters: dict[str, Any] = {}


class _Outline(_Change):
    vary: dict[str, Annotated[list[Any] | dict[str, _Change], Field(min_length=1)]] = {}


def read_study(path: Path | None, overrides: dict[str, Any]) -> dict[tuple[str, ...], Config]:
    """A config for each combination of a study's `vary` axes, named by its place on each.

    An axis is a list of values for the key that names it, or a table of named sets of keys.
    `overrides` come last.
    """
    try:
        base = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise CristaeError(f"{path} is not TOML in UTF-8: {error}.") from None
    with _explained(path):
        outline = _Outline(**base)
    base.pop("vary", None)
    axes = [_axis(name, values) for name, values in outline.vary.items()]
    # An option that a study varies chooses among its runs, so that each keeps its true name.
    for key, value in overrides.items():
        wanted = list(value) if isinstance(value, tuple) else value
        for axis in (axis for axis in axes if any(key in change for change in axis.values())):
            for name in [name for name in axis if axis[name].get(key, base.get(key)) != wanted]:
                del axis[name]
            if not axis:
                raise CristaeError(f"{path} varies {key}, and has no run where it is {value}.")
    configs = {}
    for combination in itertools.product(*(axis.items() for axis in axes)):
        settings = base
        for change in (*(change for _, change in combination), overrides):
            parameters = settings.get("parameters", {}) | change.get("parameters", {})
            settings = settings | change | {"parameters": parameters}
        with _explained(path):
            configs[tuple(name for name, _ in combination)] = Config(**settings)
    return configs


@contextmanager
def _explained(path: Path | None) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        hint = " A method's settings go under [parameters]." * (first["type"] == "extra_forbidden")
        raise CristaeError(
            f"{path or 'Options'}: {first['loc'][0]}: {first['msg']}.{hint}"
        ) from None


def _axis(key: str, values: list | dict) -> dict[str, dict[str, Any]]:
    if isinstance(values, dict):
        return {name: change.model_dump() for name, change in values.items()}
    if key in ("data", "test"):
        return {str(value): {key: [value]} for value in values}
    if key in Config.model_fields and key != "parameters":
        return {
            value if isinstance(value, str) else f"{key}={value}": {key: value} for value in values
        }
    return {f"{key}={value}": {"parameters": {key: value}} for value in values}
