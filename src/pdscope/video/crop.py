"""Crop moving squares from a video as 32 x 32 clips at one frame rate, with sub-pixel accuracy."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import cv2
import numpy as np

from pdscope.core.signal import MAX_GAP_S
from pdscope.video.decode import Video, select_frames
from pdscope.video.frame import Frame, Region

SIDE = 32
_FINE = 4 * SIDE  # a square is placed to a fraction of a pixel at this size, and then averaged down


@dataclass(frozen=True)
class Square:
    """A square crop of the upright picture, whose centre is interpolated between the given times."""

    time_s: np.ndarray  # (samples,) as a player shows it
    centre: np.ndarray  # (samples, 2) pixels
    side: float

    def cut(self, frame: Frame) -> np.ndarray:
        """Its RGB pixels, each the mean of its area. Beyond the picture, the edge is repeated."""
        centre = np.array([np.interp(frame.time_s, self.time_s, axis) for axis in self.centre.T])
        step = 2 ** max(int(np.ceil(np.log2(self.side / _FINE))), 0)
        region = Region.around(centre, self.side / 2 + 2 * step, frame.size, step)
        zoom = self.side / _FINE / step
        x, y = region.inside(centre) - zoom * (_FINE - 1) / 2
        fine = cv2.warpAffine(
            frame.rgb(region),
            np.array([[zoom, 0, x], [0, zoom, y]]),
            (_FINE, _FINE),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return cv2.resize(fine, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def cut_clips(video: Video, squares: Sequence[Square], fps: float, threads: int = 1) -> list[np.ndarray]:
    """Each square as bytes of (frames, 32, 32, 3), at `fps` in real time, from one pass over the video."""
    cv2.setNumThreads(1)
    stride = max(int(video.fps / fps / 2 + 0.01), 1)  # twice the rate is enough to interpolate from
    start, end = min(square.time_s[0] for square in squares), max(square.time_s[-1] for square in squares)
    found: list[dict[float, np.ndarray]] = [{} for _ in squares]
    with closing(video.frames(threads, start)) as frames:
        for frame in select_frames(frames, start, end, stride):
            for square, pictures in zip(squares, found, strict=True):
                if square.time_s[0] <= frame.time_s <= square.time_s[-1]:
                    pictures[frame.time_s / video.slowdown] = square.cut(frame)
    return [at_rate(np.array(list(each)), list(each.values()), fps) for each in found]


def at_rate(time_s: np.ndarray, pictures: Sequence[np.ndarray], fps: float) -> np.ndarray:
    """Resample in time by cubic interpolation. Linear would lose a fifth of a tremor's amplitude."""
    if len(time_s) < 4:
        return np.empty((0, SIDE, SIDE, 3), np.uint8)
    clip = []
    for time in np.arange(time_s[0], time_s[-1] + 1e-6, 1 / fps):
        after = int(np.clip(np.searchsorted(time_s, time), 1, len(time_s) - 1))
        if time_s[after] - time_s[after - 1] > MAX_GAP_S:  # a long run of dropped frames is left out
            continue
        first = min(max(after - 2, 0), len(time_s) - 4)
        lags = time_s[first : first + 4] - time
        weights = np.linalg.inv(np.vander(lags * fps))[-1].astype(np.float32)
        picture = np.tensordot(weights, pictures[first : first + 4], 1)
        clip.append(picture.round().clip(0, 255).astype(np.uint8))
    return np.array(clip, np.uint8).reshape(-1, SIDE, SIDE, 3)
