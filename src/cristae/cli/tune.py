from typing import Annotated

import typer
from typer import Option

from cristae.cli import options
from cristae.cli.display import say, say_figures


def tune(
    context: typer.Context,
    output: options.Folder,
    data: options.Data = None,
    method: options.Method = None,
    backbone: options.Backbone = None,
    config: options.ConfigFile = None,
    trials: Annotated[
        int | None, Option(min=1, metavar="N", help="By default 50, or the whole grid.")
    ] = None,
    inner_splits: Annotated[
        int, Option(min=1, max=5, metavar="N", help="Inner folds scored in a trial.")
    ] = 1,
    storage: Annotated[
        str | None, Option(metavar="URL", help="An Optuna database; by default a file in DIR.")
    ] = None,
    protocol: options.Protocol = None,
    test: options.Test = None,
    also_train: options.AlsoTrain = None,
    seed: options.Seed = None,
    threads: options.Threads = None,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
    pssm_database: options.PssmDatabase = None,
    pssm_folder: options.PssmFolder = None,
) -> None:
    """Search a method's parameters. Run it again to resume, or twice at once to share the work."""
    from cristae.training.evaluation import headline
    from cristae.training.tuning import tune

    settings = options.config_of(context)
    with options.runtime_of(context) as runtime:
        result = tune(
            settings, runtime, output, trials=trials, inner_splits=inner_splits, storage=storage
        )
    say(f"Wrote {output / 'best.toml'} and {output / 'report.html'}")
    say_figures(headline(result.metrics))
