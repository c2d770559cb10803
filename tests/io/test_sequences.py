import bz2
import gzip
import io
import lzma
import os
import sys
import threading
import tracemalloc
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cristae.errors import CristaeError
from cristae.io.sequences import parse_proteins, read_proteins
from cristae.protein import Protein

EXAMPLES = Path(__file__).parents[2] / "examples" / "proteins.fasta"
COX17 = "MPGLVDSNPAPPESQEKKPLKPCCACPETKKARDACIIEKGEEHCGHLIEAHKECMRALGFKI"
H4 = "MSGRGKGGKGLGKGGAKRHRKILRDNIQGITKPAIRRLARRGGVKRISGL"
FASTA = f">a protéine d’import\n{COX17}\n>b\n{H4}\n"
PROTEINS = [Protein("a", COX17, "protéine d’import"), Protein("b", H4)]
GENPEPT = f"""\
LOCUS       NP_000001                 50 aa            linear   PRI 01-JAN-2020
DEFINITION  histone.
ACCESSION   NP_000001
VERSION     NP_000001.1
FEATURES             Location/Qualifiers
     Protein         1..50
                     /note="A STRANGE ACID"
ORIGIN
        1 {H4.lower()}
//
"""
SWISSPROT = f"""\
ID   COX17_HUMAN             Reviewed;          63 AA.
AC   Q14061;
DE   RecName: Full=Copper chaperone; Flags: Fragment;
SQ   SEQUENCE   63 AA;  6915 MW;  0000000000000000 CRC64;
     {COX17}
//
"""


def wrap(sequence, width, separator="\n"):
    return separator.join(sequence[at : at + width] for at in range(0, len(sequence), width))


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def archive(name, content=b""):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as members:
        members.writestr(name, content)
    return packed.getvalue()


SAVED = {
    "clean": FASTA.encode(),
    "crlf": FASTA.replace("\n", "\r\n").encode(),
    "cr": FASTA.replace("\n", "\r").encode(),
    "bom": FASTA.encode("utf-8-sig"),
    "bom after cat": FASTA.replace(">", "\ufeff>").encode(),
    "cat with no final newline": FASTA.replace("\n>", ">").encode(),
    "utf-16": FASTA.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + FASTA).encode("utf-16-be"),
    "windows-1252": FASTA.encode("cp1252"),
    "wrapped": FASTA.replace(H4, wrap(H4, 7)),
    "blank lines": "\n \n" + FASTA.replace("\n", "\n\n"),
    "comments": "# made > today\n" + FASTA.replace("\n", "\n; a note\n"),
    "code fence": f"```fasta\n{FASTA}```\n",
    "title line": "My proteins\n" + FASTA,
    "no final newline": FASTA.rstrip(),
    "gzip": gzip.compress(FASTA.encode()),
    "bzip2": bz2.compress(FASTA.encode()),
    "xz": lzma.compress(FASTA.encode()),
    "lower case": FASTA.replace(H4, H4.lower()),
    "spaces": FASTA.replace(H4, wrap(H4, 10, " \t\xa0")),
    "genbank page": FASTA.replace(H4, f"ORIGIN\n  1 {H4[:30].lower()}\n 31 {H4[30:]}\n//"),
    "space after >": FASTA.replace(">", "> "),
    "final stops": FASTA.replace(H4, H4 + "*").replace(COX17, COX17 + "."),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(form):
    assert parse_proteins(SAVED[form]) == PROTEINS


@pytest.mark.parametrize(
    "content",
    [
        f"id,sequence\nNA,{COX17}\n001,{H4}\n",
        f"My table;\n\nSequence;ID\n{COX17};NA\n;\n{H4};001\n",
        f'Entry\tNote\tSEQUENCE\nNA\t"x, y"\t"{wrap(COX17, 20)}"\n001\t\t{H4}',
        f"id,sequence\nNA,{COX17}\nid,sequence\n# a comment\n001,{H4}\n",
        workbook([["Notes"]], [["Title"], [], ["Id", "Sequence"], ["NA", COX17], [], ["001", H4]]),
    ],
    ids=["csv", "semicolons and titles", "tsv", "joined with cat", "xlsx"],
)
def test_a_table_reads_like_its_fasta(content):
    assert parse_proteins(content) == [Protein("NA", COX17), Protein("001", H4)]


@pytest.mark.parametrize(
    "text",
    [H4, wrap(H4, 20), f">\n{H4}", f"1 {wrap(H4.lower(), 10, ' ')}", wrap(H4, 1, " "), H4 + "*"],
)
def test_a_sequence_with_no_name_gets_one(text):
    assert parse_proteins(text) == [Protein("sequence_1", H4)]


@pytest.mark.parametrize("name", ["节艾巩伎", "Зузу", "é", "β"])
def test_utf8_is_never_taken_for_windows_1252(name):
    content = EXAMPLES.read_bytes().replace(b"Histone H4", name.encode())
    assert name in [protein.description for protein in parse_proteins(content)]


def test_a_sequence_before_the_first_header_is_not_lost():
    assert [protein.sequence for protein in parse_proteins(f"{H4}\n{FASTA}")] == [H4, COX17, H4]


def test_annotation_of_database_entries_never_becomes_residues():
    assert parse_proteins("\n" + GENPEPT * 2) == [Protein("NP_000001.1", H4, "histone")] * 2
    [entry] = parse_proteins(SWISSPROT.replace("\n", "\r\n").encode("utf-16"))
    assert (entry.id, entry.sequence) == ("Q14061", COX17)
    assert "fragment" in entry.notes[0]


def test_doubtful_records_keep_their_places():
    proteins = parse_proteins(f">empty\n>a\n{H4}\n>dna\nACGTACGTACGT\n>last")
    assert [bool(protein.skipped) for protein in proteins] == [True, False, True, True]


def test_a_full_stop_is_a_gap_only_in_an_alignment():
    first, second = f"{H4[:9]}.{H4[9:]}", f"{H4[:20]}-{H4[20:]}"
    aligned = parse_proteins(f">a\n{first}\n>b\n{second}")
    assert {(each.sequence, each.notes) for each in aligned} == {
        (H4, ("alignment gaps removed (1)",))
    }
    assert "position 10" in parse_proteins(f">a\n{first}\n>b\n{second}AA")[0].skipped
    assert "position 10" in parse_proteins(f">a\n{first}\n>b\n{first}")[0].skipped


def test_an_id_is_noted_only_where_it_has_two_sequences():
    proteins = parse_proteins(f">a\n{H4}\n>b\n{H4}\n>a\n{COX17}\n>b\n{H4.lower()}*\n")
    assert [(each.id, bool(each.notes)) for each in proteins] == [("a", True), ("b", False)] * 2


REFUSED = [
    ("list of accessions", "P08574\nQ14061\nA0A023PZB3\n"),
    ("list of accessions", "P08574"),
    ("list of accessions", "CYCS\nSDHA\nMICAL\n"),
    ("FASTQ", "@read\nACGT\n+\n>III\n"),
    ("PDF", b"%PDF-1.7\n\xe2\xe3"),
    ("docx", archive("word/document.xml")),
    ("zip archive", archive("proteins.fasta")),
    ("HTML", "<!DOCTYPE html>\n<html\n>Not found</html>"),
    ("JSON", '{"messages": ["Not found"]}'),
    ("empty", b""),
    ("empty", "\n \n"),
    ("not plain text", bytes(range(256))),
    ("no sequences", "Please find the mitochondrial sequences attached"),
    ("no sequences", "id,sequence\n"),
    ("no columns named", f"first\t{H4}\nsecond\t{COX17}\n"),
    ("one sequence a line", f"{H4}\n{COX17}\n"),
    ("looks like a name", f"histone\n{H4}\n"),
    ("line 3: 3 cells", f"id,sequence\na,{H4}\nb,c,{H4}\n"),
    ("line 2: .*quotes", f'id,sequence\n"a,{H4}\nb,{H4}\n'),
    ("two columns", f"id,sequence,Sequence\na,{H4},{COX17}\n"),
    ("several sheets", workbook(*[[["id", "sequence"], ["a", H4]]] * 2)),
    ("no sheet", workbook([["a", H4]])),
    ("workbook is damaged", archive("xl/workbook.xml")),
    ("cannot be unpacked", gzip.compress(FASTA.encode())[:-12]),
    ("line 11: .*no closing", GENPEPT + GENPEPT[:-10]),
]


@pytest.mark.parametrize(("cause", "content"), REFUSED, ids=[cause for cause, _ in REFUSED])
def test_other_files_are_refused_in_one_line_that_names_the_cause(cause, content):
    with pytest.raises(CristaeError, match=f"^upload.*{cause}") as error:
        parse_proteins(content, "upload")
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(("name", "cause"), [("", "folder"), ("absent.fa", "No such file")])
def test_trouble_with_a_later_file_is_found_before_any_protein_is_used(tmp_path, name, cause):
    with pytest.raises(CristaeError, match=cause):
        read_proteins([EXAMPLES, tmp_path / name])


def test_several_files_are_read_in_order_any_number_of_times(tmp_path):
    (path := tmp_path / "mes protéines.fa.gz").write_bytes(SAVED["gzip"])
    proteins = read_proteins([path, str(EXAMPLES)])
    path.unlink()
    assert len(proteins) == 10
    assert list(proteins)[:2] == PROTEINS
    assert all(first == second for first, second in zip(proteins, proteins, strict=True))
    assert not any(protein.skipped or protein.notes for protein in proteins)


def test_standard_input_is_read(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAVED["gzip"])))
    assert list(read_proteins(["-"])) == PROTEINS


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_once_and_iterated_twice(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[SAVED["xz"]], daemon=True).start()
    proteins = read_proteins([pipe])
    assert list(proteins) == list(proteins) == PROTEINS


def test_a_large_input_is_not_held_in_memory(tmp_path):
    (path := tmp_path / "large.fa").write_text(f">a\n{H4 * 400}\n" * 1000)
    tracemalloc.start()
    proteins = read_proteins([path])
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(proteins) == 1000
    assert held < 2_000_000


@pytest.mark.parametrize(
    ("cause", "make"),
    [
        ("line 2: .*10,000,000", lambda: b">a\n" + b"A" * 11_000_000),
        ("one record .*10,000,000", lambda: b">a\n" + (b"A" * 1000 + b"\n") * 11_000),
        ("unpacks past", lambda: gzip.compress(b">a\n" * 1_000_000) * 1000),
        ("unpacks past", lambda: archive("xl/workbook.xml", b" " * 33_000_000)),
    ],
    ids=["line", "record", "gzip", "xlsx"],
)
def test_input_past_a_limit_is_refused(cause, make):
    with pytest.raises(CristaeError, match=cause):
        parse_proteins(make())


@pytest.mark.parametrize(
    ("name", "count", "skipped"),
    [
        ("NC_000932.faa", 85, 0),
        ("P68308.txt", 1, 0),
        ("f002", 3, 3),
        ("fa01", 2, 0),
        ("flowers.pro.gz", 3, 0),
        ("loveliesbleeding.pro", 1, 0),
        ("multi_ex.fasta", 8, 0),
        ("protein_lib.fa", 12, 0),
        ("protein_refseq.gb", 1, 0),
        ("rosemary.pro", 1, 0),
    ],
)
def test_public_files_give_all_their_records(data, name, count, skipped):
    proteins = list(read_proteins([data / "public-files" / name]))
    assert (len(proteins), sum(bool(each.skipped) for each in proteins)) == (count, skipped)


def test_one_public_protein_saved_four_ways_is_the_same(data):
    proteins = read_proteins(sorted((data / "public-files").glob("aster*.pro")))
    assert [len(protein.sequence) for protein in set(proteins)] == [107]
    assert len(proteins) == 4


def test_the_public_accession_list_is_refused(data):
    with pytest.raises(CristaeError, match="--ids"):
        read_proteins([data / "public-files" / "multi_ex.list"])


def test_no_yeast_protein_is_skipped(data):
    proteins = read_proteins([data / "proteomes" / "yeast_UP000002311.fasta.gz"])
    assert [protein.skipped for protein in proteins] == [""] * 6059


@given(
    st.lists(st.text("ACDEFGHIKLMNPQRSTVWY", min_size=10), min_size=1),
    st.integers(1, 80),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_layout_never_changes_a_record(sequences, width, newline, encoding):
    text = "".join(f">é{n}\n{wrap(sequence, width)}\n" for n, sequence in enumerate(sequences))
    proteins = parse_proteins(text.replace("\n", newline).encode(encoding))
    assert [(each.id, each.sequence) for each in proteins] == [
        (f"é{n}", sequence) for n, sequence in enumerate(sequences)
    ]
