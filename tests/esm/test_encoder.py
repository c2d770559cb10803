from collections import Counter
from importlib import resources

import numpy as np
import onnx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer, EsmForMaskedLM

from cristae.descriptors import AMINO_ACIDS
from cristae.errors import CristaeError
from cristae.esm.backbone import PINNED
from cristae.esm.encoder import MAX_RESIDUES, Encoder, windows
from cristae.networks.export import ESM_WIDTHS, esm_layer_graph

SMALL = PINNED["8M"]


def cosines(first, second):
    return torch.cosine_similarity(torch.as_tensor(first), torch.as_tensor(second)).numpy()


def packaged(name):
    return onnx.load_from_string((resources.files("cristae.esm") / "graphs" / name).read_bytes())


@pytest.fixture(scope="module")
def exact():
    return Encoder(SMALL, precision="fp32")


@pytest.fixture(scope="module")
def reference():
    options = {"revision": SMALL.revision}
    model = EsmForMaskedLM.from_pretrained(SMALL.source, **options).requires_grad_(False)
    tokenizer = AutoTokenizer.from_pretrained(SMALL.source, **options)
    return lambda s: model(
        **tokenizer(s, return_tensors="pt"), output_hidden_states=True
    ), tokenizer


def test_every_layer_matches_transformers(exact, reference, known):
    sequence = known["CY1"] + "XBUZO"
    (states,) = exact.embed([sequence], range(1, 7))
    expected = reference[0](sequence).hidden_states
    for layer in range(1, 7):
        assert cosines(states[layer], expected[layer][0, 1:-1]).min() >= 0.9999


def test_residue_scores_are_the_language_models_logits(exact, reference, known):
    run, tokenizer = reference
    (states,) = exact.embed([known["H4"]], [6])
    logits = run(known["H4"]).logits[0, 1:-1, tokenizer.convert_tokens_to_ids(list(AMINO_ACIDS))]
    half_bits = (logits - logits.mean(1, keepdim=True)).numpy() * 2 / np.log(2)
    np.testing.assert_allclose(exact.residue_scores(states[6]), half_bits, atol=0.05)


def test_int8_stays_close(exact, known):
    (rough,), (fine,) = (e.embed([known["SODM"]], [6]) for e in (Encoder(SMALL), exact))
    assert 0.99 < cosines(rough[6], fine[6]).mean() < 0.99999


def test_states_do_not_depend_on_order_or_threads(known):
    sequences = list(known.values())
    forward = Encoder(SMALL, threads=1).embed(sequences, [3])
    backward = list(Encoder(SMALL, threads=3).embed(sequences[::-1], [3]))[::-1]
    for first, second in zip(forward, backward, strict=True):
        np.testing.assert_array_equal(first[3], second[3])


def test_layers_past_the_last_one_wanted_are_never_prepared(monkeypatch, tmp_path):
    monkeypatch.setenv("CRISTAE_CACHE", str(tmp_path))
    list(Encoder(SMALL).embed(["MKTAYIAKQR"], [2]))
    assert {path.stem for path in tmp_path.rglob("layer*")} == {"layer-1", "layer-2"}


def test_a_layer_that_does_not_exist_is_refused(exact):
    with pytest.raises(CristaeError, match="layers 1 to 6"):
        list(exact.embed(["MKTAYIAKQR"], [7]))


@given(st.integers(1, 100_000) | st.integers(1000, 2000))
def test_windows_cover_each_residue_once(length):
    residues = np.arange(length)
    kept = [residues[window.span][window.keep] for window in windows(length)]
    np.testing.assert_array_equal(np.concatenate(kept), residues)
    assert max(len(residues[window.span]) for window in windows(length)) <= MAX_RESIDUES
    assert (len(kept) == 1) == (length <= MAX_RESIDUES)


def test_a_long_protein_keeps_both_true_ends(exact, made_up):
    (sequence,) = made_up(1, 2500)
    first, *_, last = windows(len(sequence))
    whole, start, end = exact.embed([sequence, sequence[first.span], sequence[last.span]], [1])
    assert len(whole[1]) == 2500
    np.testing.assert_array_equal(whole[1][:100], start[1][:100])
    np.testing.assert_array_equal(whole[1][-100:], end[1][-100:])


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_packaged_graphs_match_their_source(precision):
    source = esm_layer_graph(ESM_WIDTHS[0], precision).graph
    for width in ESM_WIDTHS:
        graph = packaged(f"{width}-{precision}.onnx").graph
        assert [(n.op_type, n.input) for n in graph.node] == [
            (n.op_type, n.input) for n in source.node
        ]
        assert graph.ByteSize() < 10_000


def test_every_matrix_product_is_quantised():
    operators = Counter(node.op_type for node in packaged("1280-int8.onnx").graph.node)
    assert (operators["DynamicQuantizeMatMul"], operators["MatMul"]) == (6, 0)


# "cpu:0" is PyTorch's name for the CPU, so these run the GPU's code path.
def test_padded_half_precision_batches_agree_with_onnx(exact, known):
    sequences = [known["COX17"], known["FIS1"], known["TIM10"]]
    batched = Encoder(SMALL, device="cpu:0").embed(sequences, [2, 6])
    for ours, expected in zip(batched, exact.embed(sequences, [2, 6]), strict=True):
        assert min(cosines(ours[layer], expected[layer]).min() for layer in (2, 6)) > 0.999


def test_batches_shrink_when_memory_runs_out(made_up, monkeypatch):
    encoder = Encoder(SMALL, device="cpu:0")
    forward, room = encoder.stack._forward, [2]

    def cramped(batch, layers):
        if len(batch) > room[0]:
            raise torch.OutOfMemoryError
        return forward(batch, layers)

    monkeypatch.setattr(encoder.stack, "_forward", cramped)
    sequences = [sequence[: 20 + n] for n, sequence in enumerate(made_up(7))]
    assert [len(states[1]) for states in encoder.embed(sequences, [1])] == list(range(20, 27))
    room[0] = 0
    with pytest.raises(CristaeError, match="--device cpu"):
        list(encoder.embed(sequences, [1]))
