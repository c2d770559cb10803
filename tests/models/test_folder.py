import json
import shutil
from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import helper

from cristae import CristaeError, predict
from cristae.esm.backbone import PINNED
from cristae.esm.views import Encoding, View
from cristae.models.folder import BUNDLED, ModelFolder, save_model
from cristae.models.heads import MixerHead


@pytest.fixture
def copied(tmp_path):
    return shutil.copytree(ModelFolder("mito-mixer").path, tmp_path / "model")


def edit(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_model_is_small_and_saves_as_it_loads(name, tmp_path):
    folder = ModelFolder(name)
    assert sum(path.stat().st_size for path in folder.path.iterdir()) < 15e6
    assert folder.model.record["strict"]["protocol"] == "strict"
    save_model(folder.model, tmp_path)
    assert ModelFolder(tmp_path).checksum == folder.checksum


def test_changed_weights_are_noticed(copied):
    (path,) = copied.glob("*.safetensors")
    path.write_bytes(path.read_bytes()[:-1] + b"!")
    with pytest.raises(CristaeError, match="does not match its checksum"):
        _ = ModelFolder(copied).model


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(format=99), "Upgrade cristae"),
        (lambda m: m.pop("classes"), "damaged"),
        (lambda m: m.update(floors=[0.1]), "damaged"),
        (lambda m: m["compartments"]["heads"][0].update(arrays="../../secret"), "damaged"),
        (lambda m: m["compartments"]["heads"][0].update(kind="os.system"), "damaged"),
        (
            lambda m: m["compartments"]["heads"][0]["view"]["encoding"]["backbone"].update(
                sha256="../../x"
            ),
            "damaged",
        ),
    ],
)
def test_a_tampered_manifest_is_refused(copied, change, message):
    edit(copied, change)
    with pytest.raises(CristaeError, match=message):
        _ = ModelFolder(copied).model


def test_a_graph_cannot_read_other_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret").write_bytes(bytes(16))
    stolen = onnx.numpy_helper.from_array(np.zeros((1, 4), np.float32), "stolen")
    onnx.external_data_helper.set_external_data(stolen, "secret")
    stolen.ClearField("raw_data")
    first, mean, out = (helper.make_tensor_value_info(n, 1, None) for n in ("first", "mean", "out"))
    graph = helper.make_graph(
        [helper.make_node("Relu", ["stolen"], ["out"])], "g", [first, mean], [out], [stolen]
    )
    content = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 20)])
    arrays = {"graph": np.frombuffer(content.SerializeToString(), np.uint8)}
    model = ModelFolder("mito-mixer").model
    head = MixerHead(View(Encoding(PINNED["8M"]), 1, "residues"), 10, arrays)
    save_model(
        replace(model, compartments=replace(model.compartments, heads=(head,))), tmp_path / "model"
    )
    with pytest.raises(CristaeError, match="graph"):
        predict("MKTAYIAKQRQISFVK", tmp_path / "model", assume_mito=True)


def test_an_unknown_model_lists_the_bundled_ones():
    with pytest.raises(CristaeError, match="default, fast, mito-mixer"):
        ModelFolder("best")
