"""Eulerian motion magnification (Wu et al. 2012) of brightness, as a stream.

Each pixel is band-passed in time, and each level of the result's Laplacian pyramid is amplified and added
back. That moves a pattern only by a fraction of its wavelength. Wu et al. bound each level's gain for an
assumed size of motion; here the size is measured in each place, so that large tremor is left whole.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from math import factorial
from typing import NamedTuple, Self

import av
import cv2
import numpy as np
from numba import njit

from pdscope.core.errors import Unmeasurable
from pdscope.video.frame import Frame, Region
from pdscope.video.magnification import Magnification

_MAX_TAPS = 61  # pictures that the filter keeps
_MAX_SHIFT_PX = 1.2  # how far a pyramid level can be moved, in its own pixels: a small part of its wavelength
_MEMORY_S = 1.0  # how long a large movement keeps the gain low in its place
_KAISER = [2.25**k / factorial(k) ** 2 for k in reversed(range(8))]  # I0(3 sqrt(x)); np.i0 is slow
_POOL = 4  # the side of the blocks in which motion is sized


class Picture(NamedTuple):
    """Upright 4:2:0 planes, and the real time at which they were taken."""

    time_s: float
    luma: np.ndarray
    chroma: np.ndarray  # (2, rows / 2, columns / 2)

    @classmethod
    def of(cls, frame: Frame, region: Region, slowdown: float) -> Self:
        halved = replace(region, step=2 * region.step)
        return cls(frame.time_s / slowdown, frame.luma(region), frame.yuv(halved)[1:].copy())

    def packed(self) -> av.VideoFrame:
        planes = np.concatenate([self.luma.ravel(), self.chroma.ravel()])
        return av.VideoFrame.from_numpy_buffer(planes.reshape(-1, self.luma.shape[1]), format="yuv420p")


def magnify_pictures(
    read: Callable[[], Iterable[Picture]], fps: float, settings: Magnification
) -> Iterator[Picture]:
    """The pictures that `read` gives, magnified. Memory does not grow with their number or their rate."""
    if round(fps, 1) < 2 * settings.band[1]:
        raise Unmeasurable(
            f"{fps:.3g} frames per second is too slow: the Nyquist limit is then {fps / 2:.3g} Hz, "
            f"and the band reaches {settings.band[1]:g} Hz"
        )
    # The filter looks ahead. Where that is many frames, reading twice is better than keeping them.
    pooled = max(int(fps // (4 * settings.band[1])), 1)
    band_pass = _BandPass(iter(read()), fps, pooled, settings.band)
    pictures = band_pass.pictures() if pooled == 1 else read()
    pyramid = _Pyramid(settings.gain, decay=np.exp(-2 / (fps * _MEMORY_S)))
    return (each._replace(luma=pyramid.amplify(each.luma, band_pass.at(each))) for each in pictures)


class _BandPass:
    """A zero-phase FIR filter (Kaiser-windowed sinc) on the pictures' own times, which may be uneven."""

    def __init__(self, ahead: Iterator[Picture], fps: float, pooled: int, band: tuple[float, float]) -> None:
        self._ahead, self._pooled, self._rate = ahead, pooled, fps / pooled
        transition_hz = 0.45 * min(band[0], band[1] - band[0])
        self._half_width_s = min(1 / transition_hz, (_MAX_TAPS - 3) / 2 / self._rate)
        margin_hz = 0.22 * transition_hz
        self._edges = np.array([[band[0] - margin_hz], [min(band[1] + margin_hz, self._rate / 2)]])
        self._times = np.full(int(2 * self._half_width_s * self._rate) + 3, -np.inf)
        self._spans = np.ones(len(self._times))  # the time that each tap stands for, in steps of the rate
        self._taps, self._count = np.empty((0, 0, 0), np.uint8), 0
        self._pending: deque[Picture] = deque()
        # A short window, and pooling, both lose some of the band's middle.
        offsets = np.arange(-_MAX_TAPS, _MAX_TAPS + 1) / self._rate
        middle = np.mean(band)
        response = self._weights(offsets) @ np.cos(2 * np.pi * middle * offsets)
        self._scale = np.sinc(middle / fps) / np.sinc(middle / self._rate) / response

    def pictures(self) -> Iterator[Picture]:
        """The pictures read, unless they are pooled. Each one's luma is a view into the ring buffer."""
        while self._pending or self._read_next():
            yield self._pending.popleft()

    def at(self, picture: Picture) -> np.ndarray:
        """The part of a picture's brightness that changes within the band."""
        while self._needs_more(picture.time_s) and self._read_next():
            pass
        offsets_s = np.maximum(self._times - picture.time_s, -self._half_width_s)
        weights = self._scale * self._weights(offsets_s, self._spans)
        return _weighted_sum(self._taps, weights.astype(np.float32))

    def _needs_more(self, time_s: float) -> bool:
        """Whether to read ahead. Never past half the ring, which frames that bunch up would overrun."""
        has_room = (self._times > time_s).sum() <= len(self._times) // 2
        return bool(has_room and self._times.max() < time_s + self._half_width_s)

    def _read_next(self) -> bool:
        group = list(islice(self._ahead, self._pooled))
        if group:
            if self._count == 0:
                self._taps = np.zeros((len(self._times), *group[0].luma.shape), np.uint8)
            slot = self._count % len(self._times)
            self._times[slot] = np.mean([each.time_s for each in group])
            if self._count:  # a gap counts for no more than the band's Nyquist interval
                span = self._rate * min(self._times[slot] - self._times[slot - 1], 0.5 / self._edges[1, 0])
                self._spans[slot - 1], self._spans[slot] = (self._spans[slot - 1] + span) / 2, span
            lumas = [each.luma for each in group]
            self._taps[slot] = lumas[0] if len(group) == 1 else np.mean(lumas, 0, np.float32) + 0.5
            self._count += 1
            if self._pooled == 1:
                self._pending.append(group[0]._replace(luma=self._taps[slot]))
        return bool(group)

    def _weights(self, offsets_s: np.ndarray, spans: np.ndarray | float = 1) -> np.ndarray:
        inside = 1 - (offsets_s / self._half_width_s) ** 2
        window = spans * np.polyval(_KAISER, inside) / sum(_KAISER) * (inside > 0)
        low, high = 2 * self._edges / self._rate * np.sinc(2 * self._edges * offsets_s)
        weights = window * (high - low)
        # What stands still must give nothing, also at a video's ends and beside a gap.
        return weights - window * weights.sum() / max(window.sum(), 1e-9)


class _Pyramid:
    """Amplifies each level of a Laplacian pyramid, with less gain wherever the motion is already large."""

    def __init__(self, gain: float, decay: float) -> None:
        self._gain, self._decay = gain, decay
        self._peaks: dict[int, np.ndarray] = {}

    def amplify(self, luma: np.ndarray, change: np.ndarray) -> np.ndarray:
        pictures, changes = [luma], [change]
        for _ in range(max(3, round(np.log2(max(luma.shape) / 100)))):
            pictures.append(cv2.pyrDown(pictures[-1]))
            changes.append(cv2.pyrDown(changes[-1]))
        top = len(changes) - 1
        added = changes[top] * self._gains(top, pictures[top], changes[top], changes[top].shape)
        for level in reversed(range(top)):
            # gain * (level - coarser) + added, with both coarser terms enlarged in one go
            gains = self._gains(level, pictures[level], changes[level], added.shape)
            added = cv2.pyrUp(added - gains * changes[level + 1], dstsize=changes[level].shape[::-1])
            _add_amplified(added, changes[level], gains)
        return cv2.add(added, luma, dtype=cv2.CV_8U)

    def _gains(self, level: int, picture: np.ndarray, change: np.ndarray, shape: tuple) -> np.ndarray:
        """To first order, the change in brightness is the displacement times the gradient."""
        change_sq, gradient_sq = (cv2.GaussianBlur(each, (3, 3), 0) for each in _energies(picture, change))
        self._peaks[level] = peak = np.maximum(change_sq, self._decay * self._peaks.get(level, 0))
        headroom = _MAX_SHIFT_PX * np.sqrt(gradient_sq / (peak + 1e-3))
        return cv2.resize(np.clip(headroom - 1, 0, self._gain, dtype=np.float32), shape[::-1])


@njit(cache=True, nogil=True, fastmath=True)
def _weighted_sum(taps: np.ndarray, weights: np.ndarray) -> np.ndarray:
    total = np.zeros(taps.shape[1:], np.float32)
    used = np.nonzero(weights)[0]
    for y in range(len(total)):
        row = total[y]
        for n in range(0, len(used) - 3, 4):  # four at a time, since the stores are the limit
            a, b, c, d = taps[used[n], y], taps[used[n + 1], y], taps[used[n + 2], y], taps[used[n + 3], y]
            p, q, r, s = weights[used[n]], weights[used[n + 1]], weights[used[n + 2]], weights[used[n + 3]]
            for x in range(len(row)):
                row[x] += p * a[x] + q * b[x] + r * c[x] + s * d[x]
        for tap in used[len(used) // 4 * 4 :]:
            a, p = taps[tap, y], weights[tap]
            for x in range(len(row)):
                row[x] += p * a[x]
    return total


@njit(cache=True, nogil=True, fastmath=True)
def _energies(picture: np.ndarray, change: np.ndarray) -> np.ndarray:
    """Sums over blocks of the squared change, and of the squared gradient."""
    rows, columns = picture.shape
    sums = np.zeros((2, -(-rows // _POOL), -(-columns // _POOL)), np.float32)
    change_sq, gradient_sq = np.zeros((2, sums.shape[2] * _POOL), np.float32)
    for y in range(rows):
        here, right, below, moved = picture[y], picture[y, 1:], picture[min(y + 1, rows - 1)], change[y]
        for x in range(columns - 1):
            across = np.float32(right[x]) - np.float32(here[x])
            down = np.float32(below[x]) - np.float32(here[x])
            change_sq[x] += moved[x] * moved[x]
            gradient_sq[x] += across * across + down * down
        if y % _POOL == _POOL - 1 or y == rows - 1:
            for block in range(sums.shape[2]):
                for x in range(block * _POOL, (block + 1) * _POOL):
                    sums[0, y // _POOL, block] += change_sq[x]
                    sums[1, y // _POOL, block] += gradient_sq[x]
            change_sq[:], gradient_sq[:] = 0, 0
    return sums


@njit(cache=True, nogil=True, fastmath=True)
def _add_amplified(total: np.ndarray, change: np.ndarray, halved_gains: np.ndarray) -> None:
    gains = np.empty(total.shape[1], np.float32)
    for y in range(len(total)):
        if y % 2 == 0:
            for x in range(len(gains)):
                gains[x] = halved_gains[y // 2, x // 2]
        row, moved = total[y], change[y]
        for x in range(len(row)):
            row[x] += gains[x] * moved[x]
