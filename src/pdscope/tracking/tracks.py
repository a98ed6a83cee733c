"""Everything that is read from a video's pixels. The rest of the measurement needs only this."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from pdscope.core.arrays import load_arrays, save_arrays

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Tracks:
    """Hands are in the order left, right, as if the picture were not mirrored. NaN is "not found"."""

    size: np.ndarray  # width and height of the upright picture
    fps: float  # in real time
    slowdown: float  # seconds in a player for each real second
    duration_s: float  # of the whole video, in real time
    warnings: np.ndarray  # text
    time_s: np.ndarray  # (frames,) as a player shows it
    movement: np.ndarray  # (frames, 2 hands, parts, 2) pixels, without the camera's movement
    shake: np.ndarray  # (frames, 2) pixels: the camera's movement at the hands
    light: np.ndarray  # (frames,) the logarithm of the picture's brightness, from 0 at the start
    key_time_s: np.ndarray  # (key frames,)
    body: np.ndarray  # (key frames, joints, 3) x, y and confidence
    hand_length_px: np.ndarray  # (key frames, 2 hands) where the hand's own joints were found
    parts: np.ndarray  # (key frames, 2 hands, parts, 2)
    outlines: np.ndarray  # (key frames, 2 hands, vertices, 2)
    sure: np.ndarray  # (key frames, 2 hands) whether what was tracked is confirmed as a hand
    anchors: np.ndarray  # (key frames, points, 2) background points that gave the camera's movement

    def save(self, path: Path) -> None:
        save_arrays(Path(path), FORMAT_VERSION, **vars(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays: dict[str, Any] = load_arrays(path, FORMAT_VERSION)
        return cls(**{name: array[()] for name, array in arrays.items()})  # [()] unwraps the scalars
