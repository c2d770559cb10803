from typing import Annotated

from typer import Option

from cristae.cli import options
from cristae.cli.display import progress_bars, say


def download(
    model: Annotated[
        list[str] | None, Option(metavar="NAME|DIR", help="By default, all the bundled models.")
    ] = None,
    backbone: Annotated[
        list[str] | None, Option(metavar="HUB_ID|DIR", help="A whole backbone, to train with.")
    ] = None,
    benchmarks: Annotated[bool, Option("--benchmarks", help="The six benchmarks too.")] = False,
    device: options.Device = "cpu",
) -> None:
    """Fetch and prepare all that an offline machine needs."""
    from cristae.esm.backbone import find_backbone
    from cristae.esm.views import Encoding, View
    from cristae.esm.weights import prepare
    from cristae.io.benchmarks import BENCHMARKS, load_benchmark
    from cristae.models.folder import BUNDLED
    from cristae.models.runtime import Runtime
    from cristae.predictor import Job
    from cristae.storage import cache_folder

    names = model or (() if backbone else BUNDLED)
    views = [view for name in names for view in Job(name, False, Runtime()).model.views]
    views += [View(Encoding(whole), whole.depth) for whole in map(find_backbone, backbone or ())]
    with progress_bars() as progress:
        prepare(views, device, progress)
    for name in BENCHMARKS if benchmarks else ():
        load_benchmark(name)
    root = cache_folder("weights").parent
    say(f"Ready. For an offline machine, copy {root} and set CRISTAE_CACHE to the copy.")
