"""What a perfect measurement would give, from the joints' exact positions.

It shares no code with `pdscope.tremor`, which is judged against it.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, signal

RATE_HZ = 120
PADDING_S = 3  # the movement is known beyond the clip, so the filter has no edges to contend with
RATING_STEPS_CM = (1, 3, 10)  # MDS-UPDRS 3.15 and 3.17: where ratings 2, 3 and 4 begin
PRESENT_CM = 0.05  # for constancy


@dataclass(frozen=True)
class HandTruth:
    in_view: bool
    tremor: bool = False
    frequency_hz: float | None = None
    amplitude_px: float = 0.0
    amplitude_cm: float = 0.0
    peak_amplitude_cm: float = 0.0
    constancy: float = 0.0
    rating: int = 0
    wrist_px: tuple[float, float] | None = None  # its median place, with the camera at rest


@dataclass(frozen=True)
class Truth:
    hands: dict[str, HandTruth]  # by the person's own side
    px_per_cm: float  # at the hands
    trunk_cm: float | None
    held: tuple[float, float]


def sample_times(seconds: float) -> np.ndarray:
    return np.arange(-PADDING_S * RATE_HZ, round((seconds + PADDING_S) * RATE_HZ)) / RATE_HZ


def hand_truth(
    joints: np.ndarray, steady: np.ndarray, held: tuple[float, float], px_per_cm: float, size: tuple[int, int]
) -> HandTruth:
    """`joints` is (sample times, joints, 2) in pixels, wrist first; `steady` is the same without tremor.

    Taking one from the other leaves drift and gestures out of the truth: they are not tremor.
    """
    window = slice(*(round((edge + PADDING_S) * RATE_HZ) for edge in held))
    in_view = bool(((joints[window] >= 0) & (joints[window] < size)).all(-1).mean() > 0.5)
    x, y = np.median(joints[window, 0], axis=0).tolist()
    if np.allclose(joints[window], steady[window], atol=1e-6, rtol=0):
        return HandTruth(in_view, wrist_px=(x, y))

    # Flat to 0.3% from 3 to 12 Hz, and closed below 2.2 and above 12.8 Hz.
    taps = signal.firwin(4 * RATE_HZ + 1, (2.6, 12.4), pass_zero=False, window=("kaiser", 5), fs=RATE_HZ)
    band = signal.fftconvolve(joints - steady, taps[:, None, None], mode="same", axes=0)
    variances, axes = np.linalg.eigh(np.einsum("tja,tjb->jab", band[window], band[window]))
    joint = variances[:, -1].argmax()
    trace = band[:, joint] @ axes[joint, :, -1]
    envelope = 2 * np.abs(signal.hilbert(trace))

    hz, power = signal.periodogram(trace[window], RATE_HZ, window="hann", nfft=2**16)
    frequency = float(hz[power.argmax()])
    cycles = ndimage.uniform_filter1d(envelope, round(RATE_HZ / frequency))[window]
    seconds = np.lib.stride_tricks.sliding_window_view(cycles, min(RATE_HZ, len(cycles)))
    peak_cm = float(seconds.min(1).max()) / px_per_cm
    amplitude = float(np.percentile(envelope[window], 90))
    return HandTruth(
        in_view,
        tremor=True,
        frequency_hz=frequency,
        amplitude_px=amplitude,
        amplitude_cm=amplitude / px_per_cm,
        peak_amplitude_cm=peak_cm,
        constancy=float(np.mean(cycles / px_per_cm > PRESENT_CM)),
        rating=1 + sum(peak_cm >= step for step in RATING_STEPS_CM),
        wrist_px=(x, y),
    )
