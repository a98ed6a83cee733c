"""The rate of a run of timestamps."""

import numpy as np

NYQUIST_FPS = 14  # twice the 7 Hz that parkinsonian tremor reaches


def frame_rate(times_s: np.ndarray) -> float:
    """Frames per second, leaving out the gaps where frames were dropped."""
    steps = np.diff(np.unique(times_s))
    return float(1 / steps[steps < 1.6 * np.median(steps)].mean())
