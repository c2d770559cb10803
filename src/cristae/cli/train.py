from typing import Annotated

import typer

from cristae.cli import options
from cristae.cli.display import say, say_figures


def train(
    context: typer.Context,
    output: options.Folder,
    data: options.Data = None,
    method: options.Method = None,
    backbone: options.Backbone = None,
    config: options.ConfigFile = None,
    seed: options.Seed = None,
    figures: Annotated[
        bool, typer.Option(help="Cross-validate first, and record the strict figures.")
    ] = True,
    threads: options.Threads = None,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
    pssm_database: options.PssmDatabase = None,
    pssm_folder: options.PssmFolder = None,
) -> None:
    """Train a model on labelled proteins, for predict --model."""
    from cristae.training.train import train

    settings = options.config_of(context)
    with options.runtime_of(context) as runtime:
        model = train(
            settings, runtime, output, command=options.command_line(context), figures=figures
        )
    say(f"Wrote the model to {output}")
    say_figures(model.record["strict"])
