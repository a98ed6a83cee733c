"""SPA-PTA's graph layer without its copies, and dropout without drawing a mask at every step."""

from functools import cache
from typing import Any

import torch
from torch import Tensor


class ChainProduct(torch.autograd.Function):
    """`spa_pta.chain_product`, accumulated in place: autograd would copy every term."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(features, weight)
        output = features.new_empty(*features.shape[:2], weight.shape[-1])
        for node, edge, neighbour in _edges(len(features)):
            output[node].addmm_(features[neighbour], weight[node, edge], beta=int(edge != 1))
        return output

    @staticmethod
    def backward(ctx: Any, grad_output: Tensor) -> tuple[Tensor | None, Tensor]:
        features, weight = ctx.saved_tensors
        grad_features = features.new_empty(features.shape) if ctx.needs_input_grad[0] else None
        grad_weight = torch.zeros_like(weight)
        for node, edge, neighbour in _edges(len(features)):
            torch.mm(features[neighbour].T, grad_output[node], out=grad_weight[node, edge])
            if grad_features is not None:
                grad_features[neighbour].addmm_(grad_output[node], weight[node, edge].T, beta=int(edge != 1))
        return grad_features, grad_weight


def _edges(nodes: int) -> list[tuple[int, int, int]]:
    """Node, edge and neighbour. Self-loops come first, and initialise each sum."""
    every = [(node, edge, node + edge - 1) for edge in (1, 0, 2) for node in range(nodes)]
    return [(node, edge, neighbour) for node, edge, neighbour in every if 0 <= neighbour < nodes]


def cached_dropout(features: Tensor, p: float) -> Tensor:
    """Dropout by a random slice of one long mask. Drawing a fresh mask would cost as much as the layer."""
    mask = _mask(1 << features.numel().bit_length() + 1, p, features.device)
    start = int(torch.randint(len(mask) // 2, ()))
    return features * mask[start : start + features.numel()].view_as(features)


@cache
def _mask(length: int, p: float, device: torch.device) -> Tensor:
    kept = torch.rand(length, generator=torch.Generator().manual_seed(0)) >= p
    return (kept / (1 - p)).to(device)
