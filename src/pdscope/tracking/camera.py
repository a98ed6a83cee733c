"""The camera's own movement (shake, and the zoom of a hunting autofocus), from the room."""

import cv2
import numpy as np

from pdscope.pose.skeleton import ARMS, TRUNK, Joint
from pdscope.pose.subject import Sighting
from pdscope.tracking.layer import Layer
from pdscope.tracking.warps import Stack, Warps, double, halve, still
from pdscope.video.frame import Frame, Region

_BODY_WEIGHT = 0.05  # the trunk may shake too, so it decides only in front of a bare wall
_MIN_SLOPE = 2.0  # grey levels per pixel: less may be noise


class RoomClip:
    """Small copies of the whole picture, from a key frame on."""

    def __init__(self, frame: Frame, sighting: Sighting) -> None:
        self._region = Region.whole(frame.size, 660)
        self._sighting = sighting
        self._pictures: list[np.ndarray] = []

    def add(self, frame: Frame) -> None:
        self._pictures.append(cv2.GaussianBlur(frame.luma(self._region), (3, 3), 0))

    def light(self) -> np.ndarray:
        """Each picture's mean brightness."""
        return np.array([cv2.mean(picture)[0] + 1 for picture in self._pictures])

    def follow(self) -> tuple[Warps, np.ndarray]:
        """The room's movement in picture pixels, and the points that it was taken from."""
        stack = np.stack(self._pictures)[:, None]
        half, trust = halve(stack), self._trust()
        coarse, middle, fine = (
            _edges(halve(half), trust, 150),
            _edges(half, trust, 250),
            _edges(stack, trust, 900),
        )
        warps = still(len(stack))
        if min(len(coarse), len(middle), len(fine)) < 12:
            return warps, np.empty((0, 2))
        in_turn = np.arange(len(stack) - 1)[:, None] + [0, 1]
        warps = coarse.refine(coarse.chain(warps, in_turn, reach=4), rounds=1, stiffness=0.05)
        warps = middle.refine(double(warps), rounds=2, stiffness=0.01)
        warps = fine.refine(double(warps), rounds=3, stiffness=0.001)
        to_picture = self._region.to_picture
        warps = to_picture @ warps @ np.linalg.inv(warps[0]) @ np.linalg.inv(to_picture)
        return warps, self._region.outside(fine.xy[fine.weight > fine.weight.max() / 8])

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
            # A close hand leaves little of the room in view, so it gets a narrower berth.
            berth = (0.25 if body is None else 0.7) + 0.3 * (place.joints is None)
            hand = np.vstack([place.centre, place.wrist if place.joints is None else place.joints])
            paint(hand, berth * place.length_px, 0)
            if body is None:
                forearm = place.centre + np.outer([0, 8], place.wrist - place.centre)
                paint(forearm, 0.35 * place.length_px, 0)
        return trust


def _edges(stack: Stack, trust: np.ndarray, count: int) -> Layer:
    """About `count` trusted edge pixels from all over the picture, weighted so that no one edge rules."""
    picture = stack[0, 0]
    slope = np.hypot(*(cv2.Sobel(picture, cv2.CV_32F, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1))))
    trust = cv2.resize(trust, picture.shape[::-1], interpolation=cv2.INTER_NEAREST)
    local_top = slope >= 0.7 * cv2.dilate(slope, np.ones((5, 5), np.uint8))
    edges = np.flatnonzero(local_top & (slope > _MIN_SLOPE) & (trust > 0))
    # Drawn and then weighted by the root of their trust, few samples go to a body in a furnished room.
    root = np.sqrt(trust.flat[edges])
    turn = np.floor(np.cumsum(root) * min(count / max(root.sum(), 1), 1 / root.max(initial=1e-3)))
    drawn = np.diff(turn, prepend=0) > 0
    weights = np.zeros_like(slope)
    weights.flat[edges[drawn]] = root[drawn] / (1 + slope.flat[edges[drawn]] / 8)
    return Layer.of(stack, weights[None])
