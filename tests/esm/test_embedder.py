import shutil
from dataclasses import replace

import huggingface_hub
import numpy as np
import pytest

from cristae.errors import CristaeError
from cristae.esm.backbone import PINNED, find_backbone
from cristae.esm.embedder import Embedder
from cristae.esm.views import POOLS, Encoding, View
from cristae.esm.weights import Weights

SMALL = PINNED["8M"]
VIEW = View(Encoding(SMALL), 2)


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("CRISTAE_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def weights_folder(tmp_path):
    (tmp_path / "esm").mkdir()
    shutil.copy(SMALL.checkpoint(), tmp_path / "esm")
    return tmp_path / "esm"


@pytest.fixture
def offline(monkeypatch, weights_folder):
    def unreachable(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)


def embed(sequences, view=VIEW, cache=True):
    """The arrays, and how many proteins went through the backbone."""
    calls = []
    found = Embedder(cache=cache).embed(sequences, [view], lambda *call: calls.append(call))
    return [embedding[view] for embedding in found], len(calls)


def test_identical_sequences_are_computed_once(made_up):
    first, second = made_up(2)
    arrays, computed = embed([first, second, first], cache=False)
    assert computed == 2
    np.testing.assert_array_equal(arrays[0], arrays[2])


def test_the_cache_changes_nothing(made_up):
    fresh, _ = embed(made_up(3), cache=False)
    embed(made_up(3))
    stored, computed = embed(made_up(3))
    assert computed == 0
    np.testing.assert_array_equal(stored, fresh)


@pytest.mark.parametrize(
    "other",
    [
        replace(VIEW, layer=3),
        replace(VIEW, rows="residues"),
        replace(VIEW, encoding=Encoding(SMALL, "fp32")),
        replace(VIEW, encoding=Encoding(SMALL, crop=(20, 10))),
    ],
)
def test_each_setting_has_its_own_entry(made_up, other):
    embed(made_up(1))
    assert embed(made_up(1), other)[1] == 1


def test_an_interrupted_run_keeps_what_it_finished(made_up):
    def interrupt(task, done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Embedder(cache=True).embed(made_up(5), [VIEW], interrupt)
    assert embed(made_up(5))[1] == 2


def test_a_damaged_entry_is_computed_again(made_up, tmp_path):
    view = replace(VIEW, rows="residues")
    good, _ = embed(made_up(1), view)
    (entry,) = (tmp_path / "cache").rglob("*.val")
    entry.write_bytes(entry.read_bytes()[:-2] + b"!!")
    again, computed = embed(made_up(1), view)
    assert computed == 1
    np.testing.assert_array_equal(again, good)


def test_pools_summarise_the_residues(known):
    (pools,), _ = embed([known["FIS1"]])
    (residues,), _ = embed([known["FIS1"]], replace(VIEW, rows="residues"))
    np.testing.assert_allclose(pools[POOLS.index("first_20")], residues[:20].mean(0), atol=0.02)
    np.testing.assert_array_equal(pools[POOLS.index("max")], residues.max(0))


@pytest.mark.parametrize("damage", [lambda b: b[:1000], lambda b: b[:-4] + b"!!!!"])
def test_damaged_weights_are_prepared_again(damage):
    weights = Weights(SMALL, "int8")
    weights.layer(1)
    (path,) = weights.folder.iterdir()
    good = weights.layer(1)
    path.write_bytes(damage(path.read_bytes()))
    assert all(np.array_equal(array, good[name]) for name, array in weights.layer(1).items())


def test_a_damaged_download_is_fetched_again(monkeypatch, weights_folder, tmp_path):
    (tmp_path / "cut").write_bytes(b"half a file")
    good = weights_folder / "model.safetensors"
    monkeypatch.setattr(
        huggingface_hub,
        "hf_hub_download",
        lambda *_, force_download, **__: good if force_download else tmp_path / "cut",
    )
    assert SMALL.checkpoint() == good


def test_with_no_network_and_no_weights_the_message_says_what_to_do(offline, made_up):
    with pytest.raises(CristaeError, match=r"cristae download.*CRISTAE_WEIGHTS"):
        embed(made_up(1))


def test_weights_can_come_from_a_folder(offline, weights_folder, made_up, monkeypatch):
    named = View(Encoding(find_backbone(str(weights_folder))), 1)
    assert named.encoding.backbone.sha256 == SMALL.sha256
    assert embed(made_up(1), named)[1] == 1
    monkeypatch.setenv("CRISTAE_WEIGHTS", str(weights_folder))
    assert embed(made_up(1))[1] == 1


def test_download_prepares_an_offline_machine(cristae, example, request):
    assert cristae("download", "--model", "fast")[0] == 0
    request.getfixturevalue("offline")
    assert cristae("predict", example, "--model", "fast")[0] == 0


@pytest.mark.parametrize("name", ["9M", "./absent"])
def test_an_unknown_backbone_is_refused(name):
    with pytest.raises(CristaeError, match="8M, 35M"):
        find_backbone(name)
