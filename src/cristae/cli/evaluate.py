from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from cristae.cli import options
from cristae.cli.display import say, say_figures


def evaluate(
    context: typer.Context,
    output: options.Folder,
    data: options.Data = None,
    method: options.Method = None,
    backbone: options.Backbone = None,
    config: options.ConfigFile = None,
    model: Annotated[str | None, Option(metavar="NAME|DIR", help="Score a trained model.")] = None,
    predictions: Annotated[
        Path | None, Option(metavar="TABLE", help="Score another tool's calls.")
    ] = None,
    trained_on: Annotated[
        list[str] | None, Option(metavar="DATA", help="What that model or tool was trained on.")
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
    """Score a method, a trained model or another tool's predictions."""
    if (model or predictions) and (
        method or backbone or test or also_train or (model and predictions)
    ):
        raise typer.BadParameter(
            "--model and --predictions are scored on DATA as they are, one at a time"
        )
    if trained_on and not (model or predictions):
        raise typer.BadParameter("--trained-on goes with --model or --predictions")
    from cristae.training import evaluation, trained

    with options.runtime_of(context) as runtime:
        if model:
            result = trained.evaluate_model(
                options.config_of(context), model, trained_on or (), runtime
            )
        elif predictions:
            result = trained.evaluate_calls(
                options.config_of(context), predictions, trained_on or (), runtime
            )
        elif () in (configs := options.configs_of(context)):
            result = evaluation.evaluate_method(configs[()], runtime, output)
        else:
            evaluation.run_study(configs, runtime, output)
            say(f"Wrote {len(configs)} runs and their summary to {output / 'summary.tsv'}")
            return
    result.save(output)
    if overlap := result.metrics.get("overlap"):
        say(
            f"{overlap['homologue_at_30']:,} of {overlap['proteins']:,} proteins are in the "
            "training data or have a homologue there. Strict figures leave those out."
        )
    say(f"Wrote {output / 'report.html'}")
    say_figures(evaluation.headline(result.metrics))
