"""One person's skeleton in every frame of a recording, unsmoothed, whichever estimator found it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from pdscope.core.arrays import load_arrays, save_arrays
from pdscope.pose.skeleton import OTHER_SIDE, Skeleton

VERSION = 1
HAND_POINTS = ("wrist", "little finger", "index", "thumb")


def missing_points(*shape: int) -> np.ndarray:
    """(*shape, 3) of x, y and confidence, for points that were not found."""
    return np.full((*shape, 3), (np.nan, np.nan, 0), np.float32)


@dataclass(frozen=True)
class PoseSequence:
    """Where nobody was found, points are NaN and confidence is 0. Sides are as the picture shows them."""

    estimator: str
    fps: float  # of these frames, in real time
    time_s: np.ndarray  # (frames,) real seconds since the video's first frame
    points: np.ndarray  # (frames, joints, 2) pixels of the upright picture at full size
    confidence: np.ndarray  # (frames, joints) from 0 to 1
    hands: np.ndarray  # (frames, left and right, HAND_POINTS, 3) x, y and visibility; from MediaPipe only

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, frame: int) -> Skeleton:
        return Skeleton(self.points[frame], self.confidence[frame])

    def unmirrored(self) -> Self:
        """A mirrored recording as the person really was: sides exchanged, and x reflected about 0."""
        return replace(
            self,
            points=self.points[:, OTHER_SIDE] * np.array([-1, 1], np.float32),
            confidence=self.confidence[:, OTHER_SIDE],
            hands=self.hands[:, ::-1] * np.array([-1, 1, 1], np.float32),
        )

    def save(self, path: Path) -> None:
        save_arrays(path, VERSION, **vars(self))

    @classmethod
    def load(cls, path: Path | str, mirrored: bool = False) -> Self:
        """Stored poses, with the person's own sides."""
        arrays = load_arrays(Path(path), VERSION)
        poses = cls(str(arrays.pop("estimator")), float(arrays.pop("fps")), **arrays)
        return poses.unmirrored() if mirrored else poses
