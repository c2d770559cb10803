"""Export the networks to ONNX.

`python -m cristae.networks.export src/cristae/esm/graphs` rewrites the packaged ESM-2 graphs.
"""

import logging
import sys
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from cristae.networks.esm import HEADS, EsmLayer

ESM_WIDTHS = (320, 480, 640, 1280)


def export(network: nn.Module, inputs: dict[str, Tensor], **options: Any) -> onnx.ModelProto:
    """The network's graph, without the exporter's stack traces (they hold local paths)."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            opset_version=20,
            verbose=False,
            **options,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    del graph.value_info[:]
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    return model


def _fused(operator: str, inputs: list[Tensor | None], shape: Any, **attributes: int) -> Tensor:
    """One of ONNX Runtime's own kernels."""
    return torch.onnx.ops.symbolic(
        f"com.microsoft::{operator}",
        inputs,
        dict(attributes),
        dtype=torch.float32,
        shape=shape,
        version=1,
    )


class _FusedAttention(nn.Module):
    def forward(
        self, query: Tensor, key: Tensor, value: Tensor, cos: Tensor, sin: Tensor, mask: None
    ) -> Tensor:
        start = torch.tensor([0])
        query, key = (
            _fused("RotaryEmbedding", [x, start, cos, sin], x.shape) for x in (query, key)
        )
        return _fused("MultiHeadAttention", [query, key, value], value.shape, num_heads=HEADS)


class _Linear(nn.Module):
    """Holds its weight as [in, out]: only a weight used as it stands is packed at loading."""

    def __init__(self, linear: nn.Linear, int8: bool, per_residue: bool) -> None:
        super().__init__()
        self.int8, self.per_residue = int8, per_residue
        kind = torch.int8 if int8 else torch.float32
        self.weight = nn.Buffer(torch.zeros(linear.in_features, linear.out_features, dtype=kind))
        self.scale = nn.Buffer(torch.ones(linear.out_features))
        self.bias = nn.Buffer(torch.zeros(linear.out_features))

    def forward(self, x: Tensor) -> Tensor:
        if not self.int8:
            return x @ self.weight + self.bias
        shape = (*x.shape[:-1], len(self.bias))
        if not self.per_residue:
            return _fused(
                "DynamicQuantizeMatMul", [x, self.weight, self.scale, None, self.bias], shape
            )
        # After GELU a few residues dwarf the rest, and one scale for all would flatten those.
        peak = x.amax(dim=-1, keepdim=True).abs() + 0.1
        product = _fused("DynamicQuantizeMatMul", [x / peak, self.weight, self.scale], shape)
        return product * peak + self.bias


def esm_layer_graph(width: int, precision: str) -> onnx.ModelProto:
    """A graph of `EsmLayer` whose weights are external, to be supplied at loading."""
    layer = EsmLayer(width)
    layer.add_module("attention", _FusedAttention())
    for name, child in list(layer.named_children()):
        if isinstance(child, nn.Linear):
            layer.add_module(
                name, _Linear(child, precision == "int8", per_residue=name == "contract")
            )
    angles = (7, width // HEADS // 2)
    length = torch.export.Dim("length")
    model = export(
        layer,
        {"x": torch.zeros(1, 7, width), "cos": torch.zeros(angles), "sin": torch.zeros(angles)},
        dynamic_shapes=({1: length}, {0: length}, {0: length}),
        optimize=False,  # it would merge the placeholder weights, which are equal
    )
    for tensor in model.graph.initializer:
        if tensor.name in layer.state_dict():
            onnx.external_data_helper.set_external_data(tensor, location="weights")
            tensor.ClearField("raw_data")
    return model


def write_esm_graphs(folder: Path) -> None:
    for width in ESM_WIDTHS:
        for precision in ("fp32", "int8"):
            graph = esm_layer_graph(width, precision)
            (folder / f"{width}-{precision}.onnx").write_bytes(graph.SerializeToString())


if __name__ == "__main__":
    write_esm_graphs(Path(sys.argv[1]))
