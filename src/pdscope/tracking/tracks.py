"""Everything that is read from a video's pixels. The rest of the measurement needs only this."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np

from pdscope.core.errors import InputError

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
    light: np.ndarray  # (frames,) the logarithm of the room's brightness, from 0 at the start
    key_time_s: np.ndarray  # (keys,)
    body: np.ndarray  # (keys, joints, 3) x, y and confidence
    hand_length_px: np.ndarray  # (keys, 2 hands) where the hand's own joints were found
    parts: np.ndarray  # (keys, 2 hands, parts, 2)
    outlines: np.ndarray  # (keys, 2 hands, vertices, 2)
    sure: np.ndarray  # (keys, 2 hands) whether what was followed is surely a hand
    anchors: np.ndarray  # (keys, points, 2) some of the points that gave the camera's movement

    def save(self, path: Path) -> None:
        with Path(path).open("wb") as file:
            np.savez_compressed(file, version=FORMAT_VERSION, **vars(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as stored:
            if stored["version"] > FORMAT_VERSION:
                raise InputError(f"{path} was written by a later pdscope: upgrade to read it")
            return cls(**{field.name: stored[field.name][()] for field in fields(cls)})
