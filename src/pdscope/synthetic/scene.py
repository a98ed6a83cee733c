"""What a generated recording shows. A scene fixes every pixel of its video."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from pdscope.core.sides import Side

Posture = Literal["raised", "forward", "chest", "lap", "armrests"]
Mode = Literal["translation", "flexion", "deviation", "pronation", "finger", "pill_rolling", "mixed"]
Waveform = Callable[[np.ndarray], np.ndarray]
"""Seconds to millimetres. It is also asked for a few seconds before and after the clip."""


def ease(x: np.ndarray) -> np.ndarray:
    """A minimum-jerk step from 0 to 1, the profile of a voluntary reach."""
    x = np.clip(x, 0, 1)
    return x**3 * (10 - 15 * x + 6 * x**2)


def wander(t: np.ndarray, rng: np.random.Generator, low_hz: float, high_hz: float) -> np.ndarray:
    """Smooth noise of unit variance within a band, defined at any time."""
    hz = np.geomspace(low_hz, high_hz, 12) * rng.uniform(0.95, 1.05, 12)
    return np.sin(2 * np.pi * (np.multiply.outer(t, hz) + rng.random(12))).sum(-1) / np.sqrt(6)


@dataclass(frozen=True)
class Rhythm:
    """A tremor waveform; by default a pure sine."""

    mm: float  # typical peak-to-peak size
    hz: float
    waxing: float = 0.0  # standard deviation of the log of the size
    jitter_hz: float = 0.0  # standard deviation of the momentary frequency
    harmonic: float = 0.0  # the second harmonic, as a share of the fundamental
    burst: tuple[float, float] | None = None  # at full size between these times, absent outside
    seed: int = 0

    def __call__(self, t: np.ndarray) -> np.ndarray:
        rng = np.random.default_rng(self.seed)
        size = self.mm / 2 * np.exp(self.waxing * np.clip(wander(t, rng, 0.08, 0.6), -2.5, 2.5))
        if self.burst:
            size = size * ease((t - self.burst[0]) / 0.25 + 1) * ease((self.burst[1] - t) / 0.25 + 1)
        # The phase wanders, so the frequency does: 0.62 Hz is this band's root-mean-square frequency.
        phase = 2 * np.pi * (self.hz * t + rng.random()) + self.jitter_hz / 0.62 * wander(t, rng, 0.2, 1.2)
        return size * (np.sin(phase) + self.harmonic * np.sin(2 * phase + rng.uniform(0, 2 * np.pi)))


@dataclass(frozen=True)
class Tremor:
    """The waveform is roughly what the camera sees of the joint that moves most; the truth is exact."""

    waveform: Waveform
    mode: Mode = "translation"
    direction_deg: float = 90.0  # of translation, in the picture: 0 is sideways, 90 up and down


@dataclass(frozen=True)
class Camera:
    size: tuple[int, int] = (1920, 1080)  # width and height, both even
    fps: float = 30.0
    exposure_s: float = 1 / 100
    noise: float = 1.5  # standard deviation, in grey levels
    crf: int = 21
    shake: float = 0.0  # 1 is a typical hand-held phone
    autofocus_hz: float = 0.0  # the rate at which the focus pulses
    flicker_hz: float = 0.0  # the lamp's flicker, as aliased by the frame rate

    def frame_times(self, seconds: float) -> np.ndarray:
        return np.arange(round(seconds * self.fps)) / self.fps


@dataclass(frozen=True)
class Scene:
    seed: int = 0
    posture: Posture = "raised"
    left: Tremor | None = None  # the person's own left
    right: Tremor | None = None
    seconds: float = 6.0
    camera: Camera = field(default_factory=Camera)
    person_seed: int | None = None  # to film one person, or one room, more than once
    room_seed: int | None = None
    patterned: bool | None = None  # the clothes; left to the seed by default
    standing: bool = False  # resting hands then hang at the sides
    drift_cm: float = 0.3  # slow wandering of unsupported hands
    gestures: tuple[Side, ...] = ()  # hands that fidget and gesture
    raise_and_lower: bool = False  # the hands start and end at rest
    face: Literal["shown", "blurred", "boxed"] = "shown"
    bystander: bool = False
    hips_in_view: bool = True
    out_of_view: tuple[Side, ...] = ()  # hands that a badly aimed camera leaves out

    @property
    def held(self) -> tuple[float, float]:
        """The time in which the posture is held."""
        return (1.4, self.seconds - 1.2) if self.raise_and_lower else (0.0, self.seconds)

    def tremor(self, side: Side) -> Tremor | None:
        return self.left if side == "left" else self.right

    def rng(self, purpose: str, seed: int | None = None) -> np.random.Generator:
        """A stream of its own for each purpose, so that switching one thing changes nothing else."""
        return np.random.default_rng([self.seed if seed is None else seed, *purpose.encode()])
