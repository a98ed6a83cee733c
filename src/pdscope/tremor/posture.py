"""Find when a hand holds its posture, as opposed to being raised, lowered or waved about."""

import numpy as np

from pdscope.core.signal import runs
from pdscope.scales.tasks import TASKS
from pdscope.tremor.options import MeasurementSettings
from pdscope.tremor.rhythm import WINDOW_S

_SMOOTHING_S = 0.2  # the standard deviation of a Gaussian that removes tremor and keeps reaching
_SAME_POSTURE_CM = 15.0
_TRANSIENT_SHARE = 0.3  # a posture held for less than this share of the longest is a passing one

Posture = list[slice]


def stretches(mask: np.ndarray, rate: float) -> Posture:
    """The runs of a mask that are long enough to analyse."""
    return [run for run in runs(mask) if run.stop - run.start > WINDOW_S * rate]


def held_s(posture: Posture, rate: float) -> float:
    return sum(stretch.stop - stretch.start for stretch in posture) / rate


def find_postures(
    centre_cm: np.ndarray, rate: float, task: str, settings: MeasurementSettings
) -> list[Posture]:
    """The postures that a hand holds for long enough, with the one that the task asks for first.

    That is the highest for a postural task, the lowest at rest, and otherwise the longest.
    """
    lags = np.arange(-round(3 * _SMOOTHING_S * rate), round(3 * _SMOOTHING_S * rate) + 1)
    kernel = np.exp(-0.5 * (lags / rate / _SMOOTHING_S) ** 2)
    velocity = np.nan_to_num(np.diff(centre_cm, axis=0, prepend=centre_cm[:1])) * rate
    slow = [np.convolve(axis, kernel / kernel.sum())[lags[-1] : lags[-1] + len(axis)] for axis in velocity.T]
    held = np.isfinite(centre_cm[:, 0]) & (np.hypot(*slow) < settings.max_held_speed_cm_s)

    found: list[tuple[np.ndarray, Posture]] = []
    for stretch in stretches(held, rate):
        place = np.median(centre_cm[stretch], axis=0)
        same = next((p for at, p in found if np.linalg.norm(at - place) < _SAME_POSTURE_CM), None)
        if same is None:
            found.append((place, [stretch]))
        else:
            same.append(stretch)
    found = [(place, posture) for place, posture in found if held_s(posture, rate) >= settings.min_held_s]
    longest = max((held_s(posture, rate) for _, posture in found), default=0)
    wanted = TASKS.get(task.lower())
    downwards = {"highest": 1, "lowest": -1}[wanted.posture] if wanted else 0

    def rank(entry: tuple[np.ndarray, Posture]) -> tuple[bool, float, float]:
        seconds = held_s(entry[1], rate)
        return seconds < _TRANSIENT_SHARE * longest, downwards * entry[0][1], -seconds

    return [posture for _, posture in sorted(found, key=rank)]
