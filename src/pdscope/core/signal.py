"""Filters and spectra for evenly sampled movement. Time is the first axis throughout.

These use NumPy's FFT alone, because importing scipy.signal takes as long as tracking a short clip.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

BAND_HZ = (3.0, 12.0)
MAX_GAP_S = 0.15  # a longer gap may hide most of a cycle
_ROLL_OFF_HZ = (0.8, 1.5)  # outside the band, so that the gain inside it is exactly 1


def resample(time_s: np.ndarray, values: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Values on an even grid. Short gaps are bridged, and long ones are NaN."""
    grid = np.linspace(time_s[0], time_s[-1], round((time_s[-1] - time_s[0]) * rate) + 1)
    even = np.full((len(grid), *values.shape[1:]), np.nan)
    known = np.isfinite(values.reshape(len(values), -1)).all(axis=1)
    if known.sum() < 6:
        return grid, even
    time_s, values = time_s[known], values[known]
    after = np.searchsorted(time_s, grid).clip(1, len(time_s) - 1)
    nearest = after - (grid - time_s[after - 1] < time_s[after] - grid)
    exact = np.abs(time_s[nearest] - grid) < 0.0015  # containers round to the millisecond
    even[exact] = values[nearest[exact]]
    between = (time_s[after - 1] < grid) & (grid < time_s[after])
    bridged = ~exact & between & (time_s[after] - time_s[after - 1] < MAX_GAP_S)
    if bridged.any():
        from scipy.interpolate import make_interp_spline

        even[bridged] = make_interp_spline(time_s, values, k=5, bc_type=None)(grid[bridged])
    return grid, even


def local_rate(time_s: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Samples per second around each of some times. A long gap counts as a short one."""
    steps = np.diff(time_s).clip(max=MAX_GAP_S)
    return np.interp(at, time_s[1:], 1 / rolling(steps, 15).mean(axis=1))


def aliased(hz: np.ndarray, rate: float) -> np.ndarray:
    """The frequencies that these seem to have when sampled at `rate`."""
    return np.abs((hz + rate / 2) % rate - rate / 2)


def runs(mask: np.ndarray) -> list[slice]:
    """The stretches in which a mask holds."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2)]


def rolling(values: np.ndarray, width: int) -> np.ndarray:
    """A centred window of an odd width for each sample, as a last axis. The ends are mirrored."""
    return sliding_window_view(np.pad(values, width // 2, mode="symmetric"), width // 2 * 2 + 1)


def in_band(position: np.ndarray, rate: float) -> np.ndarray:
    """The analytic signal of the 3-12 Hz movement: its real part is the movement, its size the envelope."""
    pad = round(1.5 * rate)
    velocity = np.diff(position, axis=0)
    fade = np.hanning(2 * pad)[pad:].reshape(-1, *[1] * (position.ndim - 1))
    before, after = (fade * _predict(v[-2 * pad :], pad) for v in (velocity[::-1], velocity))
    padded = np.concatenate([before[::-1], velocity, after])
    length = 1 << len(padded).bit_length()
    hz = np.fft.rfftfreq(length, 1 / rate)[1:]
    ramp = np.minimum((hz - BAND_HZ[0]) / _ROLL_OFF_HZ[0], (BAND_HZ[1] - hz) / _ROLL_OFF_HZ[1]) + 1
    gain = 2 * np.sin(np.pi / 2 * ramp.clip(0, 1)) ** 2 / np.expm1(2j * np.pi * hz / rate)  # and integrate
    spectrum = np.fft.rfft(padded, length, axis=0).T * np.append(0, gain)
    return np.fft.ifft(spectrum, length).T[pad : pad + len(position)]


def _predict(past: np.ndarray, steps: int, order: int = 8) -> np.ndarray:
    """Carry a signal on by Burg's method, so that a filter does not ring at its end."""
    forward, backward, model = past[1:], past[:-1], np.ones_like(past[:1])
    for _ in range(min(order, len(past) // 2)):
        k = -2 * (forward * backward).sum(axis=0) / ((forward**2 + backward**2).sum(axis=0) + 1e-12)
        model = np.concatenate([model, np.zeros_like(past[:1])])
        model = model + k * model[::-1]
        forward, backward = (forward + k * backward)[1:], (backward + k * forward)[:-1]
    taps = len(model) - 1
    future = np.concatenate([past[len(past) - taps :], np.empty((steps, *past.shape[1:]))])
    for step in range(steps):
        future[taps + step] = -(model[:0:-1] * future[step : step + taps]).sum(axis=0)
    return future[taps:]


def spectrogram(
    position: np.ndarray, rate: float, width: int, hop: int, per_hz: int = 10
) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies from 1 to 15 Hz, and the peak-to-peak size at each in each Hann window: (windows, bins)."""
    hz = np.arange(per_hz, int(min(15, rate / 2) * per_hz) + 1) / per_hz
    velocity = sliding_window_view(np.diff(position), width)[::hop]  # drift leaks less as velocity
    window = np.hanning(width + 2)[1:-1] * 2 / (width + 1)
    velocity = velocity - (velocity @ window)[:, None]
    waves = window[:, None] * np.exp(-2j * np.pi * np.outer(np.arange(width), hz) / rate)
    return hz, 2 * np.abs(velocity @ waves) / np.sin(np.pi * hz / rate)


def main_axis(movement: np.ndarray) -> np.ndarray:
    """The unit vector along which (samples, axes) varies most."""
    return np.linalg.eigh(movement.T @ movement)[1][:, -1]
