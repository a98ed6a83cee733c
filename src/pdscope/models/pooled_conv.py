"""Convolution, max pooling and ReLU as one step, which on a CPU does only the work that matters.

Pooling passes a gradient to one input in four or eight, and ReLU stops about half of those. PyTorch's
backward convolutions multiply all the zeros too. Here only the winners are visited.
"""

from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor, nn
from torch.nn import functional

from pdscope.models.vectors import CHANNELS, LANES, SIDE, SPAN, gather, keep_larger, scatter

_CHUNK = 32  # frames whose unpooled output stays in the cache


class PooledConv(nn.Conv3d):
    """Conv3d, MaxPool3d and ReLU of one clip, as (frames, rows, columns, channels)."""

    def __init__(self, channels: int, pool_frames: int) -> None:
        super().__init__(channels, CHANNELS, (SPAN, SIDE, SIDE), padding=(SPAN // 2, 0, 0))
        self.pool_frames = pool_frames

    def forward(self, clip: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        """`dtype` is what the convolution's factors are rounded to."""
        if clip.device.type == "cpu":
            return _Sparse.apply(clip, self.weight, self.bias, self.pool_frames, dtype)
        return self.dense(clip, dtype)

    def dense(self, clip: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        """The same by PyTorch's own layers, as a GPU wants it."""
        with torch.autocast(clip.device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            unpooled = super().forward(_channels_first(clip))
        return _channels_last(functional.max_pool3d(unpooled, (self.pool_frames, 2, 2))).relu().float()


class _Sparse(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, clip: Tensor, weight: Tensor, bias: Tensor, pool: int, dtype: torch.dtype
    ) -> Tensor:
        frames, rows, columns, channels = clip.shape
        # One more frame than the padding needs, for the last vector of a short run to spill into.
        padded = clip.new_zeros(frames + SPAN, rows, columns, channels)
        padded[SPAN // 2 : SPAN // 2 + frames] = clip
        pooled = torch.empty(frames // pool, (rows - 2) // 2, (columns - 2) // 2, CHANNELS, dtype=dtype)
        winners = np.empty(pooled.shape, np.uint8)
        kernel, offset = weight.to(dtype, memory_format=torch.channels_last_3d), bias.to(dtype)
        for start in range(0, frames - pool + 1, _CHUNK):
            piece = _channels_first(padded[start : min(start + _CHUNK, frames) + SPAN - 1].to(dtype))
            unpooled = _channels_last(_convolve(piece, kernel, offset)).contiguous()
            done = slice(start // pool, (start + _CHUNK) // pool)
            _pool(_bits(unpooled), pool, _bits(pooled[done]), winners[done])
        ctx.save_for_backward(weight)
        ctx.kept = padded, winners, pool
        return pooled.float()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        (weight,), (padded, winners, pool) = ctx.saved_tensors, ctx.kept
        del ctx.kept
        run = SIDE * weight.shape[1]  # the values under one row of the kernel lie together
        kernel = functional.pad(weight.permute(0, 2, 3, 4, 1).reshape(-1, run), (0, -run % LANES))
        of_kernel, of_bias = torch.zeros_like(kernel), torch.zeros(CHANNELS)
        of_clip = torch.zeros_like(padded) if ctx.needs_input_grad[0] else None
        _propagate(
            *(gradient.contiguous().numpy(), winners, pool, padded.numpy(), kernel.detach().numpy()),
            *(of_kernel.numpy(), of_bias.numpy(), None if of_clip is None else of_clip.numpy()),
        )
        of_weight = of_kernel[:, :run].reshape(CHANNELS, SPAN, SIDE, SIDE, -1).permute(0, 4, 1, 2, 3)
        of_clip = None if of_clip is None else of_clip[SPAN // 2 : SPAN // 2 - SPAN]
        return of_clip, of_weight, of_bias, None, None


def _convolve(clip: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    if torch.backends.mkldnn.is_available():  # conv3d passes it over for one short clip, at 4 times the cost
        return torch.mkldnn_convolution(clip, weight, bias, [0] * 3, [1] * 3, [1] * 3, 1)
    return functional.conv3d(clip, weight, bias)


def _channels_first(clip: Tensor) -> Tensor:
    return clip[None].permute(0, 4, 1, 2, 3)


def _channels_last(batch: Tensor) -> Tensor:
    return batch[0].permute(1, 2, 3, 0)


def _bits(values: Tensor) -> np.ndarray:
    """Floats as integers, which keep the order of positive ones, and the sign of the rest."""
    return values.view(torch.int16 if values.dtype == torch.bfloat16 else torch.int32).numpy()


@njit(cache=True, nogil=True)
def _pool(unpooled: np.ndarray, pool: int, pooled: np.ndarray, winners: np.ndarray) -> None:
    """The largest of each cell and 0, and its place in the cell, from 1. A winner of 0 is the ReLU's."""
    for t, y, x in np.ndindex(pooled.shape[:3]):
        for channel in range(CHANNELS):
            pooled[t, y, x, channel] = winners[t, y, x, channel] = 0
        for place in range(4 * pool):
            at_t, at_y, at_x = t * pool + (place >> 2), 2 * y + (place >> 1 & 1), 2 * x + (place & 1)
            keep_larger(  # type: ignore[call-arg]  # numba supplies the first argument
                unpooled,
                ((at_t * unpooled.shape[1] + at_y) * unpooled.shape[2] + at_x) * CHANNELS,
                pooled,
                winners,
                ((t * pooled.shape[1] + y) * pooled.shape[2] + x) * CHANNELS,
                np.uint8(place + 1),
            )


@njit(cache=True, nogil=True)
def _propagate(
    gradient: np.ndarray,
    winners: np.ndarray,
    pool: int,
    clip: np.ndarray,
    kernel: np.ndarray,
    of_kernel: np.ndarray,
    of_bias: np.ndarray,
    of_clip: np.ndarray | None,
) -> None:
    """Add each winner's patch to its filter's gradient, and its filter to the patch's gradient."""
    frame, row, pixel = clip.strides[0] // 4, clip.strides[1] // 4, clip.strides[2] // 4
    places = np.array([(p >> 2) * frame + (p >> 1 & 1) * row + (p & 1) * pixel for p in range(-1, 8)])
    runs = np.array([t * frame + y * row for t in range(SPAN) for y in range(SIDE)])
    cells, width = gradient.shape[1:3], kernel.shape[1]
    corners, scales = np.empty(cells[0] * cells[1], np.int64), np.empty(cells[0] * cells[1], np.float32)
    for t, channel in np.ndindex(len(gradient), CHANNELS):
        count = 0
        for y in range(cells[0]):
            for x in range(cells[1]):  # no branch, since it could not be predicted
                winner = winners[t, y, x, channel]
                corners[count] = t * pool * frame + 2 * (y * row + x * pixel) + places[winner]
                scales[count] = gradient[t, y, x, channel]
                count += winner > 0
        of_bias[channel] += scales[:count].sum()
        for lane in range(0, width, LANES):
            own = channel * len(runs) * width + lane
            gather(of_kernel, own, width, clip, lane, runs, corners, scales, count)
            if of_clip is not None:
                scatter(kernel, own, width, of_clip, lane, runs, corners, scales, count)
