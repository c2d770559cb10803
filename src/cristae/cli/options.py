"""Arguments and options that several commands share."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from cristae.cli.display import progress_bars, say
from cristae.errors import CristaeError

if TYPE_CHECKING:
    from cristae.models.runtime import Runtime
    from cristae.training.config import Config

Inputs = Annotated[
    list[str],
    Argument(
        metavar="INPUT...",
        help="FASTA, GenPept, Swiss-Prot, CSV, TSV or xlsx; - for standard input.",
    ),
]
ModelName = Annotated[
    str,
    Option(
        "--model",
        metavar="NAME|DIR",
        help="default, fast, mito-mixer, submito-xgboost, or a model folder.",
    ),
]
AssumeMito = Annotated[
    bool, Option("--assume-mito", help="Skip the screen: all are known to be mitochondrial.")
]
Threads = Annotated[
    int | None, Option(min=1, metavar="N", help="By default, all that the job is allowed.")
]
Device = Annotated[
    Literal["auto", "cpu", "cuda"], Option(help="auto takes a GPU if PyTorch finds one.")
]
NoCache = Annotated[
    bool, Option("--no-cache", help="Neither read nor store embeddings and results.")
]
PssmDatabase = Annotated[
    Path | None, Option(metavar="DB", help="A BLAST database, for SubMito-XGBoost's PSSMs.")
]
PssmFolder = Annotated[Path | None, Option(metavar="DIR", help="Your own ASCII PSSM files.")]

Data = Annotated[
    list[str] | None, Argument(metavar="DATA...", help="Labelled files, or benchmarks' names.")
]
Folder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")]
Method = Annotated[
    Literal["cascade", "mixer", "xgboost", "logistic", "homologue", "majority"] | None,
    Option(help="By default cascade, cristae's own."),
]
Backbone = Annotated[
    str | None, Option(metavar="HUB_ID|DIR", help="8M, 35M, 150M, 650M, a Hub id or a folder.")
]
ConfigFile = Annotated[
    Path | None, Option("--config", metavar="FILE", help="Settings in TOML; options win.")
]
Protocol = Annotated[
    Literal["strict", "published"] | None,
    Option(help="strict, the default, keeps families apart; published does as the paper."),
]
Test = Annotated[
    list[str] | None, Option(metavar="DATA", help="Score this set instead of cross-validating.")
]
AlsoTrain = Annotated[
    list[str] | None, Option(metavar="DATA", help="Add to every fold, less the test families.")
]
Seed = Annotated[int | None, Option(min=0, max=2**31, metavar="N", help="By default 0.")]


def command_line(context: typer.Context) -> str:
    return shlex.join(["cristae", *context.obj])


@contextmanager
def runtime_of(context: typer.Context) -> Iterator["Runtime"]:
    """From the command's options. Each note is said once, however often the data is read."""
    from cristae.models.runtime import Runtime

    given = context.params
    paths = [
        Path(given[name]) if given[name] else None for name in ("pssm_database", "pssm_folder")
    ]
    with progress_bars() as progress:
        yield Runtime(
            given["threads"],
            given["device"],
            not given["no_cache"],
            paths[0],
            paths[1],
            progress,
            cache(say),
        )


def configs_of(context: typer.Context) -> dict[tuple[str, ...], "Config"]:
    """From `--config`, and the options that override it."""
    from cristae.io.writers import check_output
    from cristae.training.config import Config, read_study

    given: dict[str, Any] = context.params
    overrides = {
        name: value
        for name, value in given.items()
        if name in Config.model_fields and value not in (None, (), [])
    }
    configs = read_study(Path(given["config"]) if given["config"] else None, overrides)
    if not all(config.data for config in configs.values()):
        raise typer.BadParameter("name a labelled file or a benchmark", param_hint="DATA")
    folder = Path(given["output"])
    folder.mkdir(parents=True, exist_ok=True)
    inputs = [path for c in configs.values() for path in (*c.data, *c.test, *c.also_train)]
    inputs += [given[name] for name in ("predictions", "config") if given.get(name)]
    for name in ("predictions.tsv", "summary.tsv", "trials.tsv"):
        check_output(folder / name, inputs)
    return configs


def config_of(context: typer.Context) -> "Config":
    config, *others = configs_of(context).values()
    if others:
        raise CristaeError(
            "This config varies its settings. Only 'cristae evaluate' of a method runs those."
        )
    return config
