import bz2
import gzip
import io
import lzma
import sys

import pytest

from cristae.errors import CristaeError
from cristae.io.destinations import check_output, open_output


@pytest.mark.parametrize(
    ("suffix", "unpack"),
    [("", bytes), (".gz", gzip.decompress), (".bz2", bz2.decompress), (".xz", lzma.decompress)],
)
def test_output_is_utf8_and_packed_as_its_name_says(tmp_path, suffix, unpack):
    with open_output(path := tmp_path / f"out.tsv{suffix}", []) as stream:
        stream.write("β\n")
        assert not path.exists()
    assert unpack(path.read_bytes()) == "β\n".encode()


def test_standard_output_is_utf8_in_any_locale(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(raw := io.BytesIO(), "ascii"))
    with open_output(None, []) as stream:
        stream.write("β\n")
    assert raw.getvalue() == "β\n".encode()


def test_an_interrupted_run_leaves_the_earlier_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out.tsv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), open_output(path, []) as stream:
        stream.write("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("", "folder"),
        ("absent/out.tsv", "cannot be written"),
        ("in.fa/out.tsv", "cannot be written"),
        ("in.fa", "also an input"),
        ("link.fa", "also an input"),
        ("out.xlsx", "not written"),
    ],
)
def test_a_bad_path_is_refused_before_computing(tmp_path, name, cause):
    (input := tmp_path / "in.fa").touch()
    (tmp_path / "link.fa").symlink_to(input)
    with pytest.raises(CristaeError, match=cause), open_output(tmp_path / name, ["-", input]):
        pytest.fail("the block ran")


def test_the_file_behind_standard_input_is_an_input(tmp_path, monkeypatch):
    (path := tmp_path / "in.fa").touch()
    with path.open() as redirected, pytest.raises(CristaeError, match="also an input"):
        monkeypatch.setattr(sys, "stdin", redirected)
        check_output(path, ["-"])
