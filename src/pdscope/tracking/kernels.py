"""The compiled inner loops of `layer`. They share one file, since numba's cache watches only that."""

import numpy as np
from numba import njit

Array = np.ndarray
_compiled = njit(cache=True, nogil=True, fastmath=True)
# A fastmath function that is called, not inlined, can round differently once its caller comes from the cache.
_inlined = njit(forceinline=True, fastmath=True)

_CONVERGED = 0.03  # pixels
_MAX_STEP = 1.5  # pixels: beyond this, a gradient says nothing
_KEEP_TEMPLATE_ERROR, _SEARCH_ERROR = 5, 14  # mean differences in grey levels


@_inlined
def _read_frame(frame: Array, warp: Array, xy: Array, channel: Array, values: Array) -> None:
    """Bilinear samples. Unsigned indices spare numba its test for negative ones."""
    a, b, c, d, e, f = warp[0, 0], warp[0, 1], warp[0, 2], warp[1, 0], warp[1, 1], warp[1, 2]
    rows, columns = frame.shape[1:]
    pixels, right, down = frame.ravel(), np.uint64(1), np.uint64(columns)
    for i in range(len(xy)):
        x = min(max(a * xy[i, 0] + b * xy[i, 1] + c, 0.0), columns - 1.001)
        y = min(max(d * xy[i, 0] + e * xy[i, 1] + f, 0.0), rows - 1.001)
        at = np.uint64((channel[i] * rows + int(y)) * columns + int(x))
        dx, dy = x - int(x), y - int(y)
        top = np.int32(pixels[at]) * (1 - dx) + np.int32(pixels[at + right]) * dx
        bottom = np.int32(pixels[at + down]) * (1 - dx) + np.int32(pixels[at + down + right]) * dx
        values[i] = top + (bottom - top) * dy


@_compiled
def read(stack: Array, warps: Array, xy: Array, channel: Array, every: int) -> Array:
    values = np.empty((len(range(0, len(stack), every)), len(xy)), np.float32)
    for i in range(len(values)):
        _read_frame(stack[i * every], warps[i * every], xy, channel, values[i])
    return values


@_inlined
def _compose(base: Array, motion: Array, centre: Array, warp: Array) -> None:
    """The warp that adds a motion to `base`: a shift at `centre`, and its change along x and along y."""
    x = motion[0] - motion[2] * centre[0] - motion[4] * centre[1]
    y = motion[1] - motion[3] * centre[0] - motion[5] * centre[1]
    for i in range(2):
        warp[i, 0] = base[i, 0] * (1 + motion[2]) + base[i, 1] * motion[3]
        warp[i, 1] = base[i, 0] * motion[4] + base[i, 1] * (1 + motion[5])
        warp[i, 2] = base[i, 0] * x + base[i, 1] * y + base[i, 2]


@_inlined
def _dot(weights: Array, values: Array, template: Array) -> np.float32:
    total = np.float32(0)
    for i in range(len(values)):
        total += weights[i] * (values[i] - template[i])
    return total


@_inlined
def _error(weight: Array, values: Array, template: Array) -> np.float32:
    """The weighted mean absolute difference."""
    total = np.float32(0)
    for i in range(len(values)):
        total += weight[i] * abs(values[i] - template[i])
    return total


@_compiled
def gauss_newton(
    stack: Array, base: Array, xy: Array, channel: Array, template: Array,
    gain: Array, penalty: Array, centre: Array, radius: float, motions: Array,
) -> Array:  # fmt: skip
    """Improve each frame's motion in place by Gauss-Newton steps, and return the warps."""
    warps, values, step = base.copy(), np.empty(len(xy), np.float32), np.empty(6)
    for t in range(len(stack)):
        motion = motions[t]
        for _ in range(8):
            _compose(base[t], motion, centre, warps[t])
            _read_frame(stack[t], warps[t], xy, channel, values)
            size = 0.0
            for k in range(6):
                step[k] = _dot(gain[k], values, template)
                for j in range(6):
                    step[k] += penalty[k, j] * motion[j]
                size = max(size, abs(step[k]) * (1 if k < 2 else radius))
            for k in range(6):
                motion[k] -= step[k] / max(size / _MAX_STEP, 1.0)
                if k >= 2:  # a layer neither folds nor doubles
                    motion[k] = min(max(motion[k], -0.45), 0.45)
            if size < _CONVERGED:
                break
        _compose(base[t], motion, centre, warps[t])
    return warps


@_inlined
def _read_rigid(
    frame: Array, base: Array, params: Array, centre: Array,
    xy: Array, channel: Array, warp: Array, values: Array,
) -> None:  # fmt: skip
    """Sample a layer that is shifted by params[:2] and rotated by params[2]. The rest is work space."""
    cos, sin, motion = np.cos(params[2]), np.sin(params[2]), params[3:]
    motion[0], motion[1] = params[0], params[1]
    motion[2], motion[3], motion[4], motion[5] = cos - 1, sin, -sin, cos - 1
    _compose(base, motion, centre, warp)
    _read_frame(frame, warp, xy, channel, values)


@_compiled
def coarse_align(
    stack: Array, base: Array, xy: Array, channel: Array, weight: Array,
    steps: Array, centre: Array, reach: int, unknowns: int,
) -> Array:  # fmt: skip
    """Propagate a rigid motion along `steps`, against one reference frame until the appearance changes."""
    n, frames = len(xy), len(stack)
    warps, motions, trial, spare = base.copy(), np.zeros((frames, 9)), np.zeros(9), base[0].copy()
    template, values = np.empty(n, np.float32), np.empty(n, np.float32)
    jacobian, weighted = np.zeros((3, n), np.float32), np.zeros((3, n), np.float32)
    normal, move, zero = np.zeros((3, 3)), np.zeros(3), np.zeros(n, np.float32)
    refs, loaded = np.zeros(frames, np.int64), -1
    for s in range(len(steps)):
        last, new = steps[s, 0], steps[s, 1]
        ref, params = refs[last], motions[new]
        if ref != loaded:
            loaded = ref
            for k in range(unknowns):
                delta = 0.03 if k == 2 else 0.5
                for side in range(2):
                    for j in range(3):
                        trial[j] = motions[ref, j] + (1 - 2 * side) * delta * (j == k)
                    samples = values if side else template
                    _read_rigid(stack[ref], base[ref], trial, centre, xy, channel, spare, samples)
                for i in range(n):
                    jacobian[k, i] = (template[i] - values[i]) / (2 * delta)
                    weighted[k, i] = weight[i] * jacobian[k, i]
                for j in range(k + 1):
                    normal[k, j] = normal[j, k] = _dot(weighted[k], jacobian[j], zero)
                normal[k, k] = 1.05 * normal[k, k] + 1
            _read_frame(stack[ref], warps[ref], xy, channel, template)

        for k in range(3):
            params[k] = trial[k] = motions[last, k]
        _read_rigid(stack[new], base[new], params, centre, xy, channel, spare, values)
        best = _error(weight, values, template)
        if best > _SEARCH_ERROR:  # too far for Gauss-Newton: grid search, favouring the nearest
            for dy in range(-reach, reach + 1, 2):
                for dx in range(-reach, reach + 1, 2):
                    trial[0], trial[1] = motions[last, 0] + dx, motions[last, 1] + dy
                    _read_rigid(stack[new], base[new], trial, centre, xy, channel, spare, values)
                    cost = (_error(weight, values, template) + 4) * (1 + np.hypot(dx, dy) / (reach + 1))
                    if cost < best:
                        best, params[0], params[1] = cost, trial[0], trial[1]
        for remaining in range(8, -1, -1):
            _read_rigid(stack[new], base[new], params, centre, xy, channel, warps[new], values)
            for k in range(unknowns):
                trial[k], move[k] = _dot(weighted[k], values, template), 0
            for _ in range(4):  # Gauss-Seidel
                for k in range(unknowns):
                    known = normal[k, 0] * move[0] + normal[k, 1] * move[1] + normal[k, 2] * move[2]
                    move[k] += (trial[k] - known) / normal[k, k]
            size = abs(move[0]) + abs(move[1]) + 8 * abs(move[2])
            if size < _CONVERGED or remaining == 0:
                break
            for k in range(unknowns):
                params[k] -= move[k] / max(size / _MAX_STEP, 1.0)
        refs[new] = ref if _error(weight, values, template) < _KEEP_TEMPLATE_ERROR else new
    return warps
