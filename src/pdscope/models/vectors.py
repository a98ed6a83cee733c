"""The three inner loops of `pooled_conv`, as LLVM vectors, since numba does not vectorise loops so short.

Arrays are contiguous, and are indexed as if flat. A filter is 15 runs of values, one for each frame and row.
Numba's cache does not see a change to this file: touch pooled_conv.py after one.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

CHANNELS, SPAN, SIDE = 32, 5, 3  # of every convolution: its outputs, and its kernel in time and in space
LANES = 16
_RUNS = range(SPAN * SIDE)


@intrinsic
def keep_larger(_: Any, new: Any, i: Any, best: Any, winners: Any, j: Any, place: Any) -> Any:
    """In each channel where `new[i:]` exceeds `best[j:]`, take it, and put `place` in `winners[j:]`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _Code(context, builder, signature, arguments, CHANNELS)
        new, i, best, winners, j, place = code.arguments
        larger = builder.icmp_signed(">", code.load(new, i), code.load(best, j))
        code.store(best, j, builder.select(larger, code.load(new, i), code.load(best, j)))
        code.store(winners, j, builder.select(larger, code.filled(place), code.load(winners, j)))

    return types.void(new, i, best, winners, j, place), build


def _over_patches(into_filter: bool) -> Any:
    """For each run r and each n below `count`, add one of these vectors, times `scales[n]`, to the other:

    `filters[own + r * width:]`, which stays in a register, and `clip[corners[n] + runs[r] + lane:]`.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _Code(context, builder, signature, arguments, LANES)
        filters, own, width, clip, lane, runs, corners, scales, count = code.arguments
        places = [builder.add(own, builder.mul(width, width.type(run))) for run in _RUNS]
        held = [cgutils.alloca_once_value(builder, code.load(filters, place)) for place in places]
        offsets = [builder.add(lane, code.item(runs, width.type(run))) for run in _RUNS]
        with cgutils.for_range(builder, count) as loop:
            scale, corner = code.filled(code.item(scales, loop.index)), code.item(corners, loop.index)
            for register, offset in zip(held, offsets, strict=True):
                at = builder.add(corner, offset)
                if into_filter:
                    builder.store(
                        code.add_scaled(builder.load(register), scale, code.load(clip, at)), register
                    )
                else:
                    code.store(clip, at, code.add_scaled(code.load(clip, at), scale, builder.load(register)))
        if into_filter:
            for register, place in zip(held, places, strict=True):
                code.store(filters, place, builder.load(register))

    def typer(_, filters, own, width, clip, lane, runs, corners, scales, count):  # type: ignore[no-untyped-def]
        return types.void(filters, own, width, clip, lane, runs, corners, scales, count), build

    return intrinsic(typer)


gather, scatter = _over_patches(into_filter=True), _over_patches(into_filter=False)


class _Code:
    """Writes vector instructions. Among its `arguments`, an array is a pointer to its data."""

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

    def filled(self, value: Any) -> Any:
        empty, whole = ir.VectorType(value.type, self._lanes)(None), ir.IntType(32)
        first = self._builder.insert_element(empty, value, whole(0))
        return self._builder.shuffle_vector(first, empty, ir.VectorType(whole, self._lanes)(None))

    def add_scaled(self, total: Any, scale: Any, vector: Any) -> Any:
        return self._builder.fadd(
            total, self._builder.fmul(scale, vector, flags=["contract"]), flags=["contract"]
        )

    def _address(self, array: Any, index: Any) -> Any:
        vector = ir.VectorType(array.type.pointee, self._lanes)
        return self._builder.bitcast(self._builder.gep(array, [index]), vector.as_pointer())
