"""The paper's check of a pose estimator: the tremor frequency at the wrist, against an accelerometer's."""

from pathlib import Path

import numpy as np
from scipy import signal

from pdscope.analyses.tremor_type.clips import visible_stretches
from pdscope.analyses.tremor_type.recipe import WRISTS, ClipSettings
from pdscope.core.errors import InputError, Unmeasurable
from pdscope.core.tables import column_key, read_table
from pdscope.pose.sequence import PoseSequence

HZ = np.arange(3, 12.001, 0.02)
_WINDOW_S = 3.0
_TIM_COLUMNS, _TIM_HZ, _TIM_AXES = 9, 1000, [0, 1, 2, 4, 5, 6]
_TIME_COLUMNS = {"time": 1, "time_s": 1, "t": 1, "seconds": 1, "time_ms": 1e-3}
_CLEAR_PEAK = 8  # times the band's median power
_FUNDAMENTAL = 0.1  # of the peak's power


def wrist_frequency(poses: PoseSequence, side: str | None, settings: ClipSettings) -> float:
    """Of one wrist, or else of the one that trembles more. Raises Unmeasurable."""
    stretches = [s for s in visible_stretches(poses, settings) if len(s) >= _WINDOW_S * settings.fps]
    if not stretches:
        raise Unmeasurable(f"the person is never in view for {_WINDOW_S:g} s")
    wrists = [WRISTS[side == "left"]] if side else WRISTS
    spectra = [sum(len(s) * _spectrum(s[:, wrist, :2], settings.fps) for s in stretches) for wrist in wrists]
    heights = np.max([_peaks(np.asarray(power)) for power in spectra], axis=0)
    if not heights.any():
        raise Unmeasurable("the wrist shows no rhythm")
    return float(HZ[heights.argmax()])


def accelerometer_frequency(path: Path, start: float = 0, end: float = np.inf) -> float:
    """The rhythm in a file that begins with its video. Raises Unmeasurable if it has none."""
    time_s, axes = read_accelerometer(path)
    rate = 1 / np.median(np.diff(time_s))
    if rate < 2 * HZ[-1]:
        fault = f"{path.name} has {rate:.3g} samples a second, which is too few (is time in seconds?)"
        raise Unmeasurable(fault)
    even = np.arange(start, min(end, time_s[-1]), 1 / rate)
    if len(even) < _WINDOW_S * rate:
        raise Unmeasurable(f"{path.name} holds less than {_WINDOW_S:g} s")
    power = _spectrum(np.column_stack([np.interp(even, time_s, axis) for axis in axes.T]), rate)
    heights = _peaks(power)
    if heights.max() <= _CLEAR_PEAK * np.median(power):
        raise Unmeasurable("the accelerometer shows no clear rhythm")
    # Acceleration grows with the square of frequency, so a second harmonic can top its fundamental.
    halves = heights * (np.abs(HZ - HZ[heights.argmax()] / 2) < 0.3)
    return float(HZ[(halves if halves.max() > _FUNDAMENTAL * heights.max() else heights).argmax()])


def read_accelerometer(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Seconds from the start, and the axes: of TIM-Tremor's file, or a table with a column named `time`."""
    try:
        try:
            values = np.loadtxt(path, ndmin=2, comments=None, encoding="utf-8-sig")
        except ValueError:  # it has a header
            return _read_timed_table(path)
        if values.shape[1] != _TIM_COLUMNS or len(values) < 2:
            raise ValueError("without a header, it must have TIM-Tremor's nine columns")
        if not np.isfinite(values[:, _TIM_AXES]).all():
            raise ValueError("some of its values are missing")
        return np.arange(len(values)) / _TIM_HZ, values[:, _TIM_AXES]
    except (InputError, ValueError) as error:
        raise Unmeasurable(f"{path.name} cannot be read as an accelerometer's signal: {error}") from error


def _read_timed_table(path: Path) -> tuple[np.ndarray, np.ndarray]:
    table = read_table(path, lambda header: column_key(header) in _TIME_COLUMNS)
    names = [column_key(name) for name in table.columns]
    clock = next((place for place, name in enumerate(names) if name in _TIME_COLUMNS), None)
    if clock is None or len(names) < 2 or len(table.rows) < 2:
        raise ValueError("it needs a column named time, in seconds, and one for each axis")
    values = np.array([[table.number(cell) for cell in row] for row in table.rows])
    time_s = (values[:, clock] - values[0, clock]) * _TIME_COLUMNS[names[clock]]
    if (np.diff(time_s) <= 0).any():
        raise ValueError("its times do not increase")
    return time_s, np.delete(values, clock, axis=1)


def _spectrum(values: np.ndarray, rate: float) -> np.ndarray:
    length = min(round(_WINDOW_S * rate), len(values))
    hz, power = signal.welch(values, rate, nperseg=length, nfft=16 * length, detrend="linear", axis=0)
    return np.interp(HZ, hz, power.sum(axis=1))


def _peaks(power: np.ndarray) -> np.ndarray:
    """The power at each local maximum, and 0 elsewhere: the slope of slower movement is no rhythm."""
    return power * np.isin(np.arange(len(power)), signal.find_peaks(power)[0])
