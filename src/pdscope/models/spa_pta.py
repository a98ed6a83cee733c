"""SPA-PTA (Zhang et al. 2024): two locally connected graph blocks, and pyramidal channel squeezing.

The graph is a chain. Tensors are (nodes, examples x frames, channels), so that a layer is one product for
each edge that exists.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_SLOPE = 0.2
_GRAPH_SCALE = 0.1
_TEMPORAL_CHANNELS = (16, 16)
_DESCRIPTOR_NOISE = 0.4  # in standard deviations


class SpaPta(nn.Module):
    """Classifies (examples, frames, nodes, inputs). The order of the frames does not change its answer."""

    def __init__(
        self,
        nodes: int,
        inputs: int,
        classes: int,
        channels: tuple[int, int] = (64, 128),
        dropout: float = 0.2,
        squeeze: tuple[float, float] | None = (0.9, 0.125),
        attention: bool = True,
    ) -> None:
        super().__init__()
        widths = zip((inputs, channels[0]), channels, strict=True)
        self.blocks = nn.Sequential(*(_Block(nodes, *width, dropout, attention) for width in widths))
        self.fusion = _Fusion(nodes, channels[1], *squeeze) if squeeze else nn.Identity()
        self.classify = nn.Linear(channels[1], classes)

    def forward(self, clips: Tensor) -> Tensor:
        # The fusion is linear, so pooling the frames before it gives what pooling after it would.
        return self._logits(self._features(clips).sum(2) / clips.shape[1])

    def attention(self, clips: Tensor) -> Tensor:
        """(examples, frames, nodes): each node's share in the lead of the chosen class over the others."""
        features = self._features(clips).detach()
        with torch.enable_grad():
            pooled = features.mean(2).requires_grad_()
            logits = self._logits(pooled)
            (slopes,) = torch.autograd.grad((logits.amax(1) - logits.mean(1)).sum(), pooled)
        shares = torch.einsum("netc,nec->etn", features, slopes).abs()
        return shares / shares.sum(2, keepdim=True).clamp(min=1e-12)

    def _features(self, clips: Tensor) -> Tensor:
        return self.blocks(clips.permute(2, 0, 1, 3).flatten(1, 2)).unflatten(1, clips.shape[:2])

    def _logits(self, pooled: Tensor) -> Tensor:
        return self.classify(self.fusion(pooled).mean(0))


class _Block(nn.Module):
    """With attention, each edge has its own weights and a learnt strength. Without, a plain GCN layer."""

    absent: Tensor

    def __init__(self, nodes: int, inputs: int, outputs: int, dropout: float, attention: bool) -> None:
        super().__init__()
        self.dropout = dropout
        edges = (nodes, 3) if attention else (1, 1)  # to the previous node, the node itself, and the next
        self.weight = _weights(*edges, inputs, outputs)
        self.strength = nn.Parameter(torch.zeros(nodes, 3), requires_grad=attention)
        self.norm = nn.BatchNorm1d(outputs)
        absent = torch.zeros(nodes, 3)
        absent[0, 0] = absent[-1, -1] = -torch.inf
        self.register_buffer("absent", absent, persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        weight = self.weight * (self.strength + self.absent).softmax(1)[..., None, None]
        mixed = _ChainProduct.apply(features, weight)
        active = functional.leaky_relu_(self.norm(mixed.flatten(0, 1)), _SLOPE).view_as(mixed)
        if not (self.training and self.dropout):
            return active
        # Drawing a fresh mask would cost as much as the layer: a random stretch of a long one does as well.
        masks = _masks(1 << active.numel().bit_length() + 1, self.dropout, active.device)
        start = int(torch.randint(len(masks) // 2, ()))
        return active * masks[start : start + active.numel()].view_as(active)


class _ChainProduct(torch.autograd.Function):
    """Each node's sum over its neighbours, added up in place: autograd would copy every term."""

    @staticmethod
    def forward(context: Any, features: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(features, weight)
        mixed = features.new_empty(*features.shape[:2], weight.shape[-1])
        for node, edge, neighbour in _edges(len(features)):
            mixed[node].addmm_(features[neighbour], weight[node, edge], beta=int(edge != 1))
        return mixed

    @staticmethod
    def backward(context: Any, slopes: Tensor) -> tuple[Tensor | None, Tensor]:
        features, weight = context.saved_tensors
        of_features = features.new_empty(features.shape) if context.needs_input_grad[0] else None
        of_weight = torch.zeros_like(weight)
        for node, edge, neighbour in _edges(len(features)):
            torch.mm(features[neighbour].T, slopes[node], out=of_weight[node, edge])
            if of_features is not None:
                of_features[neighbour].addmm_(slopes[node], weight[node, edge].T, beta=int(edge != 1))
        return of_features, of_weight


def _edges(nodes: int) -> list[tuple[int, int, int]]:
    """Node, edge and neighbour. The nodes' edges to themselves come first, and start each sum."""
    every = [(node, edge, node + edge - 1) for edge in (1, 0, 2) for node in range(nodes)]
    return [(node, edge, neighbour) for node, edge, neighbour in every if 0 <= neighbour < nodes]


class _Fusion(nn.Module):
    """Equations 1 and 2: each node keeps its own channels, most of those nearby, and few from far away."""

    rings: Tensor

    def __init__(self, nodes: int, channels: int, short: float, long: float) -> None:
        super().__init__()
        widths = [max(round(channels * (short if hop <= 2 else long**hop)), 1) for hop in range(1, nodes)]
        self.squeezes = nn.ParameterList(_weights(nodes, channels, width) for width in widths)
        self.fuse = _weights(nodes, channels + sum(widths), channels)
        hops = (torch.arange(nodes)[:, None] - torch.arange(nodes)).abs()
        rings = (hops == torch.arange(1, nodes)[:, None, None]).float()  # (hop, target, source)
        self.register_buffer("rings", rings / rings.sum(2, keepdim=True).clamp(min=1), persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        rings = torch.einsum("hts,sec->htec", self.rings, features)
        squeezed = [ring @ squeeze for ring, squeeze in zip(rings, self.squeezes, strict=True)]
        return torch.cat([features, *squeezed], 2) @ self.fuse


class TemporalSpaPta(nn.Module):
    """SPA-PTA on what each node did over a clip's time: (examples, 1, nodes, descriptors).

    A cohort is small enough for the graph to learn by heart. So the first node, the hand that trembles more,
    is also read out directly, and the graph adds what that leaves unexplained.
    """

    def __init__(self, nodes: int, inputs: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(nodes * inputs, affine=False)
        # Tremor shows most at the ends of the chain, so the nodes between have to earn their say.
        self.gates = nn.Parameter(torch.tensor([1.0, *[0.0] * (nodes - 2), 1.0])[:, None])
        self.graph = SpaPta(nodes, inputs, classes, _TEMPORAL_CHANNELS, dropout)
        self.direct = nn.Linear(inputs, classes)
        nn.init.zeros_(self.direct.weight)

    def forward(self, described: Tensor) -> Tensor:
        scaled = self.norm(described.flatten(1)).view_as(described)
        if self.training:
            scaled = scaled + _DESCRIPTOR_NOISE * torch.randn_like(scaled)
        gated = scaled * self.gates
        return self.direct(gated[:, 0, 0]) + _GRAPH_SCALE * self.graph(gated)


def focal_loss(logits: Tensor, labels: Tensor, gamma: float) -> Tensor:
    """Lin et al.'s loss. With a gamma of 0 it is cross-entropy."""
    surprise = functional.cross_entropy(logits, labels, reduction="none")
    return ((-torch.expm1(-surprise)).clamp(min=1e-12) ** gamma * surprise).mean()


def _weights(*shape: int) -> nn.Parameter:
    bound = shape[-2] ** -0.5
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


@cache
def _masks(length: int, dropout: float, device: torch.device) -> Tensor:
    kept = torch.rand(length, generator=torch.Generator().manual_seed(0)) >= dropout
    return (kept / (1 - dropout)).to(device)
