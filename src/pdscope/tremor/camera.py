"""The camera's own movement (shake, and the zoom of a hunting autofocus), from the room around the subject."""

import cv2
import numpy as np

from pdscope.pose.skeleton import ARMS, TRUNK, Joint
from pdscope.pose.subject import Sighting
from pdscope.tremor import align
from pdscope.tremor.align import Samples, Warps
from pdscope.video.frame import Frame, Region

_BODY_WEIGHT = 0.05  # the trunk may shake too, so it decides only in front of a bare wall
_MIN_SLOPE = 2.0  # grey levels per pixel: less may be noise


class RoomClip:
    """Small copies of the whole picture, from a key frame on."""

    def __init__(self, frame: Frame, sighting: Sighting) -> None:
        self._region = Region.whole(frame.size, 520)
        self._sighting = sighting
        self._pictures: list[np.ndarray] = []

    def add(self, frame: Frame) -> None:
        self._pictures.append(cv2.GaussianBlur(frame.luma(self._region), (3, 3), 0))

    def follow(self) -> tuple[Warps, np.ndarray]:
        """The room's movement in picture pixels, and the points that it was taken from."""
        stack = np.stack(self._pictures)[:, None]
        half = align.halve(stack)
        quarter = align.halve(half)
        trust = self._trust()
        levels = [(level, _edges(level[0, 0], trust, cell)) for level, cell in ((quarter, 5), (half, 8), (stack, 8))]
        warps = align.still(len(stack))
        if min(len(samples) for _, samples in levels) < 12:
            return warps, np.empty((0, 2))
        warps = align.search(*levels[0], warps, reach=8)
        warps = align.rescale(align.refine(*levels[0], warps, rounds=1, stiffness=0.05), 2)
        warps = align.rescale(align.refine(*levels[1], warps, rounds=2), 2)
        warps = align.refine(*levels[2], warps, stiffness=0.001)
        to_picture = self._region.to_picture
        warps = to_picture @ warps @ np.linalg.inv(warps[0]) @ np.linalg.inv(to_picture)
        samples = levels[2][1]
        return warps, self._region.outside(samples.xy[samples.weight > samples.weight.max() / 8])

    def _trust(self) -> np.ndarray:
        """How surely each pixel stands still in the room: never the arms, and hardly the body."""
        trust = np.zeros(self._region.shape, np.float32)
        trust[6:-6, 6:-6] = 1

        def paint(points: np.ndarray, reach: float, value: float) -> None:
            path = self._region.inside(points).round().astype(np.int32)
            cv2.polylines(trust, [path], True, (value,), max(round(2 * reach / self._region.step), 1))

        body, hands = self._sighting.body, self._sighting.hands
        if body is not None:
            paint(body.points[[Joint.NOSE, *TRUNK]], 0.45 * body.trunk_px, _BODY_WEIGHT)
            for arm in ARMS.values():
                paint(body.points[arm[1:]], 0.25 * body.trunk_px, 0)
        for place in hands.values():
            forearm = place.centre + (8 if body is None else 1) * (place.wrist - place.centre)
            paint(np.array([place.centre, forearm]), (0.7 if body is None else 1.1) * place.length_px, 0)
        return trust


def _edges(picture: np.ndarray, trust: np.ndarray, cell: int) -> Samples:
    """The steepest trusted pixel of each cell, weighted so that no one sharp edge rules."""
    slope = cv2.magnitude(*(cv2.Sobel(picture, cv2.CV_32F, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1))))
    trust = cv2.resize(trust, picture.shape[::-1], interpolation=cv2.INTER_NEAREST)
    rows, columns = (side // cell for side in picture.shape)
    score = (slope * trust * (slope > _MIN_SLOPE))[: rows * cell, : columns * cell]
    best = score.reshape(rows, cell, columns, cell).swapaxes(1, 2).reshape(rows, columns, -1).argmax(axis=2)
    y, x = np.mgrid[:rows, :columns] * cell + np.divmod(best, cell)
    weights = np.zeros_like(slope)
    weights[y, x] = (score[y, x] > 0) * trust[y, x] / (1 + slope[y, x] / 8)
    return Samples.at(weights[None])
