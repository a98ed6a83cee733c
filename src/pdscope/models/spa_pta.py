"""SPA-PTA (Zhang et al. 2024, Fig. 1): two graph blocks, then pyramidal channel squeezing and fusion.

The graph is a chain of joints. Inside the network, tensors are (nodes, examples x frames, channels).
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pdscope.models.kernels.graph import ChainProduct, cached_dropout

_NEGATIVE_SLOPE = 0.2
_GRAPH_SCALE = 0.1
_TEMPORAL_CHANNELS = (16, 16)
_DESCRIPTOR_NOISE = 0.4  # in standard deviations


class SpaPta(nn.Module):
    """Classifies (examples, frames, nodes, inputs). Its output is invariant to the order of the frames.

    With `accelerate=False`, only PyTorch's own layers run. Only the dropout masks then differ.
    """

    def __init__(
        self,
        nodes: int,
        inputs: int,
        classes: int,
        channels: tuple[int, int] = (64, 128),
        dropout: float = 0.2,
        squeeze: tuple[float, float] | None = (0.9, 0.125),
        attention: bool = True,
        accelerate: bool = True,
    ) -> None:
        super().__init__()
        self.blocks = nn.Sequential(
            _GraphBlock(nodes, inputs, channels[0], dropout, attention, accelerate),
            _GraphBlock(nodes, channels[0], channels[1], dropout, attention, accelerate),
        )
        self.fusion = _Pcsf(nodes, channels[1], *squeeze) if squeeze else nn.Identity()
        self.classify = nn.Linear(channels[1], classes)

    def forward(self, clips: Tensor) -> Tensor:
        # The fusion is linear, so pooling the frames before it gives what pooling after it would.
        return self._logits(self._features(clips).sum(2) / clips.shape[1])

    def attention(self, clips: Tensor) -> Tensor:
        """(examples, frames, nodes): gradient x activation for the top logit's margin, summing to 1."""
        features = self._features(clips).detach()
        with torch.enable_grad():
            pooled = features.mean(2).requires_grad_()
            logits = self._logits(pooled)
            (gradient,) = torch.autograd.grad((logits.amax(1) - logits.mean(1)).sum(), pooled)
        saliency = torch.einsum("netc,nec->etn", features, gradient).abs()
        return saliency / saliency.sum(2, keepdim=True).clamp(min=1e-12)

    def _features(self, clips: Tensor) -> Tensor:
        return self.blocks(clips.permute(2, 0, 1, 3).flatten(1, 2)).unflatten(1, clips.shape[:2])

    def _logits(self, pooled: Tensor) -> Tensor:
        return self.classify(self.fusion(pooled).mean(0))


class _GraphBlock(nn.Module):
    """A locally connected layer, batch normalisation, LeakyReLU and dropout (Fig. 1).

    With attention, each edge has its own weights W_ij and a learnt adjacency a_ij. Without, it is a GCN.
    """

    edge_mask: Tensor

    def __init__(
        self, nodes: int, inputs: int, outputs: int, dropout: float, attention: bool, accelerate: bool
    ) -> None:
        super().__init__()
        self.dropout = dropout
        self._product = ChainProduct.apply if accelerate else chain_product
        self._dropout = cached_dropout if accelerate else functional.dropout
        edges = (nodes, 3) if attention else (1, 1)  # to the previous node, the node itself, and the next
        self.weight = _uniform_weight(*edges, inputs, outputs)
        self.strength = nn.Parameter(torch.zeros(nodes, 3), requires_grad=attention)
        self.norm = nn.BatchNorm1d(outputs)
        self.register_buffer("edge_mask", torch.zeros(nodes, 3), persistent=False)
        self.edge_mask[0, 0] = self.edge_mask[-1, -1] = -torch.inf  # each end of the chain lacks a neighbour

    def forward(self, features: Tensor) -> Tensor:
        adjacency = (self.strength + self.edge_mask).softmax(1)
        summed = self._product(features, self.weight * adjacency[..., None, None])
        output = functional.leaky_relu_(self.norm(summed.flatten(0, 1)), _NEGATIVE_SLOPE).view_as(summed)
        return self._dropout(output, self.dropout) if self.training and self.dropout else output


def chain_product(features: Tensor, weight: Tensor) -> Tensor:
    """h_i = sum of x_j W_ij over j = i - 1, i and i + 1. `weight` is (nodes, 3, inputs, outputs)."""
    neighbours = functional.pad(features, (0, 0, 0, 0, 1, 1)).unfold(0, 3, 1)
    return torch.einsum("isxj,ijxh->ish", neighbours, weight)


class _Pcsf(nn.Module):
    """PCSF (equations 1 and 2). `short` and `long` are p and q, which squeeze channels by hop distance."""

    rings: Tensor

    def __init__(self, nodes: int, channels: int, short: float, long: float) -> None:
        super().__init__()
        widths = [max(round(channels * (short if hop <= 2 else long**hop)), 1) for hop in range(1, nodes)]
        self.squeezes = nn.ParameterList(_uniform_weight(nodes, channels, width) for width in widths)
        self.fuse = _uniform_weight(nodes, channels + sum(widths), channels)
        hops = (torch.arange(nodes)[:, None] - torch.arange(nodes)).abs()
        rings = (hops == torch.arange(1, nodes)[:, None, None]).float()  # (hop, target, source)
        self.register_buffer("rings", rings / rings.sum(2, keepdim=True).clamp(min=1), persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        rings = torch.einsum("hts,sec->htec", self.rings, features)
        squeezed = [ring @ squeeze for ring, squeeze in zip(rings, self.squeezes, strict=True)]
        return torch.cat([features, *squeezed], 2) @ self.fuse


class TemporalSpaPta(nn.Module):
    """SPA-PTA on each node's temporal descriptors, (examples, 1, nodes, descriptors). Not in the paper.

    The graph network overfits a small cohort. So a linear layer reads the first node, the hand with more
    tremor, and the graph is a scaled residual on its logits.
    """

    def __init__(self, nodes: int, inputs: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(nodes * inputs, affine=False)
        # Tremor shows most at the ends of the chain, so the gates of the nodes between start at zero.
        self.gates = nn.Parameter(torch.tensor([1.0, *[0.0] * (nodes - 2), 1.0])[:, None])
        self.graph = SpaPta(nodes, inputs, classes, _TEMPORAL_CHANNELS, dropout)
        self.direct = nn.Linear(inputs, classes)
        nn.init.zeros_(self.direct.weight)

    def forward(self, descriptors: Tensor) -> Tensor:
        scaled = self.norm(descriptors.flatten(1)).view_as(descriptors)
        if self.training:
            scaled = scaled + _DESCRIPTOR_NOISE * torch.randn_like(scaled)
        gated = scaled * self.gates
        return self.direct(gated[:, 0, 0]) + _GRAPH_SCALE * self.graph(gated)


def focal_loss(logits: Tensor, labels: Tensor, gamma: float) -> Tensor:
    """Focal loss (Lin et al. 2017). With a gamma of 0 it is cross-entropy."""
    nll = functional.cross_entropy(logits, labels, reduction="none")
    return ((-torch.expm1(-nll)).clamp(min=1e-12) ** gamma * nll).mean()


def _uniform_weight(*shape: int) -> nn.Parameter:
    bound = shape[-2] ** -0.5
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))
