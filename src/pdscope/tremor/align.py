"""Follow a layer of a picture (the room, a hand, a finger) through a stack of frames.

A layer is a list of samples, and its movement is an affine warp for each frame. Every frame is aligned
with the layer's average look, not with its neighbour, so errors do not add up and a glitch stays one frame.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numba import njit

Stack = np.ndarray  # (frames, channels, rows, columns) uint8; channel 0 is brightness
Warps = np.ndarray  # (frames, 3, 3): where each frame shows a point of the first

_NOISE_VARIANCE = 1.0  # grey levels squared: no sample is trusted beyond this
_JITTER = np.random.default_rng(0).uniform(-0.5, 0.5, (4096, 2))


@dataclass(frozen=True)
class Samples:
    """Points of the first frame. They lie between pixels, which averages out interpolation's bias."""

    xy: np.ndarray  # (samples, 2)
    channel: np.ndarray  # (samples,)
    weight: np.ndarray  # (samples,)

    @classmethod
    def at(cls, weights: np.ndarray) -> Self:
        """A sample for each pixel of (channels, rows, columns) that has weight."""
        channel, y, x = np.nonzero(weights)
        xy = np.column_stack([x, y]) + _JITTER[np.arange(len(x)) % len(_JITTER)]
        return cls(xy, np.ascontiguousarray(channel), weights[channel, y, x].astype(float))

    def __len__(self) -> int:
        return len(self.xy)

    def __getitem__(self, chosen: np.ndarray) -> "Samples":
        return Samples(self.xy[chosen], self.channel[chosen], self.weight[chosen])

    def read(self, stack: Stack, warps: Warps, every: int = 1) -> np.ndarray:
        """What each sample shows in each frame, as (frames, samples)."""
        return _read(stack, warps, self.xy, self.channel, every)


def still(frames: int) -> Warps:
    return np.tile(np.eye(3), (frames, 1, 1))


def apply(warps: Warps, points: np.ndarray) -> np.ndarray:
    """Points, (n, 2) or (frames, n, 2), under each warp."""
    return points @ warps[:, :2, :2].transpose(0, 2, 1) + warps[:, None, :2, 2]


def halve(stack: Stack) -> Stack:
    """Half the size, with pixel x at 2x + 0.5 of the original."""
    frames, channels, rows, columns = stack.shape
    tall = stack[:, :, : rows // 2 * 2, : columns // 2 * 2].reshape(-1, columns // 2 * 2)
    half = cv2.resize(tall, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return half.reshape(frames, channels, rows // 2, columns // 2)


def rescale(warps: Warps, factor: float) -> Warps:
    """The same warps in a picture `factor` times the size."""
    grow = np.array([[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2], [0, 0, 1]])
    return grow @ warps @ np.linalg.inv(grow)


def search(stack: Stack, samples: Samples, start: Warps, reach: int, turns: tuple[float, ...] = (0,)) -> Warps:
    """Try every whole-pixel shift and each turn, in the frames that `start` does not already explain."""
    look = samples.read(stack[:1], start[:1])[0]
    centre = samples.xy.mean(axis=0)
    turned = np.array([[*cv2.getRotationMatrix2D(tuple(centre), turn, 1), (0, 0, 1)] for turn in turns])
    return _search(stack, start, samples.xy, samples.channel, samples.weight, look, turned, reach)


def refine(
    stack: Stack,
    samples: Samples,
    start: Warps,
    rivals: tuple[Warps, ...] = (),
    rounds: int = 3,
    stiffness: float = 0.01,
) -> Warps:
    """Align to a fraction of a pixel, by Gauss-Newton steps from `start`.

    After each round, a sample counts by how steady it looks under the warps found, and not at all if it
    looks steadier under a rival layer's. That is what separates a hand from the patterned shirt behind it.
    `stiffness` resists turning and stretching, which a small layer cannot determine.
    """
    centre = samples.xy.mean(axis=0)
    radius = float(samples.xy.std(axis=0).mean()) + 1
    offsets = (samples.xy - centre) / radius
    every = max(len(stack) // 8, 1)
    rival = np.min([unsteadiness(stack, samples, warps) for warps in rivals], axis=0, initial=np.inf)
    look = samples.read(stack[:1], start[:1])[0]
    weight, warps, motion = samples.weight, start, np.zeros((len(stack), 6))
    for done in range(rounds):
        if done:
            seen = samples.read(stack, warps)
            look, own = seen.mean(axis=0), _variance(seen, samples.channel)
            agrees = own <= 1.1 * rival + 0.2 * _NOISE_VARIANCE
            weight = samples.weight * (agrees + 0.01) / (own + _NOISE_VARIANCE + np.median(own))
        slope = _slope(stack, warps, samples.xy, samples.channel, every if done else len(stack))
        gain, pull = _solver(slope, offsets, look, samples.channel == 0, weight, stiffness)
        warps = _descend(stack, start, samples.xy, samples.channel, look, gain, pull, centre, radius, motion)
    return warps


def unsteadiness(stack: Stack, samples: Samples, warps: Warps) -> np.ndarray:
    """Each sample's variance over time, if the layer moved by `warps`."""
    return _variance(samples.read(stack, warps), samples.channel)


def _solver(
    slope: np.ndarray,
    offsets: np.ndarray,
    look: np.ndarray,
    is_brightness: np.ndarray,
    weight: np.ndarray,
    stiffness: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The matrices of a damped least-squares step: `gain` on the residuals, `pull` on the motion so far."""
    lighting = [is_brightness, is_brightness * (look - look.mean()) / 64]  # flicker is not movement
    basis = np.vstack([slope.T, slope.T * offsets[:, 0], slope.T * offsets[:, 1], *lighting])
    normal = (basis * weight) @ basis.T
    contrast = (normal[0, 0] + normal[1, 1]) / 2
    damping = contrast * np.array([0.002] * 2 + [stiffness] * 4 + [0, 0]) + 0.05 * weight.sum() + 1e-9
    inverse = np.linalg.inv(normal + np.diag(damping))
    return (inverse @ (basis * weight))[:6].astype(np.float32), (inverse * damping)[:6, :6].copy()


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _pixel(frame: np.ndarray, channel: int, x: float, y: float) -> float:
    x = min(max(x, 0.0), frame.shape[2] - 1.001)
    y = min(max(y, 0.0), frame.shape[1] - 1.001)
    c, row, column, one = np.uint64(channel), np.uint64(y), np.uint64(x), np.uint64(1)
    across, down = x - np.int64(x), y - np.int64(y)
    top = frame[c, row, column] * (1 - across) + frame[c, row, column + one] * across
    bottom = frame[c, row + one, column] * (1 - across) + frame[c, row + one, column + one] * across
    return top + (bottom - top) * down


@njit(cache=True, nogil=True, fastmath=True)
def _read_frame(frame: np.ndarray, warp: np.ndarray, xy: np.ndarray, channel: np.ndarray, out: np.ndarray) -> None:
    a, b, c, d, e, f = warp[0, 0], warp[0, 1], warp[0, 2], warp[1, 0], warp[1, 1], warp[1, 2]
    for i in range(len(xy)):
        x, y = xy[i, 0], xy[i, 1]
        out[i] = _pixel(frame, channel[i], a * x + b * y + c, d * x + e * y + f)


@njit(cache=True, nogil=True)
def _read(stack: Stack, warps: Warps, xy: np.ndarray, channel: np.ndarray, every: int) -> np.ndarray:
    seen = np.empty((len(range(0, len(stack), every)), len(xy)), np.float32)
    for i in range(len(seen)):
        _read_frame(stack[i * every], warps[i * every], xy, channel, seen[i])
    return seen


def _slope(stack: Stack, warps: Warps, xy: np.ndarray, channel: np.ndarray, every: int) -> np.ndarray:
    """The gradient of the average look, as (samples, 2)."""
    nudged = (xy + np.array([[[0.5, 0]], [[0, 0.5]], [[-0.5, 0]], [[0, -0.5]]])).reshape(-1, 2)
    ahead, behind = _read(stack, warps, nudged, np.tile(channel, 4), every).mean(axis=0).reshape(2, 2, -1)
    return (ahead - behind).T


def _variance(seen: np.ndarray, channel: np.ndarray) -> np.ndarray:
    return seen.var(axis=0)


@njit(cache=True, nogil=True, fastmath=True)
def _compose(outer: np.ndarray, inner: np.ndarray, out: np.ndarray) -> None:
    for i in range(3):
        for j in range(3):
            out[i, j] = outer[i, 0] * inner[0, j] + outer[i, 1] * inner[1, j] + outer[i, 2] * inner[2, j]


@njit(cache=True, nogil=True, fastmath=True)
def _descend(
    stack: Stack,
    start: Warps,
    xy: np.ndarray,
    channel: np.ndarray,
    look: np.ndarray,
    gain: np.ndarray,
    pull: np.ndarray,
    centre: np.ndarray,
    radius: float,
    motion: np.ndarray,
) -> Warps:
    """Improve each frame's `motion` in place: a shift, and its change along x and along y."""
    warps, local = start.copy(), start[0].copy()
    seen, step = np.empty(len(xy), np.float32), np.empty(6)
    for t in range(len(stack)):
        p, size = motion[t], 1.0
        for remaining in range(8, -1, -1):
            for i in range(2):
                local[i, 0], local[i, 1] = p[2 + i] / radius, p[4 + i] / radius
                local[i, 2] = p[i] - local[i, 0] * centre[0] - local[i, 1] * centre[1]
                local[i, i] += 1
            _compose(start[t], local, warps[t])
            if size < 0.03 or remaining == 0:
                break
            _read_frame(stack[t], warps[t], xy, channel, seen)
            size = 0.0
            for k in range(6):
                total = np.float32(0)
                for i in range(len(xy)):
                    total += gain[k, i] * (seen[i] - look[i])
                step[k] = total
                for j in range(6):
                    step[k] += pull[k, j] * p[j]
                size = max(size, abs(step[k]))
            for k in range(6):
                p[k] -= step[k] / max(size / 1.5, 1.0)
                if k >= 2:  # a layer neither folds nor doubles
                    p[k] = min(max(p[k], -0.45 * radius), 0.45 * radius)
    return warps


@njit(cache=True, nogil=True, fastmath=True)
def _search(
    stack: Stack,
    start: Warps,
    xy: np.ndarray,
    channel: np.ndarray,
    weight: np.ndarray,
    look: np.ndarray,
    turned: Warps,
    reach: int,
) -> Warps:
    _, channels, rows, columns = stack.shape
    warps, trial = start.copy(), start[0].copy()
    span, total = 2 * reach + 1, weight.sum()
    padded = np.empty((channels, rows + 2 * reach, columns + 2 * reach), np.float32)
    seen, cost = np.empty(len(xy), np.float32), np.empty((span, span), np.float32)
    for t in range(1, len(stack)):
        _read_frame(stack[t], start[t], xy, channel, seen)
        best = 0.0
        for i in range(len(xy)):
            best += weight[i] * abs(seen[i] - look[i])
        if best < 10 * total:
            continue
        for c in range(channels):
            for y in range(padded.shape[1]):
                for x in range(padded.shape[2]):
                    row, column = min(max(y - reach, 0), rows - 1), min(max(x - reach, 0), columns - 1)
                    padded[c, y, x] = stack[t, c, row, column]
        for k in range(len(turned)):
            _compose(start[t], turned[k], trial)
            for dy in range(span):
                for dx in range(span):
                    cost[dy, dx] = 0
            for i in range(len(xy)):
                x = int(trial[0, 0] * xy[i, 0] + trial[0, 1] * xy[i, 1] + trial[0, 2] + 0.5)
                y = int(trial[1, 0] * xy[i, 0] + trial[1, 1] * xy[i, 1] + trial[1, 2] + 0.5)
                x, y, w = min(max(x, 0), columns - 1), min(max(y, 0), rows - 1), np.float32(weight[i])
                for dy in range(span):
                    line = padded[channel[i], y + dy, x : x + span]
                    for dx in range(span):
                        cost[dy, dx] += w * abs(line[dx] - look[i])
            for dy in range(span):
                for dx in range(span):
                    far = np.hypot(dx - reach, dy - reach) / reach + 0.5 * abs(turned[k, 0, 1])
                    score = (cost[dy, dx] + 4 * total) * (1 + 0.4 * far)  # of equals, take the nearest
                    if score < best:
                        best = score
                        for i in range(2):
                            for j in range(3):
                                warps[t, i, j] = trial[i, j]
                        warps[t, 0, 2] += dx - reach
                        warps[t, 1, 2] += dy - reach
    return warps
