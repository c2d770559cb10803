import openpyxl
import pytest

from cristae.errors import CristaeError
from cristae.io.labels import accession, parse_label, read_labelled, read_predictions_table
from cristae.io.locations import uniprot_labels

A, B = "MPGLVDSNPAPPESQEKKPLKPCC", "MSGRGKGGKGLGKGGAKRHRKILR"
FASTA = f">NA\n{A}\n>001 kinase [Homo sapiens]\n{B}\n"
SEEN = "{ECO:0000269|PubMed:1, ECO:0000305|Ref.5}"
INFERRED = "{ECO:0000250|UniProtKB:P03897}"


@pytest.fixture
def read(tmp_path):
    def read(files, **options):
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        return read_labelled([tmp_path / name for name in files], **options)

    return read


def labels_of(data):
    return {protein.id: set(protein.labels) for protein in data.proteins}


LAYOUTS = {
    "headers": {"a.fa": f">NA[Matrix]\n{A}\n>001[Inner membrane] kinase\n{B}\n"},
    "spaced headers": {"a.fa": f">NA [Matrix]\n{A}\n>001 [Mn] kinase [IMM] [Homo sapiens]\n{B}\n"},
    "table beside": {"a.csv": "Title\n\nLABEL;Id\nIM;001\n;\nmatrix;NA\n", "a.fa": FASTA},
    "headless table": {"a.fa": FASTA, "a.txt": "Matrix\tNA\nInner membrane\t001\n"},
    "with sequences": {"a.tsv": f"id\tsequence\tlocation\nNA\t{A}\tGO:0005759\n001\t{B}\tMIM\n"},
    "two tables": {
        "a.csv": f"id,sequence\nNA,{A}\n001,{B}",
        "b.csv": "id,class\nNA,Matrix\n001,IM",
    },
    "file per class": {"Matrix.fa": f">NA\n{A}", "inner_membrane.fasta": f">001\n{B}"},
    "one-hot": {"a.fa": FASTA, "a.csv": "ID,inner,inter,matrix\nNA,0,0,1\n001,1,0,0\n"},
    "uniprot": {
        "a.tsv": "Entry\tSequence\tSubcellular location [CC]\n"
        f"NA\t{A}\tSUBCELLULAR LOCATION: Mitochondrion matrix {SEEN}.\n"
        f"001\t{B}\tSUBCELLULAR LOCATION: Mitochondrion inner membrane {SEEN}.\n"
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_data_set(read, layout):
    data = read(LAYOUTS[layout])
    assert labels_of(data) == {"NA": {"matrix"}, "001": {"inner_membrane"}}
    assert [protein.sequence for protein in data.proteins] == [A, B]
    assert data.notes == []


def test_labels_are_read_from_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Table S1"], [], ["ID", "Sequence", "Label"], ["1E5", A, "OMM"], [7, B, "IMS"]]:
        book.active.append(row)
    book.save(path := tmp_path / "a.xlsx")
    assert labels_of(read_labelled([path])) == {
        "1E5": {"outer_membrane"},
        "7": {"intermembrane_space"},
    }


@pytest.mark.parametrize(
    ("label", "synonyms"),
    [
        ("inner_membrane", ["Inner_Membrane", "inner membrane", "IM", "IMM", "MIM", "GO:0005743"]),
        ("outer_membrane", ["OM", "OMM", "MOM", "Mitochondrion outer membrane", "GO:0005741"]),
        ("intermembrane_space", ["IMS", "Inter-membrane space", "GO:0005758"]),
        ("not_mitochondrial", ["not_mitochondrial", "non-mito", "Cytosol"]),
        ("mitochondrial_membrane", ["mitochondrial_membrane", "Mitochondrion membrane"]),
    ],
)
def test_synonyms_name_one_label(label, synonyms):
    assert set(map(parse_label, synonyms)) == {label}


@pytest.mark.parametrize("text", ["inter", "matrx", "membrane", "extracellular matrix", "1", ""])
def test_labels_are_never_guessed(text):
    with pytest.raises(CristaeError, match="Write"):
        parse_label(text)


@pytest.mark.parametrize(
    ("comment", "labels"),
    [
        (f"Mitochondrion inner membrane {SEEN}; Matrix side {SEEN}.", {"inner_membrane"}),
        (f"Mitochondrion matrix, mitochondrion nucleoid {SEEN}. Nucleus {SEEN}.", {"matrix"}),
        (f"Mitochondrion {SEEN}. Mitochondrion matrix {INFERRED}.", {"mitochondrial"}),
        (f"Mitochondrion membrane {SEEN}. Mitochondrion {SEEN}.", {"mitochondrial_membrane"}),
        (f"Nucleus {SEEN}. Note=See: this. Mitochondrion matrix {SEEN}.", {"not_mitochondrial"}),
        (f"Plastid, chloroplast inner membrane {SEEN}.", {"not_mitochondrial"}),
        (f"[Isoform 2]: Cytoplasm. Mitochondrion matrix {SEEN}.", set()),
        (f"Mitochondrion matrix {INFERRED}. Cytoplasm {SEEN}.", set()),
        (f"Mitochondrion inner membrane {INFERRED}; Matrix side {SEEN}.", set()),
        (f"Host mitochondrion {SEEN}.", set()),
    ],
)
def test_uniprot_labels_are_experimental_locations_of_the_entry_itself(comment, labels):
    assert uniprot_labels(f"SUBCELLULAR LOCATION: {comment}") == labels


def test_inferred_uniprot_locations_count_on_request(read):
    files = {"a.tsv": LAYOUTS["uniprot"]["a.tsv"].replace(SEEN, INFERRED, 1)}
    assert list(labels_of(read(files))) == ["001"]
    assert list(labels_of(read(files, any_evidence=True))) == ["NA", "001"]


@pytest.mark.parametrize(
    ("id", "expected"),
    [
        ("sp|P12345|X_HUMAN", "P12345"),
        ("i|A0A023PZB3|X", "A0A023PZB3"),
        ("sp|P12345-2|X", "P12345-2"),
        ("gi|7525080|ref|NP_051037.1|", "NP_051037"),
        ("contig|1", "contig|1"),
        ("1.10", "1.10"),
    ],
)
def test_the_accession_is_taken_from_an_id(id, expected):
    assert accession(id) == expected


def test_ids_join_by_accession_and_the_rest_are_reported(read):
    data = read(
        {
            "a.fa": f">sp|P12345|X\n{A}\n>bare\n{B}\n>dna\nACGTACGTACGT\n",
            "a.csv": "id,label\nP12345,matrix\nabsent,IMS\ndna,IMS\n",
        }
    )
    assert labels_of(data) == {"sp|P12345|X": {"matrix"}}
    assert data.notes == [
        "Labels with no sequence, left out (1): absent.",
        "Sequences with no label, left out (1): bare.",
        "Skipped records (1): dna (DNA or RNA: translate it first).",
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"a.fa": f">a[Matrix;OM]\n{A}"},
        {"a.fa": f">a[Matrix]\n{A}", "a.csv": "id,label\na,OM"},
        {"a.fa": f">a\n{A}", "a.csv": "id,label\na,OM\na,matrix\na,mito"},
        {"matrix.fa": f">a\n{A}", "OM.fa": f">a\n{A}"},
    ],
)
def test_conflicting_labels_are_all_kept_and_reported(read, files):
    data = read(files)
    assert [protein.labels for protein in data.proteins] == [{"matrix", "outer_membrane"}]
    assert "a (matrix + outer_membrane)" in data.notes[-1]


def test_identical_sequences_with_different_labels_are_reported(read):
    data = read({"a.fa": f">a[Matrix]\n{A}\n>b[OM]\n{A}\n>c[mito]\n{B}\n>d[IMS]\n{B}"})
    assert data.notes == ["Identical sequences with conflicting labels (1): a = b."]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.fa": FASTA, "a.csv": "id,label\nNA,IM\n001,inter"}, "a.csv, line 3: .*ambiguous"),
        ({"a.fa": f">a[IM]\n{A}\n>b[Matrx]\n{B}"}, "a.fa, record 2: 'Matrx'"),
        ({"matrix.fa": f">a\n{A}", "inter.fa": f">b\n{B}"}, "inter.fa: no protein has a label"),
        ({"a.csv": "id,label\na,IM"}, "labels with no sequences"),
        ({"a.fa": FASTA, "a.csv": "id,where\nNA,IM"}, "no columns named 'id' and 'label'"),
        ({"a.fa": FASTA, "a.csv": "id,IM,OM\nNA,0.7,0.3"}, "line 2: '0.7'"),
        ({"a.fa": FASTA, "a.csv": "NA,IM,x"}, "no columns named 'id' and 'label'"),
        ({"a.fa": ">a[IM]\nMKT"}, "no usable.*too short"),
    ],
)
def test_unusable_labels_are_refused_with_their_place(read, files, message):
    with pytest.raises(CristaeError, match=message):
        read(files)


def test_another_tools_predictions_are_read_by_id(tmp_path):
    (path := tmp_path / "calls.csv").write_text(
        "ID,truth,Prediction\nNA,IM,Matrix\nP33416[Matrix],IM,OMM\n001,IM,skipped\n'=x,IM,\n"
    )
    assert read_predictions_table(path) == {
        "NA": "matrix",
        "P33416": "outer_membrane",
        "001": "skipped",
        "=x": "skipped",
    }


def test_two_predictions_for_one_id_are_refused(tmp_path):
    (path := tmp_path / "calls.csv").write_text("id,prediction\na,IM\na,OM\n")
    with pytest.raises(CristaeError, match="line 3: a is also predicted"):
        read_predictions_table(path)


def test_a_table_of_flags_and_locations_gives_the_most_specific_label(read):
    data = read(
        {
            "a.csv": "accession,mitochondrial,compartments,locations,sequence\n"
            f"a,0,,Secreted,{A}\nb,1,,Mitochondrion,{A}\nc,1,,Nucleus|Mitochondrion membrane,{A}\n"
            f"d,1,matrix,Mitochondrion matrix|Mitochondrion membrane,{A}\n"
        }
    )
    assert labels_of(data) == {
        "a": {"not_mitochondrial"},
        "b": {"mitochondrial"},
        "c": {"mitochondrial_membrane"},
        "d": {"matrix"},
    }
