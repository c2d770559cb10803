"""Damaged files give a result or a message, never a traceback.

For a longer search: pytest tests/test_fuzz.py --hypothesis-profile fuzz
"""

import gzip
import io
import json
import shutil
import tomllib
import zipfile
from contextlib import contextmanager

import openpyxl
import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

from cristae import predict
from cristae.errors import CristaeError
from cristae.explain.variants import constructs
from cristae.io.id_tables import IdTable
from cristae.io.labels import read_labelled, read_predictions_table
from cristae.io.sequences import read_proteins
from cristae.models.folder import ModelFolder
from cristae.models.pssm_files import read_pssm
from cristae.models.runtime import Runtime
from cristae.protein import Protein
from cristae.training.config import read_study

SEQUENCE = "MLSRAVCGTSRQLAPVLGYLGSRQKHSLPDLPYDYGALEPHINAQIMQLH"
TABLE = f"title\n\nid,sequence,label,prediction\nP02309,{SEQUENCE},IM,matrix\nb,{SEQUENCE},,\n"
CONFIG = """method = "mixer"
parameters = { length = 9 }
vary = { seed = [1], data = ["M317"], size = { small = { parameters = { blocks = 1 } } } }
"""
TEXTS = [
    f">sp|P02309|H4 x [Matrix]\n{SEQUENCE}\n>b[IMS]\n{SEQUENCE}*\n",
    f"LOCUS       NP_1   50 aa   linear   PRI 01-JAN-2020\nORIGIN\n        1 {SEQUENCE}\n//\n",
    f"ID   H4   Reviewed;   50 AA.\nAC   P02309;\nSQ   SEQUENCE   50 AA;\n     {SEQUENCE}\n//\n",
    TABLE,
    "id\tinner\touter\tIMS\tmatrix\nP02309\t1\t0\t0\t0\n",
    f"Entry\tSequence\tSubcellular location [CC]\nP02309\t{SEQUENCE}\t"
    "SUBCELLULAR LOCATION: Mitochondrion matrix {ECO:0000269}. Note=None.\n",
    "Protein IDs\tIntensity\nCON__P1;P02309-2\t7\n",
    f"\nLast position-specific\n   {'   '.join('ARNDCQEGHILKMFPSTWYV')}\n    1 M {' -1' * 20}\n",
    CONFIG,
]
SIGNS = [*"\n\r\t ,;\"'>[]{}|=.*-#\0\ufeffé", "//\n", "1", "9" * 30, "[]", "{}", "true"]
READERS = {
    "sequences": lambda path: list(read_proteins([path])),
    "labels": lambda path: read_labelled([path]),
    "predictions": read_predictions_table,
    "ids": lambda path: IdTable.read(path).resolve([Protein("P02309", SEQUENCE)]),
    "pssm": read_pssm,
    "config": lambda path: [each.estimator(Runtime()) for each in read_study(path, {}).values()],
}


@contextmanager
def at_worst_a_message():
    try:
        yield
    except CristaeError as error:
        assert 0 < len(str(error)) < 1000


def workbook_parts():
    book = openpyxl.Workbook()
    for line in TABLE.splitlines():
        book.active.append(line.split(","))
    book.save(content := io.BytesIO())
    with zipfile.ZipFile(content) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


WORKBOOK = workbook_parts()


@st.composite
def damaged(draw, content):
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(content)))
        patch = draw(st.sampled_from(SIGNS).map(str.encode) | st.binary(max_size=3))
        content = content[:start] + patch + content[start + draw(st.integers(0, 12)) :]
    return content


@st.composite
def damaged_workbooks(draw):
    spoilt = draw(st.sampled_from(sorted(WORKBOOK)))
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, part in WORKBOOK.items():
            archive.writestr(name, draw(damaged(part)) if name == spoilt else part)
    return content.getvalue()


SAMPLES = [*map(str.encode, TEXTS), TABLE.encode("utf-16"), gzip.compress(TABLE.encode(), mtime=0)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@given(st.one_of(*map(damaged, SAMPLES), damaged_workbooks()))
def test_damaged_files(folder, content):
    (path := folder / "input").write_bytes(content)
    for read in READERS.values():
        with at_worst_a_message():
            read(path)


@given(st.one_of(damaged(b"a:p.Leu2_Arg4delinsPro"), damaged(b"p.S3*"), damaged(b"N:FLAG")))
def test_mistyped_changes(typed):
    text = typed.decode(errors="replace")
    for changes in (([text], []), ([], [text])):
        with at_worst_a_message():
            ((changed,),) = constructs([Protein("a", SEQUENCE)], *changes).values()
            assert changed.skipped or changed.sequence.isalpha()


def edit(node, data):
    """Replace one value, anywhere in a tree of lists and tables."""
    places, pending = [], [node]
    for node in pending:
        for key in node if isinstance(node, dict) else range(len(node)):
            places.append((node, key))
            if isinstance(node[key], dict | list):
                pending.append(node[key])
    node, key = places[data.draw(st.integers(0, len(places) - 1))]
    node[key] = data.draw(st.sampled_from([-1, 0, 3, 99, False, float("nan"), "", [], [0], {}]))


@given(st.data())
def test_edited_configs(folder, data):
    edit(config := tomllib.loads(CONFIG), data)
    (path := folder / "config.toml").write_text(tomli_w.dumps(config))
    with at_worst_a_message():
        READERS["config"](path)


@pytest.mark.parametrize("name", ["fast", "submito-xgboost"])
@given(st.data())
def test_edited_manifests(folder, name, data):
    source = ModelFolder(name).path
    shutil.copytree(source, folder / "model", dirs_exist_ok=True)
    manifest = json.loads((source / "manifest.json").read_text()) | {"record": {}}
    edit(manifest, data)
    (folder / "model" / "manifest.json").write_text(json.dumps(manifest))
    with at_worst_a_message():
        (found,) = predict(SEQUENCE, folder / "model", cache=False, threads=1)
        assert sum(found.probabilities.values()) == pytest.approx(1 if found.plausible else 0)
