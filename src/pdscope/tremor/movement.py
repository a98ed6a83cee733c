"""Measure one hand over one posture, from the paths of its parts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pdscope.core.signal import in_band, main_axis, runs
from pdscope.tremor.posture import Posture
from pdscope.tremor.rhythm import RhythmAnalysis, dominant_frequency, find_rhythm

_NOISE_PENALTY = 1.5  # noise floors taken off each part's size


@dataclass(frozen=True)
class Movement:
    """One part's movement along its main axis, over the stretches of a posture. Sizes are peak to peak."""

    part: int
    axis: np.ndarray
    positions: list[np.ndarray]
    rhythms: list[RhythmAnalysis]
    rate: float

    def joined(self, field: str) -> np.ndarray:
        """A field of `RhythmAnalysis`, with the stretches end to end."""
        return np.concatenate([getattr(rhythm, field) for rhythm in self.rhythms])

    @property
    def constancy(self) -> float:
        return float(self.joined("tremor").mean())

    @property
    def amplitude(self) -> float:
        return float(np.percentile(self.joined("envelope"), 90))

    @property
    def peak_amplitude(self) -> float:
        """The largest size kept up for a second: of the tremor, if there is any."""
        return float(self.joined("sustained")[self.joined("tremor") | (self.constancy == 0)].max())

    @property
    def noise_floor(self) -> float:
        """From the quieter windows, since a gesture hides tremor only while it lasts."""
        return float(np.quantile(self.joined("noise"), 0.35))

    def score(self, when: np.ndarray) -> float:
        """The size by which parts are ranked. It penalises noise and brief peaks, signs of bad tracking."""
        usual = self.joined("envelope")[when].mean()
        return float(usual + self.peak_amplitude) / 2 - _NOISE_PENALTY * self.noise_floor

    @cached_property
    def frequency_hz(self) -> float | None:
        bursts = [
            position[run]
            for position, rhythm in zip(self.positions, self.rhythms, strict=True)
            for run in runs(rhythm.tremor)
            if run.stop - run.start > self.rate / 2
        ]
        return dominant_frequency(bursts, self.rate) if bursts else None


def largest_movement(
    parts: np.ndarray, posture: Posture, rate: float, smallest: float, signal_to_noise: float
) -> Movement:
    """The part with the largest tremor, or else the one that moves most, of (samples, parts, axes)."""
    movements = []
    for part, path in enumerate(parts.swapaxes(0, 1)):
        axis = main_axis(np.concatenate([in_band(path[stretch], rate).real for stretch in posture]))
        positions = [path[stretch] @ axis for stretch in posture]
        rhythms = [find_rhythm(position, rate, smallest, signal_to_noise) for position in positions]
        movements.append(Movement(part, axis, positions, rhythms, rate))
    trembling = np.any([movement.joined("tremor") for movement in movements], axis=0)
    when = trembling | ~trembling.any()
    return max(movements, key=lambda movement: (movement.constancy > 0, movement.score(when)))
