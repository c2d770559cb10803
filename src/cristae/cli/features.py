from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from cristae.cli import options


def features(
    context: typer.Context,
    inputs: options.Inputs,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help=".tsv, .csv or .npz")],
    kind: Annotated[
        Literal["descriptors", "embeddings"] | None,
        Option(help="By default descriptors, unless --backbone is given."),
    ] = None,
    descriptor: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="dipeptide, pseaac, autocorrelation or bigram; by default all."
        ),
    ] = None,
    backbone: options.Backbone = None,
    layer: Annotated[
        list[int] | None, Option(metavar="N", min=1, help="By default the last.")
    ] = None,
    pool: Annotated[
        list[str] | None, Option(metavar="NAME", help="mean (the default), first_20, max…")
    ] = None,
    precision: Literal["int8", "fp32"] = "int8",
    threads: options.Threads = None,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
    pssm_database: options.PssmDatabase = None,
    pssm_folder: options.PssmFolder = None,
) -> None:
    """Export descriptors or ESM-2 embeddings, a row for each protein."""
    from cristae.descriptors import KINDS, Descriptors
    from cristae.io.sequences import read_proteins
    from cristae.io.writers import check_output
    from cristae.models.feature_export import export_features
    from cristae.models.features import described, embedded

    embeddings = kind == "embeddings" or bool(backbone or layer or pool)
    if embeddings and (kind == "descriptors" or descriptor):
        raise typer.BadParameter("choose descriptors or embeddings, one a run")
    check_output(output, inputs)
    proteins = read_proteins(inputs)
    with options.runtime_of(context) as runtime:
        chosen = (
            embedded(backbone or "35M", layer, pool or ["mean"], precision)
            if embeddings
            else described(Descriptors(tuple(descriptor or KINDS)), "blosum62", runtime)
        )
        export_features(chosen, proteins, runtime, output)
