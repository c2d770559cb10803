"""One transformer layer of ESM-2 (Lin et al. 2023, Science 379:1123)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

HEADS = 20  # in every size up to 650M


class Attention(nn.Module):
    """Multi-head attention with rotary positions, on [batch, position, width] tensors."""

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        cos: Tensor,
        sin: Tensor,
        mask: Tensor | None,
    ) -> Tensor:
        def heads(x: Tensor) -> Tensor:
            return x.unflatten(-1, (HEADS, -1)).transpose(1, 2)

        def rotate(x: Tensor) -> Tensor:
            first, second = x.chunk(2, dim=-1)
            return torch.cat([first * cos - second * sin, second * cos + first * sin], dim=-1)

        attended = functional.scaled_dot_product_attention(
            rotate(heads(query)), rotate(heads(key)), heads(value), attn_mask=mask
        )
        return attended.transpose(1, 2).flatten(2)


class EsmLayer(nn.Module):
    """Attention, then a feed-forward network, each after a LayerNorm and with a residual."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.attention = Attention()
        self.merge = nn.Linear(width, width)
        self.feed_norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, 4 * width)
        self.contract = nn.Linear(4 * width, width)

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor, mask: Tensor | None = None) -> Tensor:
        h = self.attention_norm(x)
        x = x + self.merge(
            self.attention(self.query(h), self.key(h), self.value(h), cos, sin, mask)
        )
        return x + self.contract(functional.gelu(self.expand(self.feed_norm(x))))
