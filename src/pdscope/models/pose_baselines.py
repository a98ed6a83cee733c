"""The two baseline networks of Zhang et al. 2024. Both take (examples, frames, nodes, inputs)."""

from itertools import pairwise

import torch
from torch import Tensor, nn


class StGcn(nn.Module):
    """ST-GCN (Yan et al. 2018) on a chain whose middle node is its centre."""

    def __init__(
        self, nodes: int, inputs: int, classes: int, channels: tuple[int, ...], dropout: float
    ) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(nodes * inputs)
        blocks = [
            _StGcnBlock(nodes, before, after, 2 if number and after > before else 1, dropout)
            for number, (before, after) in enumerate(pairwise((inputs, *channels)))
        ]
        self.blocks = nn.Sequential(*blocks)
        self.classify = nn.Linear(channels[-1], classes)

    def forward(self, clips: Tensor) -> Tensor:
        scaled = self.norm(clips.flatten(2).flatten(0, 1)).view_as(clips)
        return self.classify(self.blocks(scaled.permute(0, 3, 1, 2)).mean((2, 3)))


class _StGcnBlock(nn.Module):
    """A graph convolution over a node, its inward and its outward neighbours; then one over nine frames."""

    partitions: Tensor

    def __init__(self, nodes: int, inputs: int, outputs: int, stride: int, dropout: float) -> None:
        super().__init__()
        node = torch.arange(nodes)
        near = ((node[:, None] - node).abs() <= 1).float()
        outwards = (node - nodes // 2).abs()[:, None] - (node - nodes // 2).abs()
        partitions = torch.stack([near / near.sum(0) * (outwards == step) for step in (0, -1, 1)])
        self.register_buffer("partitions", partitions, persistent=False)
        self.importance = nn.Parameter(torch.ones_like(partitions))
        self.spatial = nn.Linear(3 * inputs, outputs)
        self.temporal = nn.Sequential(
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
            nn.Conv2d(outputs, outputs, (9, 1), (stride, 1), (4, 0)),
            nn.BatchNorm2d(outputs),
            nn.Dropout(dropout),
        )
        self.residual: nn.Module = nn.Identity()
        if inputs != outputs:
            self.residual = nn.Sequential(nn.Conv2d(inputs, outputs, 1, (stride, 1)), nn.BatchNorm2d(outputs))

    def forward(self, features: Tensor) -> Tensor:
        gathered = torch.einsum("ectv,kvw->etwkc", features, self.partitions * self.importance).flatten(3)
        return (self.temporal(self.spatial(gathered).permute(0, 3, 1, 2)) + self.residual(features)).relu()


class Conv1d(nn.Module):
    """A 1D CNN: three convolutions over time, with every coordinate as a channel."""

    def __init__(self, nodes: int, inputs: int, classes: int, dropout: float) -> None:
        super().__init__()
        layers: list[nn.Module] = [nn.BatchNorm1d(nodes * inputs)]
        for before, after in pairwise((nodes * inputs, 32, 64, 64)):
            convolution = nn.Conv1d(before, after, 7, padding=3)
            layers += [convolution, nn.BatchNorm1d(after), nn.ReLU(), nn.MaxPool1d(2)]
        self.layers = nn.Sequential(*layers, nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Dropout(dropout))
        self.classify = nn.Linear(64, classes)

    def forward(self, clips: Tensor) -> Tensor:
        return self.classify(self.layers(clips.flatten(2).mT))
