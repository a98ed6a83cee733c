"""The camera's own movement (shake, and the zoom of a hunting autofocus), from the background."""

import cv2
import numpy as np

from pdscope.pose.skeleton import ARMS, TRUNK, Joint
from pdscope.pose.subject import Detection
from pdscope.tracking.layer import Layer
from pdscope.tracking.warps import Stack, Warps, double, halve, still
from pdscope.video.frame import Frame, Region

_BODY_WEIGHT = 0.05  # the trunk may shake too, so it decides only in front of a bare wall
_MIN_GRADIENT = 2.0  # grey levels per pixel: less may be noise


class BackgroundTracker:
    """Collects downscaled frames from a key frame on, and aligns their edges coarse to fine."""

    def __init__(self, frame: Frame, detection: Detection) -> None:
        self._region = Region.whole(frame.size, 660)
        self._detection = detection
        self._pictures: list[np.ndarray] = []

    def add(self, frame: Frame) -> None:
        self._pictures.append(cv2.GaussianBlur(frame.luma(self._region), (3, 3), 0))

    def light(self) -> np.ndarray:
        """Each picture's mean brightness."""
        return np.array([cv2.mean(picture)[0] + 1 for picture in self._pictures])

    def track(self) -> tuple[Warps, np.ndarray]:
        """The background's movement in picture pixels, and the points that it was taken from."""
        stack = np.stack(self._pictures)[:, None]
        half, prior = halve(stack), self._background_prior()
        coarse = _edges(halve(half), prior, 150)
        middle = _edges(half, prior, 250)
        fine = _edges(stack, prior, 900)
        warps = still(len(stack))
        if min(len(coarse), len(middle), len(fine)) < 12:
            return warps, np.empty((0, 2))
        consecutive = np.arange(len(stack) - 1)[:, None] + [0, 1]
        warps = coarse.refine(coarse.coarse_align(warps, consecutive, reach=4), rounds=1, stiffness=0.05)
        warps = middle.refine(double(warps), rounds=2, stiffness=0.01)
        warps = fine.refine(double(warps), rounds=3, stiffness=0.001)
        to_picture = self._region.to_picture
        warps = to_picture @ warps @ np.linalg.inv(warps[0]) @ np.linalg.inv(to_picture)
        return warps, self._region.outside(fine.xy[fine.weight > fine.weight.max() / 8])

    def _background_prior(self) -> np.ndarray:
        """Each pixel's weight as background: 0 on the arms, and little on the body."""
        prior = np.zeros(self._region.shape, np.float32)
        prior[6:-6, 6:-6] = 1

        def paint(points: np.ndarray, radius: float, value: float) -> None:
            path = self._region.inside(points).round().astype(np.int32)
            cv2.polylines(prior, [path], True, (value,), max(round(2 * radius / self._region.step), 1))

        body, hands = self._detection.body, self._detection.hands
        if body is not None:
            paint(body.points[[Joint.NOSE, *TRUNK]], 0.45 * body.trunk_px, _BODY_WEIGHT)
            for arm in ARMS.values():
                paint(body.points[arm[1:]], 0.25 * body.trunk_px, 0)
        for hand in hands.values():
            # A close hand leaves little of the background in view, so it gets a narrower margin.
            margin = (0.25 if body is None else 0.7) + 0.3 * (hand.joints is None)
            points = np.vstack([hand.centre, hand.wrist if hand.joints is None else hand.joints])
            paint(points, margin * hand.length_px, 0)
            if body is None:
                forearm = hand.centre + np.outer([0, 8], hand.wrist - hand.centre)
                paint(forearm, 0.35 * hand.length_px, 0)
        return prior


def _edges(stack: Stack, prior: np.ndarray, count: int) -> Layer:
    """A systematic sample of about `count` background edge pixels, weighted so that no edge dominates."""
    picture = stack[0, 0]
    gradient = np.hypot(*(cv2.Sobel(picture, cv2.CV_32F, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1))))
    prior = cv2.resize(prior, picture.shape[::-1], interpolation=cv2.INTER_NEAREST)
    is_ridge = gradient >= 0.7 * cv2.dilate(gradient, np.ones((5, 5), np.uint8))
    edges = np.flatnonzero(is_ridge & (gradient > _MIN_GRADIENT) & (prior > 0))
    # Drawn and then weighted by the root of their prior, few samples go to a body in a detailed scene.
    root = np.sqrt(prior.flat[edges])
    stratum = np.floor(np.cumsum(root) * min(count / max(root.sum(), 1), 1 / root.max(initial=1e-3)))
    drawn = np.diff(stratum, prepend=0) > 0
    weights = np.zeros_like(gradient)
    weights.flat[edges[drawn]] = root[drawn] / (1 + gradient.flat[edges[drawn]] / 8)
    return Layer.of(stack, weights[None])
