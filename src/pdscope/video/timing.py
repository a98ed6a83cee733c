"""The frame rate, from timestamps."""

import numpy as np

NYQUIST_FPS = 14  # twice the 7 Hz that parkinsonian tremor reaches
DROPPED_STEP = 1.6  # a step this many times the median has lost a frame


def frame_rate(times_s: np.ndarray) -> float:
    """Frames per second, leaving out the gaps where frames were dropped."""
    steps = np.diff(np.unique(times_s))
    return float(1 / steps[steps < DROPPED_STEP * np.median(steps)].mean())
