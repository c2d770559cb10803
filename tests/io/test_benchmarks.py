import hashlib
import threading
from collections import Counter
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from cristae.errors import CristaeError
from cristae.io import benchmarks
from cristae.io.benchmarks import load_benchmark

FASTA = b">sp|Q14061|COX17_HUMAN[Intermembrane_Space]\nMPGLVDSNPAPPESQEKKPLKPCC\n"


@pytest.fixture
def served_file(tmp_path, monkeypatch):
    """A loopback server stands in for GitHub, with one small benchmark."""
    (file := tmp_path / "SM424-18.fasta").write_bytes(FASTA)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(benchmarks, "HOST", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setitem(benchmarks.DOWNLOADS, file.name, (".", hashlib.sha256(FASTA).hexdigest()))
    monkeypatch.delenv("CRISTAE_DATA", raising=False)
    monkeypatch.setenv("CRISTAE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield file
    server.shutdown()
    server.server_close()


def test_a_benchmark_is_downloaded_once(served_file):
    first = load_benchmark("sm424-18")
    served_file.unlink()
    assert load_benchmark("SM424-18") == first
    assert [protein.id for protein in first.proteins] == ["Q14061"]


def test_a_damaged_copy_is_downloaded_again(served_file, tmp_path):
    first = load_benchmark("SM424-18")
    (tmp_path / "cache" / "benchmarks" / served_file.name).write_bytes(FASTA[:-5])
    assert load_benchmark("SM424-18") == first


def test_a_changed_download_is_refused_and_not_kept(served_file, tmp_path):
    served_file.write_bytes(FASTA[:-5])
    with pytest.raises(CristaeError, match="checksum"):
        load_benchmark("SM424-18")
    assert list((tmp_path / "cache" / "benchmarks").iterdir()) == []


@pytest.mark.parametrize("name", ["SM424-18", "swissprot"])
def test_a_set_that_cannot_be_had_says_where_to_put_it(served_file, name):
    served_file.unlink()
    with pytest.raises(CristaeError, match="CRISTAE_DATA"):
        load_benchmark(name)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(CristaeError, match="SubMitoPred"):
        load_benchmark("M1")


def test_the_pinned_checksums_are_those_of_the_published_files(data):
    for file, (_, checksum) in benchmarks.DOWNLOADS.items():
        assert hashlib.sha256((data / "benchmarks" / file).read_bytes()).hexdigest() == checksum


@pytest.mark.parametrize(
    ("name", "counts", "total"),
    [
        ("SM424-18", [135, 190, 74, 25], 424),
        ("SubMitoPred", [174, 282, 82, 32], 570),
        ("M983", [177, 661, 145, 0], 983),
        ("M317", [145, 131, 41, 0], 317),
        ("M495", [132, 254, 109, 0], 495),
        ("M4-585", [164, 260, 99, 36], 585),
        ("plant", [43, 106, 23, 0], 172),
        ("non-plant", [411, 940, 272, 0], 1623),
        ("swissprot", [285, 502, 193, 74], 31_880 - 166),  # less the peptides under 10 residues
    ],
)
def test_each_set_has_its_published_size(data, name, counts, total):
    proteins = load_benchmark(name).proteins
    found = Counter(protein.labels for protein in proteins)
    order = ["matrix", "inner_membrane", "outer_membrane", "intermembrane_space"]
    assert [found[frozenset([label])] for label in order] == counts
    assert len(proteins) == total
    assert not any(set(protein.id) & set("|[") for protein in proteins)
