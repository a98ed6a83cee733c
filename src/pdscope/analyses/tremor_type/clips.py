"""Clips of the upper body, about its own origin, from the stretches in which the person is visible."""

import numpy as np
from scipy.interpolate import CubicSpline

from pdscope.analyses.tremor_type.recipe import NODES, ClipSettings
from pdscope.core.errors import Unmeasurable
from pdscope.pose.sequence import PoseSequence
from pdscope.pose.skeleton import HIPS, SHOULDERS, TRUNK_PER_SHOULDERS, Joint
from pdscope.video.timing import NYQUIST_FPS

_ARMS = [Joint.RIGHT_WRIST, Joint.RIGHT_ELBOW, Joint.RIGHT_SHOULDER]
_ARMS += [Joint.LEFT_SHOULDER, Joint.LEFT_ELBOW, Joint.LEFT_WRIST]
_KNUCKLES = {Joint.RIGHT_KNUCKLES: Joint.RIGHT_WRIST, Joint.LEFT_KNUCKLES: Joint.LEFT_WRIST}
_LONGEST_GAP_S = 0.12  # anything longer would hide half a cycle of tremor


def cut_pose_clips(poses: PoseSequence, settings: ClipSettings) -> np.ndarray:
    """(clips, frames, nodes and hands, 3): x and y in trunk lengths, and confidence. Raises Unmeasurable."""
    stretches = visible_stretches(poses, settings)
    clips = []
    for stretch in stretches:
        spare = len(stretch) - settings.frames
        starts = range(spare % settings.step // 2, spare + 1, settings.step)  # the middle, not the ends
        clips += [stretch[start : start + settings.frames] for start in starts]
    if not clips:
        longest = max(map(len, stretches), default=0) / settings.fps
        raise Unmeasurable(
            f"both shoulders and wrists are in view for {longest:.1f} s on end at most, "
            f"and a clip needs {settings.frames / settings.fps:.1f} s"
        )
    return np.array(clips)


def visible_stretches(poses: PoseSequence, settings: ClipSettings) -> list[np.ndarray]:
    """Each unbroken stretch, at the settings' rate."""
    if round(poses.fps, 1) < NYQUIST_FPS:
        raise Unmeasurable(f"{poses.fps:.3g} frames per second is too slow: the Nyquist limit is below 7 Hz")
    sure, points = poses.confidence >= max(settings.min_confidence, 1e-6), poses.points.copy()
    points[np.ix_(~sure[:, HIPS].all(axis=1), HIPS)] = np.nan  # a guessed hip would shake every joint
    in_view = sure[:, [*SHOULDERS, *_KNUCKLES.values()]].all(axis=1)
    seen = np.flatnonzero(in_view & np.isfinite(points[:, _ARMS]).all(axis=(1, 2)))
    breaks = np.flatnonzero(np.diff(poses.time_s[seen]) > _LONGEST_GAP_S) + 1
    stretches = []
    for frames in np.split(seen, breaks):
        if len(frames) > 1:
            times, body = poses.time_s[frames], _upper_body(points[frames], poses.confidence[frames])
            # Up to half a frame beyond the last, since a container may round its timestamps.
            even = np.arange(times[0], times[-1] + 0.5 / settings.fps, 1 / settings.fps)
            stretch = CubicSpline(times, body)(even).astype(np.float32)
            stretch[..., 2] = stretch[..., 2].clip(0, 1)
            stretches.append(stretch)
    return stretches


def _upper_body(points: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    joints = np.dstack([points, confidence]).astype(float)
    for knuckles, wrist in _KNUCKLES.items():
        if np.isnan(joints[:, knuckles]).any():
            joints[:, knuckles] = joints[:, wrist]
    neck = joints[:, SHOULDERS].mean(axis=1)
    trunk = points[:, HIPS].mean(axis=1) - neck[:, :2]
    shoulders = np.median(np.hypot(*np.diff(points[:, SHOULDERS], axis=1)[:, 0].T))
    unseen = np.isnan(trunk[:, 0])  # behind a table, say
    usual = (0, TRUNK_PER_SHOULDERS * shoulders) if unseen.all() else np.median(trunk[~unseen], axis=0)
    trunk[unseen] = usual
    body = np.insert(joints[:, [*_ARMS, *_KNUCKLES]], NODES.index("neck"), neck, axis=1)
    origin = neck[:, :2] + 2 / 3 * trunk  # the mean of the neck and both hips
    body[..., :2] = (body[..., :2] - origin[:, None]) / max(np.median(np.hypot(*trunk.T)), shoulders, 1e-6)
    return body
