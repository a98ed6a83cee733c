"""Patients' tremor as waveforms, from the motion capture of Wolke, Welzel et al. (Sci Rep 2025)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import signal
from scipy.interpolate import CubicSpline

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
PATIENTS = ("001", "009", "010", "011", "015", "016", "018", "020")  # 003 is mostly slow movement
# The middle fingertip, which no recording loses; the thumb and knuckle have gaps.
MARKER = ["12x", "12y", "12z"]


@dataclass(frozen=True, eq=False)
class Recorded:
    """A waveform from samples in millimetres, such as motion capture."""

    mm: np.ndarray
    rate_hz: float
    start_s: float = 0.0  # the time in the samples at which the clip begins

    def __call__(self, t: np.ndarray) -> np.ndarray:
        times = np.arange(len(self.mm)) / self.rate_hz - self.start_s
        return CubicSpline(times, self.mm)(np.clip(t, times[0], times[-1]))


def waveform(patient: str, mm: float, seconds: float, rng: np.random.Generator) -> Recorded:
    """A stretch of the fingertip's movement on its main axis, scaled to a 90th-percentile size of `mm`."""
    with np.load(DATA / "kiel" / "mocap" / f"{patient}.npz") as capture:
        rate = float(capture["srate"])
        position = capture["raw"][[capture["ch_label"].tolist().index(name) for name in MARKER]].T
    if (position == 0).all(axis=1).any():
        raise ValueError(f"The fingertip marker of {patient} has gaps.")
    # Slow movement would grow with the scaling, and above 20 Hz there is only the markers' noise.
    position = signal.sosfiltfilt(signal.butter(4, (2, 20), "band", fs=rate, output="sos"), position, axis=0)
    start = rng.uniform(3, len(position) / rate - seconds - 3)
    stretch = slice(round(start * rate), round((start + seconds) * rate))
    axis = np.linalg.eigh(np.cov(position[stretch].T))[1][:, -1]
    trace = position @ axis
    size = np.percentile(2 * np.abs(signal.hilbert(trace))[stretch], 90)
    return Recorded(trace * mm / size, rate, start)
