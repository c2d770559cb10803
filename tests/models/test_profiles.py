import os
import shutil
import subprocess
import time

import diskcache
import numpy as np
import pytest

from cristae.descriptors import AMINO_ACIDS
from cristae.errors import CristaeError
from cristae.models.profiles import NO_HITS, Profiles, blosum62_rows
from cristae.storage import cache_folder

BLAST_ORDER = "ARNDCQEGHILKMFPSTWYV"
PROTEIN = "MLSRAVCGTSRQLAPALGYW"


def pssm_text(sequence, shift=0):
    """A PSSM as psiblast lays it out. Row i scores i + shift for R, -10 for N and else 0."""
    lines = ["", "Last position-specific scoring matrix computed", " " * 9]
    lines[-1] += "".join(f"{letter:>4}" for letter in BLAST_ORDER * 2)
    for index, residue in enumerate(sequence):
        numbers = [0, index + shift, -10] + [0] * 37
        lines.append(f"{index + 1:5} {residue}  {''.join(f'{n:3}' for n in numbers)}  0.10 0.00")
    return "\n".join([*lines, "", "      K         Lambda", "PSI Gapped   0.0410    0.2670", ""])


def test_with_no_database_a_profile_is_blosum62_rows_with_no_note():
    profiles = Profiles()
    [profile] = profiles.get(["WAUX"])
    assert (profiles.source, profiles.database_id, profile.note) == ("blosum62", "", "")
    columns = [AMINO_ACIDS.index(letter) for letter in "WAC"]
    assert profile.scores[:, columns].tolist() == [
        [11, -3, -2],
        [-3, 4, 0],
        [-2, 0, 9],
        [-2, 0, -2],
    ]


def test_progress_counts_every_protein_even_repeats():
    counts = []
    Profiles().get([PROTEIN, "ACDEFGHIKL", PROTEIN], counts.append)
    assert counts == [2, 1]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_are_matched_by_their_sequence_and_put_in_our_column_order(tmp_path, newline):
    (tmp_path / "a.pssm").write_text(pssm_text(PROTEIN[::-1], shift=5), newline=newline)
    (tmp_path / "any name").write_text(pssm_text(PROTEIN), newline=newline)
    (tmp_path / "notes.bin").write_bytes(b"\xff\x00 not a PSSM")
    profiles = Profiles(pssm_folder=tmp_path)
    first, second = profiles.get([PROTEIN, PROTEIN[::-1]])
    assert profiles.source == "psiblast"
    assert first.scores[:, AMINO_ACIDS.index("R")].tolist() == list(range(20))
    assert second.scores[:, AMINO_ACIDS.index("R")].tolist() == list(range(5, 25))
    assert (first.scores[:, AMINO_ACIDS.index("N")] == -10).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (pssm_text("ACDEFGHIKL"), "No file in .* holds its sequence"),
        ("", "such as p.pssm, hold no ASCII PSSM"),
        (pssm_text(PROTEIN).split("   13 L")[0] + "   13 L  0 1", "cut short after residue 12"),
        (pssm_text(PROTEIN[:14] + "W" + PROTEIN[15:]), "p.pssm, has 20 .* from residue 15"),
        (pssm_text(PROTEIN[:15]), "p.pssm, has 15 .* from residue 16"),
    ],
    ids=["missing", "empty", "truncated", "mutant", "fragment"],
)
def test_a_protein_without_its_own_file_is_refused_with_the_cause(tmp_path, text, message):
    (tmp_path / "p.pssm").write_text(text)
    with pytest.raises(CristaeError, match=f"No PSSM for 1 of 1 .*{PROTEIN}.*{message}"):
        Profiles(pssm_folder=tmp_path).get([PROTEIN])


def test_two_files_that_disagree_on_one_sequence_are_refused(tmp_path):
    (tmp_path / "a").write_text(pssm_text(PROTEIN))
    (tmp_path / "b").write_text(pssm_text(PROTEIN, shift=1))
    with pytest.raises(CristaeError, match="different scores"):
        Profiles(pssm_folder=tmp_path).get([PROTEIN])


def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(CristaeError, match="not a folder"):
        Profiles(pssm_folder=tmp_path / "absent").get([PROTEIN])


def test_without_blast_the_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CristaeError, match="Install NCBI BLAST"):
        Profiles(tmp_path / "database").get([PROTEIN])


def mutate(sequence, share, rng):
    return "".join(rng.choice(list(AMINO_ACIDS)) if rng.random() < share else r for r in sequence)


QUERY, STRANGER = (mutate("A" * 120, 1, np.random.default_rng(seed)) for seed in (1, 2))


def blast(*command):
    environment = os.environ | {"BLAST_USAGE_REPORT": "false"}
    subprocess.run(command, check=True, capture_output=True, env=environment)


def build_database(folder, members):
    """A family that drifts away from QUERY, so that each iteration finds more of it."""
    rng = np.random.default_rng(0)
    family = [QUERY]
    for _ in range(members):
        family.append(mutate(family[-1], 0.12, rng))
    fasta = folder / "family"
    fasta.write_text("".join(f">p{i}\n{sequence}\n" for i, sequence in enumerate(family)))
    blast("makeblastdb", "-dbtype", "prot", "-in", fasta)
    return fasta


@pytest.fixture(scope="module")
def shared_database(tmp_path_factory):
    if not shutil.which("psiblast"):
        pytest.skip("install NCBI BLAST+")
    return build_database(tmp_path_factory.mktemp("blast"), members=40)


@pytest.fixture
def database(shared_database, tmp_path, monkeypatch):
    monkeypatch.setenv("CRISTAE_CACHE", str(tmp_path / "cache"))
    return shared_database


@pytest.fixture
def replace_psiblast(tmp_path, monkeypatch):
    def replace(script):
        program = tmp_path / "psiblast"
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    return replace


def test_a_search_gives_the_pssm_of_three_plain_iterations(database, tmp_path):
    (tmp_path / "query").write_text(f">query\n{QUERY}\n")
    files = ("-query", tmp_path / "query", "-out_ascii_pssm", tmp_path / "plain.pssm")
    blast("psiblast", "-db", database, "-num_iterations", "3", "-evalue", "0.001", *files)
    [plain] = Profiles(pssm_folder=tmp_path).get([QUERY])
    [ours] = Profiles(database).get([QUERY])
    assert np.array_equal(ours.scores, plain.scores)
    assert not np.array_equal(ours.scores, blosum62_rows(QUERY))


def test_rare_letters_are_searched_and_no_hits_give_blosum62_with_a_note(database):
    rare = QUERY[:50] + "UOBZJX" + QUERY[56:]
    counts = []
    sequences = [STRANGER, rare, "X" * 10]
    lonely, found, unknown = Profiles(database, threads=2).get(sequences, counts.append)
    assert (lonely.note, found.note, unknown.note, counts) == (NO_HITS, "", NO_HITS, [1, 1, 1])
    assert np.array_equal(lonely.scores, blosum62_rows(STRANGER))
    assert found.scores.shape == (120, 20)
    assert np.abs(found.scores).max() < 20


def test_finished_searches_are_not_run_again_even_after_a_move(
    database, replace_psiblast, tmp_path
):
    before = Profiles(database).get([QUERY, STRANGER])
    moved = shutil.copytree(database.parent, tmp_path / "moved") / database.name
    replace_psiblast("exit 1")
    after = Profiles(moved).get([QUERY, STRANGER])
    assert [profile.note for profile in after] == ["", NO_HITS]
    assert np.array_equal(before[0].scores, after[0].scores)


def stored():
    return diskcache.Cache(cache_folder("pssm"))


def test_another_database_or_a_damaged_cache_entry_is_searched_afresh(database, tmp_path):
    [first] = Profiles(database).get([QUERY])
    [key] = entries = stored()
    entries[key] = entries[key][:80]
    [again] = Profiles(database).get([QUERY])
    [other] = Profiles(build_database(tmp_path, members=3)).get([QUERY])
    assert np.array_equal(again.scores, first.scores)
    assert not np.array_equal(other.scores, first.scores)


def test_a_database_under_a_path_with_spaces_is_searched_and_described_without_it(
    database, tmp_path
):
    profiles = Profiles(shutil.copytree(database.parent, tmp_path / "my données") / database.name)
    assert profiles.database_id == "family (41 sequences, 4,920 residues)"
    assert profiles.get([QUERY])[0].note == ""


def test_the_database_is_searched_only_for_what_the_folder_lacks(database, tmp_path):
    (tmp_path / "p.pssm").write_text(pssm_text(PROTEIN))
    from_file, searched = Profiles(database, tmp_path).get([PROTEIN, STRANGER])
    assert (from_file.scores.min(), searched.note) == (-10, NO_HITS)


def test_a_plain_fasta_is_refused_as_a_database(database, tmp_path):
    with pytest.raises(CristaeError, match="makeblastdb"):
        Profiles(shutil.copy(database, tmp_path)).get([QUERY])


def test_a_failed_search_is_reported_and_not_cached(database, replace_psiblast, tmp_path):
    replace_psiblast("echo Out of memory >&2; exit 4")
    with pytest.raises(CristaeError, match="Out of memory"):
        Profiles(database).get([QUERY])
    assert len(stored()) == 0


def test_an_interrupt_kills_the_searches_that_are_running(database, replace_psiblast, tmp_path):
    Profiles(database).get([STRANGER])
    record = tmp_path / "pid"
    replace_psiblast(f"echo $$ > '{record}.new'; mv '{record}.new' '{record}'; exec sleep 60")

    def interrupt(count):
        while not record.exists():
            time.sleep(0.01)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Profiles(database, threads=2).get([STRANGER, QUERY], interrupt)
    with pytest.raises(ProcessLookupError):
        os.kill(int(record.read_text()), 0)
    assert len(stored()) == 1
