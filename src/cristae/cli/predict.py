import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from cristae import __version__
from cristae.cli import options
from cristae.cli.display import progress_bars, say


def predict(
    context: typer.Context,
    inputs: options.Inputs,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="By default, standard output.")
    ] = None,
    format: Annotated[
        Literal["tsv", "csv", "json", "gff3", "fasta"] | None,
        Option(help="By default, from the output's suffix."),
    ] = None,
    model: options.ModelName = "default",
    assume_mito: options.AssumeMito = False,
    ids: Annotated[
        Path | None,
        Option(metavar="TABLE", help="Annotate this accession list, or MaxQuant or DIA-NN table."),
    ] = None,
    threads: options.Threads = None,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    pssm_database: options.PssmDatabase = None,
    pssm_folder: options.PssmFolder = None,
) -> None:
    """Say which proteins are mitochondrial, and where they sit."""
    from cristae.io.id_tables import IdTable
    from cristae.io.sequences import read_proteins, require_usable
    from cristae.io.writers import format_for, open_output, write_predictions
    from cristae.predictor import LENDS_SCREEN, Predictor
    from cristae.protein import NOT_MITOCHONDRIAL, SKIPPED, Compartment, Prediction

    chosen = format or format_for(output)
    if ids and chosen not in ("tsv", "csv"):
        raise typer.BadParameter("--ids writes a table: tsv or csv", param_hint="--format")
    start = time.perf_counter()
    counts = Counter[str](dict.fromkeys([*Compartment, NOT_MITOCHONDRIAL, SKIPPED], 0))
    # Rows on the terminal are their own progress, and bars would garble them.
    bars = progress_bars(output is not None or not sys.stdout.isatty())
    with open_output(output, [*inputs, *filter(None, [ids])]) as stream, bars as progress:
        table = IdTable.read(ids) if ids else None
        proteins: Any = read_proteins(inputs)
        if table:
            proteins = table.resolve(proteins)
            if missing := table.unresolved:
                say(f"Not found in the sequences ({len(missing):,}): {', '.join(missing[:10])}")
        predictor = Predictor(
            model,
            assume_mito=assume_mito,
            threads=threads,
            device=device,
            cache=not no_cache,
            scheduler=scheduler,
            pssm_database=pssm_database,
            pssm_folder=pssm_folder,
            progress=progress,
        )
        if predictor.job.borrows_screen:
            say(f"{model} has no mitochondrial screen, so that of {LENDS_SCREEN} goes first.")
        run = {
            "cristae": __version__,
            "command": options.command_line(context),
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "inputs": inputs,
            **predictor.job.describe(),
            "counts": counts,
        }

        def counted(predictions: Iterable[Prediction]) -> Iterator[Prediction]:
            for prediction in predictions:
                counts[prediction.prediction] += 1
                predictor.job.runtime.report("Proteins", counts.total(), len(proteins))
                yield prediction

        predictor.job.runtime.report("Proteins", 0, len(proteins))
        predictions = counted(predictor.stream(proteins))
        if table:
            table.write(predictions, stream, chosen)
        else:
            write_predictions(predictions, stream, chosen, run)

    seconds = time.perf_counter() - start
    say(f"{counts.total():,} records read, {counts[SKIPPED]:,} skipped, in {seconds:.1f} s")
    require_usable(proteins)
    for name in (*Compartment, *(() if assume_mito else (NOT_MITOCHONDRIAL,))):
        say(f"  {name:<20}{counts[name]:>8,}")
