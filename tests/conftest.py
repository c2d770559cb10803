import os
import random
from pathlib import Path

import pytest
from hypothesis import settings

from cristae.cli import main
from cristae.io.sequences import read_proteins

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.register_profile("fuzz", deadline=None, max_examples=3000, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CRISTAE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets. Tests that need it skip without it."""
    folder = Path(os.environ.get("CRISTAE_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("set CRISTAE_DATA to the folder of public data sets")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CRISTAE_DATA", str(folder))
        yield folder


@pytest.fixture(scope="session")
def example():
    return Path(__file__).parents[1] / "examples" / "proteins.fasta"


@pytest.fixture(scope="session")
def known(example):
    """The example's sequences by entry name, such as CY1."""
    return {p.id.split("|")[2].split("_")[0]: p.sequence for p in read_proteins([example])}


def random_protein(rng, length, letters="ACDEFGHIKLMNPQRSTVWY"):
    return "M" + "".join(rng.choices(letters, k=length - 1))


@pytest.fixture(scope="session")
def made_up():
    """Make `count` unrelated proteins, the same each time."""

    def make(count, length=60, seed=0):
        rng = random.Random(seed)
        return [random_protein(rng, length) for _ in range(count)]

    return make


@pytest.fixture(scope="session")
def toy():
    """Sequences and labels: 12 unrelated proteins a class, each class with its own N-terminus."""
    rng = random.Random(1)
    flavours = {
        "outer_membrane": "LIVFAG",
        "intermembrane_space": "CEDQNK",
        "inner_membrane": "WYGPTM",
        "matrix": "RSLAKT",
    }
    labels = [label for label in flavours for _ in range(12)]
    starts = [random_protein(rng, 20, flavours[label]) for label in labels]
    return [start + random_protein(rng, 45) for start in starts], labels


@pytest.fixture(scope="session")
def toy_file(toy, tmp_path_factory):
    path = tmp_path_factory.mktemp("toy") / "toy.fasta"
    records = enumerate(zip(*toy, strict=True))
    path.write_text("".join(f">p{n}[{label}]\n{sequence}\n" for n, (sequence, label) in records))
    return path


@pytest.fixture
def cristae(capsys):
    """Run the command line in this process. Gives the exit status, standard output and error."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return stopped.value.code, *capsys.readouterr()

    return run
