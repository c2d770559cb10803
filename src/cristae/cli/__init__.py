"""The command line. It parses arguments and displays; anything heavy is imported late."""

import os
import signal
import sys
from typing import Annotated

import typer

from cristae import __version__
from cristae.cli import cache, download, evaluate, explain, features, predict, serve, train, tune
from cristae.cli.display import say
from cristae.errors import CristaeError

_EXTRAS = {
    "train": "imblearn joblib matplotlib onnx onnxscript optuna pandas pyopal "
    "scipy sklearn tomli_w torch xgboost",
    "web": "flask waitress",
    "cluster": "distributed",
}

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    predict.predict,
    explain.explain,
    serve.serve,
    features.features,
    train.train,
    evaluate.evaluate,
    tune.tune,
    download.download,
    cache.cache,
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"cristae {__version__}")
        raise typer.Exit


@app.callback()
def _cristae(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Predict from sequence which proteins are mitochondrial, and in which compartment."""


def main(arguments: list[str] | None = None) -> None:
    """The one error boundary. Exit status: 1 bad data, 2 bad usage, 130 interrupted."""
    # A scheduler's SIGTERM tidies up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        app(arguments, prog_name="cristae", obj=arguments)
    except CristaeError as error:
        problem = str(error)
    except OSError as error:
        problem = (
            f"{error.filename}: {error.strerror}."
            if error.filename
            else f"{error.strerror or error}."
        )
    except MemoryError:
        problem = "Out of memory. Use fewer --threads, or a smaller model."
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        extra = next(
            (name for name, packages in _EXTRAS.items() if package in packages.split()), None
        )
        if extra is None:
            raise
        problem = f"This needs {package}. In cristae's folder, run: pip install '.[{extra}]'"
    say(f"cristae: {problem}")
    sys.exit(1)
