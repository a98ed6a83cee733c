"""Pixels per centimetre at a hand, from the size of the body."""

from dataclasses import dataclass

import numpy as np

from pdscope.core.sides import SIDES
from pdscope.pose.skeleton import ARMS, HIPS, SHOULDERS, Skeleton
from pdscope.tracking.tracks import Tracks
from pdscope.tremor.options import RecordingOptions

# A typical adult, between the joints that pose estimators mark
TRUNK_CM, SHOULDERS_CM, UPPER_ARM_CM, FOREARM_CM, HAND_CM = 50.0, 33.5, 29.0, 25.0, 18.5

_FOCAL_LENGTH = 0.8  # of a phone's main camera, in lengths of the picture's long side
_ARM_SLACK = 0.9  # a limb that looks this short may just be short
_MIN_REACH_CM = 12.0  # a hand in view is at least in front of the body
_HAND_SIZE_WEIGHT = 0.3  # against the arm's foreshortening, as evidence of how near a hand is
# Relative standard deviations
_BETWEEN_PEOPLE, _OF_TRUNK, _OF_SHOULDERS, _OF_HAND, _OF_DEPTH = 0.08, 0.05, 0.09, 0.13, 0.35


@dataclass(frozen=True)
class Scale:
    px_per_cm: float
    source: str
    uncertainty: float  # relative standard deviation


def find_scale(tracks: Tracks, hand: int, key_frames: np.ndarray, options: RecordingOptions) -> Scale | None:
    """The scale at one hand over some key frames, from the best that is known or visible."""
    if options.px_per_cm is not None:
        return Scale(options.px_per_cm, "px_per_cm, as given", 0.0)
    bodies = [Skeleton(body[:, :2], body[:, 2]) for body in tracks.body[key_frames]]
    bodies = [body for body in bodies if body.shows(SHOULDERS)]
    lengths = tracks.hand_length_px[key_frames, hand]
    at_hand = None if np.isnan(lengths).all() else float(np.nanmedian(lengths)) / HAND_CM
    if not bodies:
        if at_hand is None:
            return None
        return Scale(at_hand, "hand, population average", float(np.hypot(_BETWEEN_PEOPLE, _OF_HAND)))

    build = (options.trunk_cm or TRUNK_CM) / TRUNK_CM
    whole = [body for body in bodies if body.shows(HIPS)]
    if 2 * len(whole) >= len(bodies):
        part, error, at_trunk = "trunk", _OF_TRUNK, np.median([body.trunk_px for body in whole]) / TRUNK_CM
    else:
        part, error = "shoulders", _OF_SHOULDERS
        at_trunk = np.median([body.shoulders_px for body in bodies]) / SHOULDERS_CM
    ratios = [_perspective(body, SIDES[hand], float(at_trunk), tracks.size) for body in bodies]
    perspective = float(np.median(ratios))
    if at_hand is not None:
        perspective *= np.clip(at_hand / at_trunk / perspective, 1 / perspective, 1.5) ** _HAND_SIZE_WEIGHT
    between_people = _BETWEEN_PEOPLE if options.trunk_cm is None else 0
    return Scale(
        px_per_cm=float(at_trunk / build * perspective),
        source=f"{part}, {'population average' if options.trunk_cm is None else 'from trunk_cm'}",
        uncertainty=float(np.linalg.norm([between_people, error, 0.06 + _OF_DEPTH * (1 - 1 / perspective)])),
    )


def _perspective(body: Skeleton, side: str, px_per_cm: float, size: np.ndarray) -> float:
    """How much larger the hand appears than the trunk: a limb that looks short reaches towards the camera."""
    focal = _FOCAL_LENGTH * size.max()
    rays = np.column_stack([(body.points[ARMS[side][:3]] - size / 2) / focal, np.ones(3)])
    trunk_depth = depth = focal / px_per_cm
    for inner, outer, length in zip(rays[:-1], rays[1:], (UPPER_ARM_CM, FOREARM_CM), strict=True):
        # The outer joint is the nearer point of its ray at a limb's length from the inner joint.
        closest = depth * (inner @ outer) / (outer @ outer)
        spare = (_ARM_SLACK * length) ** 2 - np.sum((closest * outer - depth * inner) ** 2)
        forwards = max(depth - closest + np.sqrt(spare / (outer @ outer)), 0) if spare > 0 else 0
        depth -= forwards
    depth -= forwards * 0.6 * HAND_CM / FOREARM_CM  # the hand carries on in line with the forearm
    return float(trunk_depth / max(min(depth, trunk_depth - _MIN_REACH_CM), trunk_depth / 2))
