"""Conv3d, MaxPool3d and ReLU fused for a CPU, with a sparse backward pass.

Pooling passes a gradient to one input in four or eight, and ReLU stops about half of those. PyTorch's
backward convolutions multiply all the zeros too. Here only each pooling window's argmax is visited.

The innermost loops are LLVM vector intrinsics, since numba does not vectorise loops so short. They index
contiguous arrays as if flat, and share this file with their callers so that an edit clears numba's cache.
"""

from typing import Any

import numpy as np
import torch
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from torch import Tensor, nn
from torch.nn import functional

CHANNELS, SPAN, SIDE = 32, 5, 3  # of the convolution: its outputs, and its kernel in time and in space
LANES = 16
_RUNS = range(SPAN * SIDE)  # a filter is a contiguous run of values for each of its frames and rows
_CHUNK = 32  # frames whose unpooled output stays in the cache


def supports(conv: nn.Conv3d) -> bool:
    """Whether a layer is on a CPU, and has the shape that the loops are compiled for."""
    shape = conv.out_channels, conv.kernel_size, conv.padding, conv.stride
    return conv.weight.is_cpu and shape == (CHANNELS, (SPAN, SIDE, SIDE), (SPAN // 2, 0, 0), (1, 1, 1))


class ConvPoolRelu(torch.autograd.Function):
    """Takes one clip, as (frames, rows, columns, channels). `pool` is the pooling window's frames."""

    @staticmethod
    def forward(
        ctx: Any, clip: Tensor, weight: Tensor, bias: Tensor, pool: int, dtype: torch.dtype
    ) -> Tensor:
        frames, rows, columns, channels = clip.shape
        # One more frame than the padding needs, for the last vector of a short run to spill into.
        padded = clip.new_zeros(frames + SPAN, rows, columns, channels)
        padded[SPAN // 2 : SPAN // 2 + frames] = clip
        pooled = torch.empty(frames // pool, (rows - 2) // 2, (columns - 2) // 2, CHANNELS, dtype=dtype)
        argmax = np.empty(pooled.shape, np.uint8)
        kernel, bias = weight.to(dtype, memory_format=torch.channels_last_3d), bias.to(dtype)
        for start in range(0, frames - pool + 1, _CHUNK):
            chunk = padded[start : min(start + _CHUNK, frames) + SPAN - 1]
            unpooled = _convolve(chunk.to(dtype), kernel, bias)
            done = slice(start // pool, (start + _CHUNK) // pool)
            _pool(_bits(unpooled), pool, _bits(pooled[done]), argmax[done])
        ctx.save_for_backward(weight)
        ctx.saved = padded, argmax, pool
        return pooled.float()

    @staticmethod
    def backward(ctx: Any, grad_output: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        (weight,), (padded, argmax, pool) = ctx.saved_tensors, ctx.saved
        del ctx.saved
        run = SIDE * weight.shape[1]  # the values under one row of the kernel lie together
        kernel = functional.pad(weight.permute(0, 2, 3, 4, 1).reshape(-1, run), (0, -run % LANES))
        grad_kernel, grad_bias = torch.zeros_like(kernel), torch.zeros(CHANNELS)
        grad_clip = torch.zeros_like(padded) if ctx.needs_input_grad[0] else None
        _backward(
            *(grad_output.contiguous().numpy(), argmax, pool, padded.numpy(), kernel.detach().numpy()),
            *(grad_kernel.numpy(), grad_bias.numpy(), None if grad_clip is None else grad_clip.numpy()),
        )
        grad_weight = grad_kernel[:, :run].reshape(CHANNELS, SPAN, SIDE, SIDE, -1).permute(0, 4, 1, 2, 3)
        grad_clip = None if grad_clip is None else grad_clip[SPAN // 2 : SPAN // 2 - SPAN]
        return grad_clip, grad_weight, grad_bias, None, None


def _convolve(clip: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    batch = clip[None].movedim(-1, 1)
    if torch.backends.mkldnn.is_available():  # conv3d passes it over for one short clip, at 4 times the cost
        convolved = torch.mkldnn_convolution(batch, weight, bias, [0] * 3, [1] * 3, [1] * 3, 1)
    else:
        convolved = functional.conv3d(batch, weight, bias)
    return convolved[0].movedim(0, -1).contiguous()


def _bits(values: Tensor) -> np.ndarray:
    """Floats as integers, which keep the order of positive ones, and the sign of the rest."""
    return values.view(torch.int16 if values.dtype == torch.bfloat16 else torch.int32).numpy()


@njit(cache=True, nogil=True)
def _pool(unpooled: np.ndarray, pool: int, pooled: np.ndarray, argmax: np.ndarray) -> None:
    """Max pooling and ReLU. `argmax` counts places in the window from 1, and is 0 where the ReLU gives 0."""
    for t, y, x in np.ndindex(pooled.shape[:3]):
        target = ((t * pooled.shape[1] + y) * pooled.shape[2] + x) * CHANNELS
        for channel in range(CHANNELS):
            pooled[t, y, x, channel] = argmax[t, y, x, channel] = 0
        for place in range(4 * pool):
            at_t, at_y, at_x = t * pool + (place >> 2), 2 * y + (place >> 1 & 1), 2 * x + (place & 1)
            source = ((at_t * unpooled.shape[1] + at_y) * unpooled.shape[2] + at_x) * CHANNELS
            _update_max(unpooled, source, pooled, argmax, target, np.uint8(place + 1))  # type: ignore[call-arg]


@njit(cache=True, nogil=True)
def _backward(
    grad_output: np.ndarray,
    argmax: np.ndarray,
    pool: int,
    clip: np.ndarray,
    kernel: np.ndarray,
    grad_kernel: np.ndarray,
    grad_bias: np.ndarray,
    grad_clip: np.ndarray | None,
) -> None:
    """At each argmax, add the input patch to the filter's gradient, and the filter to the patch's."""
    frame, row, pixel = clip.strides[0] // 4, clip.strides[1] // 4, clip.strides[2] // 4
    places = np.array([(p >> 2) * frame + (p >> 1 & 1) * row + (p & 1) * pixel for p in range(-1, 8)])
    runs = np.array([t * frame + y * row for t in range(SPAN) for y in range(SIDE)])
    cells, width = grad_output.shape[1:3], kernel.shape[1]
    corners, scales = np.empty(cells[0] * cells[1], np.int64), np.empty(cells[0] * cells[1], np.float32)
    for t, channel in np.ndindex(len(grad_output), CHANNELS):
        count = 0
        for y in range(cells[0]):
            for x in range(cells[1]):  # no branch, since it could not be predicted
                place = argmax[t, y, x, channel]
                corners[count] = t * pool * frame + 2 * (y * row + x * pixel) + places[place]
                scales[count] = grad_output[t, y, x, channel]
                count += place > 0
        grad_bias[channel] += scales[:count].sum()
        for lane in range(0, width, LANES):
            start = channel * len(runs) * width + lane
            _gather(grad_kernel, start, width, clip, lane, runs, corners, scales, count)
            if grad_clip is not None:
                _scatter(kernel, start, width, grad_clip, lane, runs, corners, scales, count)


@intrinsic
def _update_max(_: Any, new: Any, i: Any, best: Any, argmax: Any, j: Any, place: Any) -> Any:
    """In each channel where `new[i:]` exceeds `best[j:]`, take it, and put `place` in `argmax[j:]`."""

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _VectorBuilder(context, builder, signature, arguments, CHANNELS)
        new, i, best, argmax, j, place = code.arguments
        larger = builder.icmp_signed(">", code.load(new, i), code.load(best, j))
        code.store(best, j, builder.select(larger, code.load(new, i), code.load(best, j)))
        code.store(argmax, j, builder.select(larger, code.splat(place), code.load(argmax, j)))

    return types.void(new, i, best, argmax, j, place), codegen


def _axpy(into_filter: bool) -> Any:
    """For each run r and each n below `count`, add one of these vectors, times `scales[n]`, to the other:

    `filters[start + r * width:]`, which stays in a register, and `clip[corners[n] + runs[r] + lane:]`.
    """

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _VectorBuilder(context, builder, signature, arguments, LANES)
        filters, start, width, clip, lane, runs, corners, scales, count = code.arguments
        places = [builder.add(start, builder.mul(width, width.type(run))) for run in _RUNS]
        registers = [cgutils.alloca_once_value(builder, code.load(filters, place)) for place in places]
        offsets = [builder.add(lane, code.item(runs, width.type(run))) for run in _RUNS]
        with cgutils.for_range(builder, count) as loop:
            scale, corner = code.splat(code.item(scales, loop.index)), code.item(corners, loop.index)
            for register, offset in zip(registers, offsets, strict=True):
                at = builder.add(corner, offset)
                if into_filter:
                    builder.store(code.fma(scale, code.load(clip, at), builder.load(register)), register)
                else:
                    code.store(clip, at, code.fma(scale, builder.load(register), code.load(clip, at)))
        if into_filter:
            for register, place in zip(registers, places, strict=True):
                code.store(filters, place, builder.load(register))

    def typer(_, filters, start, width, clip, lane, runs, corners, scales, count):  # type: ignore[no-untyped-def]
        return types.void(filters, start, width, clip, lane, runs, corners, scales, count), codegen

    return intrinsic(typer)


_gather, _scatter = _axpy(into_filter=True), _axpy(into_filter=False)


class _VectorBuilder:
    """Emits LLVM vector instructions. Among its `arguments`, an array is a pointer to its data."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any, lanes: int) -> None:
        self._builder, self._lanes = builder, lanes
        self.arguments = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    def item(self, array: Any, index: Any) -> Any:
        return self._builder.load(self._builder.gep(array, [index]))

    def load(self, array: Any, index: Any) -> Any:
        return self._builder.load(self._address(array, index), align=1)

    def store(self, array: Any, index: Any, vector: Any) -> None:
        self._builder.store(vector, self._address(array, index), align=1)

    def splat(self, value: Any) -> Any:
        empty, int32 = ir.VectorType(value.type, self._lanes)(None), ir.IntType(32)
        first = self._builder.insert_element(empty, value, int32(0))
        return self._builder.shuffle_vector(first, empty, ir.VectorType(int32, self._lanes)(None))

    def fma(self, scale: Any, vector: Any, total: Any) -> Any:
        product = self._builder.fmul(scale, vector, flags=["contract"])
        return self._builder.fadd(total, product, flags=["contract"])

    def _address(self, array: Any, index: Any) -> Any:
        vector = ir.VectorType(array.type.pointee, self._lanes)
        return self._builder.bitcast(self._builder.gep(array, [index]), vector.as_pointer())
