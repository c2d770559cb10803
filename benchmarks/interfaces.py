"""Each feature through each interface, with nothing cached but prepared weights.

python benchmarks/interfaces.py PROTEINS [--model NAME] [--sizes 1 100 6000]

The command line is timed as a whole process. Python and the web are timed with the model loaded.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import diskcache
from common import CRISTAE, fresh_cache, run, sample, write_fasta

import cristae
from cristae.esm.embedder import Embedder
from cristae.storage import cache_folder

WARM_UP = "MLSRAVCGTSRQLAPVLGYLGSRQKHSLPDLPYDYGALEPHINAQIMQLHHSKHHAAYVNNLNVTEEKYQEALAKGD"


def timed(work: Callable, *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def through_the_page(address: str, fasta: str) -> None:
    job = json.load(urlopen(f"{address}/jobs", urlencode({"sequences": fasta}).encode()))
    urlopen(f"{address}/jobs/{job['id']}/report.html").read()


def in_python(predictor: cristae.Predictor, proteins: list) -> tuple[float, float]:
    """Seconds, and the share of them spent embedding."""
    embed, spent = Embedder.embed, []

    def counted(*arguments: object) -> list:
        start = time.perf_counter()
        found = embed(*arguments)
        spent.append(time.perf_counter() - start)
        return found

    Embedder.embed = counted
    seconds = timed(list, predictor.stream(proteins))
    Embedder.embed = embed
    return seconds, sum(spent) / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("proteins", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 100])
    arguments = parser.parse_args()
    model = ("--model", arguments.model)
    for name, command in (
        ("cristae --help", [*CRISTAE, "--help"]),
        (
            "from transformers import EsmModel",
            [sys.executable, "-c", "from transformers import EsmModel"],
        ),
    ):
        print(f"{name}\t{min(run(*command).seconds for _ in range(3)):.2f}", flush=True)

    predictor = cristae.Predictor(arguments.model, cache=False)
    list(predictor.stream([cristae.Protein("warm", WARM_UP)]))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fresh_cache(folder / "cache")
        with subprocess.Popen(
            [*CRISTAE, "serve", "--port", "0", *model], stderr=subprocess.PIPE, text=True
        ) as server:
            try:
                address = re.search(r"http://\S+", server.stderr.readline())[0]
                through_the_page(address, WARM_UP)
                for size in arguments.sizes:
                    # A single protein is a mitochondrial one, which goes through every stage.
                    example = Path(__file__).parents[1] / "examples" / "cytochrome_c1.fasta"
                    proteins = sample(example if size == 1 else arguments.proteins, size, seed=size)
                    path = write_fasta(proteins, folder / "in.fasta")
                    fresh = (*model, "--no-cache")
                    seconds, share = in_python(predictor, proteins)
                    figures = {
                        "predict, Python": seconds,
                        "  share spent embedding": share,
                        "predict, command line": run(*CRISTAE, "predict", path, *fresh).seconds,
                        "predict, JSON endpoint": timed(
                            urlopen, f"{address}/api/predict", path.read_bytes()
                        ),
                        "explain, command line": run(
                            *CRISTAE, "explain", path, *fresh, "-o", folder / "r.html"
                        ).seconds,
                    }
                    diskcache.Cache(cache_folder("results")).clear()
                    figures["explain, web page"] = timed(
                        through_the_page, address, path.read_text()
                    )
                    figures["descriptors, command line"] = run(
                        *CRISTAE, "features", path, "-o", folder / "f.tsv"
                    ).seconds
                    for feature, value in figures.items():
                        print(f"{size}\t{feature}\t{value:.2f}", flush=True)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
