"""Each feature through each interface, with nothing cached but prepared weights.

python benchmarks/interfaces.py PROTEINS [--model NAME] [--sizes 1 100 all] [--reuse]

The command line is timed as a whole process. Python and the web are timed with the model loaded.
With `--reuse` only Python predicts from nothing, and the other interfaces find its results.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch
from urllib.parse import urlencode
from urllib.request import urlopen

import diskcache
from common import CRISTAE, fresh_cache, run, sample, write_fasta

import cristae
from cristae.esm.embedder import Embedder
from cristae.storage import cache_folder

WARM_UP = "MLSRAVCGTSRQLAPVLGYLGSRQKHSLPDLPYDYGALEPHINAQIMQLHHSKHHAAYVNNLNVTEEKYQEALAKGD"
# A single protein is a mitochondrial one, which goes through every stage.
SINGLE = Path(__file__).parents[1] / "examples" / "cytochrome_c1.fasta"
IMPORT = "from transformers import EsmModel"


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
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

    with patch.object(Embedder, "embed", counted):
        seconds = timed(lambda: list(predictor.stream(proteins)))
    return seconds, sum(spent) / seconds


@contextmanager
def served(model: str) -> Iterator[str]:
    command = [*CRISTAE, "serve", "--port", "0", "--model", model]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stderr.readline())[0]
            through_the_page(address, WARM_UP)
            yield address
        finally:
            server.terminate()


def other_interfaces(path: Path, model: str, address: str) -> dict[str, Callable[[], object]]:
    def command(name: str, output: str, *options: str) -> Callable[[], object]:
        return partial(run, *CRISTAE, name, path, "-o", path.with_name(output), *options)

    return {
        "predict, command line": command("predict", "out.tsv", "--model", model),
        "predict, JSON endpoint": partial(urlopen, f"{address}/api/predict", path.read_bytes()),
        "explain, command line": command("explain", "out.html", "--model", model),
        "explain, web page": partial(through_the_page, address, path.read_text()),
        "descriptors, command line": command("features", "out.npz"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("proteins", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--sizes", nargs="+", default=["1", "100", "all"])
    parser.add_argument("--reuse", action="store_true")
    arguments = parser.parse_args()
    starts = {"cristae --help": [*CRISTAE, "--help"], IMPORT: [sys.executable, "-c", IMPORT]}
    for name, command in starts.items():
        print(f"{name}\t{min(run(*command).seconds for _ in range(2)):.2f}", flush=True)

    with tempfile.TemporaryDirectory() as name:
        fresh_cache(Path(name, "cache"))
        predictor = cristae.Predictor(arguments.model)
        list(predictor.stream([cristae.Protein("warm", WARM_UP)]))
        results = diskcache.Cache(cache_folder("results"))
        with served(arguments.model) as address:
            for size in arguments.sizes:
                count = None if size == "all" else int(size)
                proteins = sample(SINGLE if count == 1 else arguments.proteins, count, seed=1)
                path = write_fasta(proteins, Path(name, "in.fasta"))
                results.clear()
                seconds, share = in_python(predictor, proteins)
                print(f"{size}\tpredict, Python\t{seconds:.2f}\t{share:.1%} embedding", flush=True)
                for feature, work in other_interfaces(path, arguments.model, address).items():
                    if not arguments.reuse:
                        results.clear()
                    print(f"{size}\t{feature}\t{timed(work):.2f}", flush=True)


if __name__ == "__main__":
    main()
