"""The rate of a run of timestamps."""

import numpy as np


def frame_rate(times_s: np.ndarray) -> float:
    """Frames per second, leaving out the gaps where frames were dropped."""
    steps = np.diff(np.unique(times_s))
    return float(1 / steps[steps < 1.6 * np.median(steps)].mean())
