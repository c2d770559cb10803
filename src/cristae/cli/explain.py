from pathlib import Path
from typing import Annotated

from typer import Option

from cristae.cli import options
from cristae.cli.display import progress_bars, say


def explain(
    inputs: options.Inputs,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The HTML report.")],
    variant: Annotated[
        list[str] | None,
        Option(metavar="[ID:]CHANGE", help="In HGVS notation: p.Arg10Pro, p.Leu2_Met46del."),
    ] = None,
    tag: Annotated[
        list[str] | None, Option(metavar="[ID:]END:TAG", help="N:GFP, C:FLAG, or N: and residues.")
    ] = None,
    only: Annotated[
        list[str] | None, Option(metavar="ID", help="Give details of these proteins.")
    ] = None,
    details: Annotated[
        int, Option(min=0, metavar="N", help="Otherwise, of this many at most.")
    ] = 25,
    model: options.ModelName = "default",
    assume_mito: options.AssumeMito = False,
    threads: options.Threads = None,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
) -> None:
    """Write a report that shows why, and what a variant or a tag would change."""
    from cristae.explain.explanation import survey
    from cristae.explain.variants import constructs, find_proteins
    from cristae.io.sequences import read_proteins, require_usable
    from cristae.io.writers import open_output
    from cristae.predictor import Predictor
    from cristae.web.report import render_report

    with open_output(output, inputs) as stream, progress_bars() as progress:
        proteins = list(read_proteins(inputs))
        require_usable(proteins)
        changed = constructs(proteins, variant or (), tag or ())
        chosen = [row for id in only or () for row in find_proteins(proteins, id)]
        predictor = Predictor(
            model,
            assume_mito=assume_mito,
            threads=threads,
            device=device,
            cache=not no_cache,
            progress=progress,
        )
        predictions, explained = survey(
            predictor,
            proteins,
            details=details,
            chosen=chosen,
            constructs=changed,
            progress=predictor.job.runtime.report,
        )
        stream.write(render_report(predictions, explained, Path(model).name))
    for row in changed:
        for each in (explained[row], *explained[row].constructs):
            found = each.prediction
            signal = (
                "" if found.p_presequence is None else f", p_presequence {found.p_presequence:.2f}"
            )
            say(f"{found.protein.id}: {found.prediction}{signal}")
    say(f"Wrote {output}, with details for {len(explained):,} of {len(predictions):,}")
