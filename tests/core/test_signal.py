import numpy as np
import pytest
from scipy import signal

from pdscope.core.signal import in_band, main_axis, resample, runs, spectrogram


def sine(hz, rate, seconds=6, phase=1.0):
    return 5 * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate + phase)


@pytest.mark.parametrize("rate", [25, 30000 / 1001, 60])
@pytest.mark.parametrize("hz", [3, 3.3, 5, 8.7, 12])
def test_a_sine_of_five_gives_ten_anywhere_in_the_band(hz, rate):
    envelope = 2 * np.abs(in_band(sine(hz, rate), rate))
    assert np.percentile(envelope, [10, 90]) == pytest.approx([10, 10], rel=0.03)


@pytest.mark.parametrize("hz", [0.2, 1, 2, 16])
def test_movement_outside_the_band_is_removed(hz):
    assert np.abs(in_band(sine(hz, 60) + np.linspace(0, 300, 360), 60)).max() < 0.15


@pytest.mark.parametrize("seed", range(5))
def test_the_envelope_agrees_with_scipy(seed):
    rng, time = np.random.default_rng(seed), np.arange(600) / 30
    movement = sum(rng.normal() * np.sin(2 * np.pi * hz * time) for hz in rng.uniform(3.5, 11, 3))
    expected = np.abs(signal.hilbert(movement))
    assert np.abs(in_band(movement, 30))[90:-90] == pytest.approx(expected[90:-90], abs=0.05)


def test_the_spectrogram_gives_peak_to_peak_size_at_the_frequency():
    hz, sizes = spectrogram(sine(7.3, 30), 30, width=45, hop=3)
    assert hz[sizes.argmax(axis=1)] == pytest.approx(7.3)
    assert sizes.max(axis=1) == pytest.approx(10, rel=0.01)


def test_uneven_timestamps_are_resampled_and_long_gaps_stay_missing():
    rng = np.random.default_rng(0)
    time = np.delete(
        np.arange(180) / 30 + np.r_[0, rng.uniform(-0.006, 0.006, 178), 0], [20, *range(90, 105)]
    )
    grid, even = resample(time, np.sin(2 * np.pi * 5 * time)[:, None], 30)
    known = np.isfinite(even[:, 0])
    assert known[20] and not known[91:104].any() and known.sum() >= 163
    assert np.median(np.abs(even[known, 0] - np.sin(2 * np.pi * 5 * grid[known]))) < 0.01


def test_runs_and_main_axis():
    assert runs(np.array([1, 1, 0, 0, 1], bool)) == [slice(0, 2), slice(4, 5)]
    assert np.abs(main_axis(np.outer(sine(5, 30), [0.6, -0.8]))) == pytest.approx([0.6, 0.8])
