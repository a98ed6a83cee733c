"""The classical models' features of a hand: those of its pose in Table 7, or its measurements."""

import numpy as np

from pdscope.core.errors import Unmeasurable
from pdscope.core.sides import SIDES, Side
from pdscope.pose.sequence import PoseSequence
from pdscope.pose.skeleton import ARMS, HIPS, SHOULDERS
from pdscope.tremor.result import HandAssessment

_FEWEST_FRAMES = 16
_LEAST_CM = 0.01


def pose_features(
    poses: PoseSequence,
    side: Side,
    hand: HandAssessment,
    slowdown: float,
    half_width_hz: float,
    min_seen: float,
) -> np.ndarray:
    """Five features each of wrist, little finger, index, thumb, shoulder and elbow, in the time assessed."""
    if hand.start_s is None or hand.end_s is None:
        raise Unmeasurable(hand.reason)
    shown_s = (poses.time_s * slowdown).round(2)
    during = (shown_s >= hand.start_s) & (shown_s <= hand.end_s)
    if during.sum() < _FEWEST_FRAMES:
        raise Unmeasurable(f"only {during.sum()} frames to judge by")
    seen = during & (poses.confidence[:, ARMS[side][:3]] > 0).all(1)
    if seen.sum() < max(min_seen * during.sum(), _FEWEST_FRAMES):
        raise Unmeasurable(f"the pose shows the arm in fewer than {min_seen:.0%} of the frames")
    body = poses.points[seen]
    spine = np.linalg.norm(body[:, SHOULDERS].mean(1) - body[:, HIPS].mean(1), axis=1).mean()
    points = np.hstack([poses.hands[seen, SIDES.index(side), :, :2], body[:, ARMS[side][:2]]]) / spine
    # Each even time takes its nearest frame, since interpolating would smooth.
    times = poses.time_s[seen]
    nearest = np.interp(np.arange(times[0], times[-1], 1 / poses.fps), times, range(len(times))).round()
    paths = points[nearest.astype(int)].swapaxes(0, 1).astype(float)
    return np.concatenate([path_features(path, poses.fps, half_width_hz) for path in paths])


def path_features(path: np.ndarray, fps: float, half_width_hz: float) -> list[float]:
    """Mean and 90th-percentile vertical amplitude, peak and mean frequency, and relative power."""
    from scipy.signal import find_peaks

    height = path[:, 1]
    turns = np.sort(np.concatenate([find_peaks(height)[0], find_peaks(-height)[0]]))
    swings = np.abs(np.diff(height[turns])) if len(turns) > 1 else np.zeros(1)
    hz = np.fft.rfftfreq(len(path), 1 / fps)[1:]
    power = (np.abs(np.fft.rfft(path - path.mean(0), axis=0)[1:]) ** 2).sum(1) + 1e-30
    mean_hz = hz @ power / power.sum()
    near = power[np.abs(hz - mean_hz) <= half_width_hz].sum() / power.sum()
    return [swings.mean(), float(np.percentile(swings, 90)), hz[power.argmax()], mean_hz, near]


def hand_visibility(poses: PoseSequence) -> float:
    """The mean visibility of the hands' points, over the frames in which the subject was found."""
    return float(poses.hands[np.isfinite(poses.points[:, 0, 0]), ..., 2].mean())


def measured_features(hand: HandAssessment) -> np.ndarray:
    """Log peak amplitude, log amplitude, constancy, and whether there is tremor at all."""
    if hand.rating is None:
        raise Unmeasurable(hand.reason)
    sizes = np.array([hand.peak_amplitude_cm, hand.amplitude_cm], float)
    return np.array([*np.log(np.maximum(sizes, _LEAST_CM)), hand.constancy, hand.tremor], float)
