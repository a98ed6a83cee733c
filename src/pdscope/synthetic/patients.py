"""How each type of tremor behaves in the generated cohort, and how a rater sees it.

The types share their sizes and most of their frequencies. They differ in regularity, in symmetry, and in the
task that brings the tremor out. The numbers are plausible caricatures, and are fitted to no clinical data.
"""

from dataclasses import dataclass

import numpy as np

from pdscope.core.sides import SIDES, Side
from pdscope.synthetic.scene import Mode, Rhythm, Tremor

Range = tuple[float, float]
SIZES_MM = (3.0, 170.0)  # of the worse hand in the worse task, untreated
SMALLEST_MM = 1.5  # anything less is no tremor at all
TURNING_LIMIT_MM = 50  # a larger tremor takes the whole arm with it


@dataclass(frozen=True)
class TremorType:
    """Each participant has one value from each range."""

    hz: Range
    jitter_hz: Range
    waxing: Range
    harmonic: Range
    rest: Range  # size in each task, and of the better hand, as a share of the largest
    postural: Range
    better_hand: Range
    modes: tuple[Mode, ...]
    between_recordings_hz: float = 0.15  # the frequency's standard deviation between recordings
    coupled: bool = False  # both hands keep one rhythm
    pauses: float = 0.0  # the share of recordings in which it stops for a while


TYPES = {
    "PT": TremorType(
        hz=(4, 6.8),
        jitter_hz=(0.04, 0.2),
        waxing=(0.1, 0.3),
        harmonic=(0.1, 0.35),
        rest=(1, 1),
        postural=(0.15, 0.9),
        better_hand=(-0.2, 0.55),
        modes=("pill_rolling", "pronation", "mixed"),
        pauses=0.1,
    ),
    "ET": TremorType(
        hz=(4.5, 8.5),
        jitter_hz=(0.06, 0.25),
        waxing=(0.1, 0.3),
        harmonic=(0, 0.15),
        rest=(-0.3, 0.25),
        postural=(1, 1),
        better_hand=(0.5, 1),
        modes=("flexion", "mixed", "translation"),
    ),
    "DT": TremorType(
        hz=(4, 7.5),
        jitter_hz=(0.35, 0.8),
        waxing=(0.28, 0.5),
        harmonic=(0.05, 0.3),
        rest=(0.1, 0.7),
        postural=(1, 1),
        better_hand=(0.1, 0.7),
        modes=("pronation", "mixed", "translation"),
        between_recordings_hz=0.3,
    ),
    "FT": TremorType(
        hz=(4.3, 8),
        jitter_hz=(0.15, 0.5),
        waxing=(0.25, 0.55),
        harmonic=(0, 0.2),
        rest=(0.6, 1),
        postural=(0.6, 1),
        better_hand=(0.3, 1),
        modes=("flexion", "mixed", "translation"),
        between_recordings_hz=0.9,
        coupled=True,
        pauses=0.35,
    ),
}


def tremors(
    diagnosis: str,
    mm: float,
    task: str,
    seconds: float,
    traits: np.random.Generator,
    day: np.random.Generator,
) -> dict[Side, Tremor]:
    """The trembling hands of one recording. `traits` starts afresh for each recording of a participant."""
    if diagnosis == "NT":
        return {}
    kind = TYPES[diagnosis]
    ranges = (kind.hz, kind.jitter_hz, kind.waxing, kind.harmonic, kind.rest, kind.postural, kind.better_hand)
    hz, jitter, waxing, harmonic, rest, postural, better = (traits.uniform(*each) for each in ranges)
    worse, mode = SIDES[traits.integers(2)], kind.modes[traits.integers(len(kind.modes))]
    direction = traits.normal(90, 30)

    hz = float(np.clip(hz + day.normal(0, kind.between_recordings_hz), 3.7, 10))
    start = day.uniform(0.1, 0.45) * seconds
    burst = (start, start + seconds / 2) if day.random() < kind.pauses else None
    rhythm_seed = int(day.integers(2**31))
    hands = {}
    for number, side in enumerate(SIDES):
        size = mm * (rest if task == "rest" else postural) * (1 if side == worse else better)
        size *= day.lognormal(0, 0.12)
        own_hz = hz if kind.coupled else hz + day.normal(0, 0.12)
        own_seed = rhythm_seed if kind.coupled else rhythm_seed + number
        if size >= SMALLEST_MM:
            rhythm = Rhythm(size, own_hz, waxing, jitter, harmonic, burst, own_seed)
            hands[side] = Tremor(rhythm, mode if size < TURNING_LIMIT_MM else "mixed", direction)
    return hands


def rate(tremor: Tremor | None, held: Range, strictness: float, rng: np.random.Generator) -> int:
    """A rater in the room, who misjudges size by about 30%, and may miss or imagine a slight tremor."""
    if tremor is None:
        return int(rng.random() < 0.05)
    mm = tremor.waveform(np.arange(*held, 0.02))
    largest_mm = np.sqrt(8 * np.convolve(mm**2, np.full(50, 1 / 50), "valid").max())
    return int(np.digitize(largest_mm * strictness * rng.lognormal(0, 0.3), (1.8, 10, 30, 100)))
