"""The upper body and the hand, whichever estimator found them."""

from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

import numpy as np


class Joint(IntEnum):
    """Sides are the person's own, in a picture that is not mirrored."""

    NOSE = 0
    LEFT_SHOULDER = 1
    RIGHT_SHOULDER = 2
    LEFT_ELBOW = 3
    RIGHT_ELBOW = 4
    LEFT_WRIST = 5
    RIGHT_WRIST = 6
    LEFT_KNUCKLES = 7
    RIGHT_KNUCKLES = 8
    LEFT_HIP = 9
    RIGHT_HIP = 10


SHOULDERS = [Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER]
HIPS = [Joint.LEFT_HIP, Joint.RIGHT_HIP]
ARMS = {
    "left": [Joint.LEFT_SHOULDER, Joint.LEFT_ELBOW, Joint.LEFT_WRIST, Joint.LEFT_KNUCKLES],
    "right": [Joint.RIGHT_SHOULDER, Joint.RIGHT_ELBOW, Joint.RIGHT_WRIST, Joint.RIGHT_KNUCKLES],
}
OTHER_SIDE = [0, *(joint + (1 if joint % 2 else -1) for joint in range(1, len(Joint)))]
TRUNK = [*SHOULDERS, *HIPS[::-1]]
BONES = [bone for chain in (*ARMS.values(), [*TRUNK, TRUNK[0]]) for bone in pairwise(chain)]
TRUNK_PER_SHOULDERS = 1.35  # the least trunk length assumed, in shoulder widths

FINGERTIPS = [4, 8, 12, 16, 20]
_FINGERS = [[0, *range(tip - 3, tip + 1)] for tip in FINGERTIPS]
HAND_BONES = [bone for chain in (*_FINGERS, [2, 5, 9, 13, 17]) for bone in pairwise(chain)]


@dataclass(frozen=True)
class Skeleton:
    """One person in one picture."""

    points: np.ndarray  # (joints, 2) pixels
    confidence: np.ndarray  # (joints,) 0 for a joint outside the picture

    def shows(self, joints: list[Joint]) -> bool:
        return bool((self.confidence[joints] >= 0.5).all())

    @property
    def neck(self) -> np.ndarray:
        return self.points[SHOULDERS].mean(axis=0)

    @property
    def trunk_px(self) -> float:
        """From between the shoulders to between the hips."""
        return float(np.linalg.norm(self.points[HIPS].mean(axis=0) - self.neck))

    @property
    def shoulders_px(self) -> float:
        return float(np.linalg.norm(np.subtract(*self.points[SHOULDERS])))

    @property
    def size_px(self) -> float:
        """About a trunk's length, from whichever of trunk and shoulders is less foreshortened."""
        return max(self.trunk_px, TRUNK_PER_SHOULDERS * self.shoulders_px)

    @property
    def faces_camera(self) -> bool:
        across, down = np.subtract(*self.points[SHOULDERS]), self.points[HIPS].mean(axis=0) - self.neck
        return bool(across[0] * down[1] - across[1] * down[0] > -0.35 * self.trunk_px**2)

    def facing_camera(self) -> "Skeleton":
        """The same person seen from the front: without a face, an estimator may take them to face away."""
        return self if self.faces_camera else Skeleton(self.points[OTHER_SIDE], self.confidence[OTHER_SIDE])


@dataclass(frozen=True)
class HandLandmarks:
    """A hand's 21 joints: the wrist, then four for each finger from the thumb on."""

    joints: np.ndarray  # (21, 3) pixels, with depth on the same scale
    is_left: bool  # as classified from its appearance alone

    @property
    def centre(self) -> np.ndarray:
        return self.joints[:, :2].mean(axis=0)

    @property
    def length_px(self) -> float:
        """Wrist to fingertip if it were stretched out, from the palm, which keeps its shape."""
        palm = np.linalg.norm(self.joints[9] - self.joints[0])
        knuckles = np.linalg.norm(self.joints[17] - self.joints[5])
        return float(max(palm / 0.46, knuckles / 0.33))
