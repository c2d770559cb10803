"""Mito-Mixer: an MLP-Mixer over a protein's first residues, each joined to the protein's mean."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Dropout(nn.Module):
    """Dropout from uniform numbers. On a CPU, torch's Bernoulli draw costs several times more."""

    def __init__(self, p: float) -> None:
        super().__init__()
        self.p = p

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.p:
            return x
        return x * torch.rand(x.shape, device=x.device).ge_(self.p).div_(1 - self.p).to(x.dtype)


def _mlp(size: int, ratio: float, dropout: float) -> nn.Sequential:
    hidden = int(ratio * size)
    return nn.Sequential(
        nn.Linear(size, hidden),
        nn.GELU(),
        Dropout(dropout),
        nn.Linear(hidden, size),
        Dropout(dropout),
    )


class MixerBlock(nn.Module):
    """A ratio of 0 leaves out that half of the block, for the paper's ablations."""

    def __init__(
        self, length: int, channels: int, token_ratio: float, channel_ratio: float, dropout: float
    ) -> None:
        super().__init__()
        self.token_norm = nn.LayerNorm(channels)
        self.token_mlp = _mlp(length, token_ratio, dropout) if token_ratio else None
        self.channel_norm = nn.LayerNorm(channels)
        self.channel_mlp = _mlp(channels, channel_ratio, dropout) if channel_ratio else None

    def forward(self, x: Tensor) -> Tensor:
        if self.token_mlp is not None:
            x = x + self.token_mlp(self.token_norm(x).mT).mT  # equation 3
        if self.channel_mlp is not None:
            x = x + self.channel_mlp(self.channel_norm(x))  # equation 4
        return x


class Mixer(nn.Module):
    """With `projection`, the 2D channels are first mapped to that many: the compact setting."""

    def __init__(
        self,
        width: int,
        classes: int,
        *,
        length: int,
        context: bool = True,
        projection: int,
        blocks: int,
        token_ratio: float,
        channel_ratio: float,
        dropout: float,
        hidden: int,
        head_dropout: float,
    ) -> None:
        super().__init__()
        self.classes, self.context = classes, context
        channels = projection or 2 * width
        self.projection = nn.Linear(2 * width, projection) if projection else None
        self.blocks = nn.Sequential(
            *(
                MixerBlock(length, channels, token_ratio, channel_ratio, dropout)
                for _ in range(blocks)
            )
        )
        self.classifier = nn.Sequential(
            nn.Linear(channels, hidden),
            nn.BatchNorm1d(hidden),
            nn.GELU(),
            Dropout(head_dropout),
            nn.Linear(hidden, classes),
        )

    def forward(self, first: Tensor, mean: Tensor) -> Tensor:
        """Logits from `first` [batch, N, D] and `mean` [batch, D]."""
        if not self.context:
            mean = 0 * mean
        if self.projection is None:
            x = torch.cat([first, mean[:, None].expand_as(first)], dim=-1)  # equation 2
        else:  # the projection of equation 2, with the mean's share computed once and not N times
            local, whole = self.projection.weight.chunk(2, dim=1)
            x = first @ local.T + functional.linear(mean, whole, self.projection.bias)[:, None]
        return self.classifier(self.blocks(x).mean(dim=1))
