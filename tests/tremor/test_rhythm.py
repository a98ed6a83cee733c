import numpy as np
import pytest

from pdscope.synthetic.scene import Rhythm, ease
from pdscope.tremor.rhythm import dominant_frequency, find_rhythm

RATE = 30
TIME = np.arange(10 * RATE) / RATE


def tremor_in(movement, rng):
    return find_rhythm(movement + rng.normal(0, 0.05, len(TIME)), RATE, 0.7, 2).tremor


def fidgeting(rng):
    hz = np.fft.rfftfreq(1200, 1 / RATE).clip(0.7)
    spectrum = (rng.normal(size=601) + 1j * rng.normal(size=601)) / hz ** rng.uniform(0, 3)
    return 3000 * np.fft.irfft(spectrum)[: len(TIME)]


def gestures(rng):
    return sum(
        20 * rng.normal() * ease((TIME - rng.uniform(0, 10)) / rng.uniform(0.1, 0.6)) for _ in range(12)
    )


def glitch(rng):
    since = np.arange(len(TIME)) - rng.integers(len(TIME))
    return rng.uniform(5, 200) * ((since >= 0) & (since < rng.choice([1, 2, 300])))


def drift(rng):
    return 20 * TIME + 50 * np.sin(2 * np.pi * rng.uniform(0.1, 1) * TIME)


def tapping(rng):
    return 40 * np.tanh(2 * np.sin(2 * np.pi * rng.uniform(1.5, 2.6) * TIME) + 0.7)


@pytest.mark.parametrize("movement", [fidgeting, gestures, glitch, drift, tapping])
def test_other_movement_is_not_tremor(movement):
    rng = np.random.default_rng(1)
    assert sum(tremor_in(movement(rng), rng).any() for _ in range(100)) <= 2


@pytest.mark.parametrize("seed", range(20))
def test_a_slight_tremor_is_found_on_top_of_drift(seed):
    rng = np.random.default_rng(seed)
    hz = rng.uniform(3.5, 11.5)
    movement = Rhythm(2, hz, waxing=0.2, harmonic=0.15, seed=seed)(TIME) + 10 * np.sin(2 * TIME)
    assert tremor_in(movement, rng).mean() > 0.9
    assert dominant_frequency([movement], RATE) == pytest.approx(hz, abs=0.04)


@pytest.mark.parametrize("start", [0, 3.7, 8])
def test_a_two_second_burst_counts_at_its_full_size(start):
    burst = 20 * np.sin(2 * np.pi * 5 * TIME) * ((start <= TIME) & (start + 2 > TIME))
    rhythm = find_rhythm(burst, RATE, 0.7, 2)
    assert rhythm.tremor.mean() == pytest.approx(0.2, abs=0.04)
    assert rhythm.sustained[rhythm.tremor].max() == pytest.approx(40, rel=0.05)


def test_the_noise_floor_is_the_size_of_the_noise_with_or_without_tremor():
    noise = np.random.default_rng(0).normal(0, 0.2, len(TIME))
    alone = find_rhythm(noise, RATE, 0.7, 2)
    size = np.sqrt(np.mean(alone.envelope**2))
    assert np.median(alone.noise) == pytest.approx(size, rel=0.25)
    assert size < np.median(find_rhythm(noise + 2 * np.sin(33 * TIME), RATE, 0.7, 2).noise) < 1.7 * size
