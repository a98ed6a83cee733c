import numpy as np
import pytest

from benchmarks.clips.kiel import Recorded
from pdscope.synthetic.arms import HAND, MODES
from pdscope.synthetic.scene import Rhythm, Scene, Tremor
from pdscope.synthetic.stage import stage, truth_of
from pdscope.synthetic.truth import hand_truth, sample_times

T = sample_times(6)


def truth(px, px_per_cm=10):
    """Of a hand with a still wrist, and a fingertip that moves along a slant."""
    steady = np.full((len(T), 2, 2), 100.0)
    joints = steady.copy()
    joints[:, 1] += np.outer(px, (0.6, 0.8))
    return hand_truth(joints, steady, (0, 6), px_per_cm, (640, 480))


def sine(hz):
    return np.sin(2 * np.pi * hz * T)


@pytest.mark.parametrize("hz", [3, 3.5, 5.13, 8, 11, 12])
def test_a_sine_of_5_px_gives_10_px_anywhere_in_the_band(hz):
    hand = truth(5 * sine(hz))
    assert hand.amplitude_px == pytest.approx(10, rel=0.005)
    assert hand.peak_amplitude_cm == pytest.approx(1, rel=0.005)
    assert hand.frequency_hz == pytest.approx(hz, abs=0.002)
    assert hand.constancy == 1


def test_movement_outside_the_band_does_not_count():
    assert truth(5 * sine(5) + 20 * sine(1) + 5 * sine(14)).amplitude_px == pytest.approx(10, rel=0.01)


@pytest.mark.parametrize(("cm", "rating"), [(0.98, 1), (1.02, 2), (2.95, 2), (3.05, 3), (9.9, 3), (10.1, 4)])
def test_ratings_follow_the_scale(cm, rating):
    assert truth(5 * cm * sine(5)).rating == rating


def test_a_burst_counts_only_if_it_lasts_a_second():
    assert truth(Rhythm(40, 5, burst=(2, 4))(T)).peak_amplitude_cm == pytest.approx(4, rel=0.02)
    assert truth(Rhythm(40, 5, burst=(2, 2.3))(T)).peak_amplitude_cm < 0.5


def test_samples_drive_a_hand_as_the_function_does():
    rhythm = Rhythm(10, 6, waxing=0.3, harmonic=0.2)
    recorded = Recorded(rhythm(np.arange(-4, 10, 0.01)), 100, start_s=4)
    np.testing.assert_allclose(recorded(T), rhythm(T), atol=0.01)


def test_gestures_and_drift_are_not_tremor():
    hand = truth_of(Scene(gestures=("left",), drift_cm=2, raise_and_lower=True)).hands["left"]
    assert (hand.tremor, hand.rating, hand.frequency_hz) == (False, 0, None)


@pytest.mark.parametrize("mode", MODES)
def test_each_mode_gives_about_the_size_asked_for(mode):
    hands = truth_of(Scene(3, "forward", left=Tremor(Rhythm(10, 6), mode))).hands
    assert hands["left"].amplitude_cm == pytest.approx(1, rel=0.1)
    assert not hands["right"].tremor


@pytest.mark.parametrize(("mode", "moving"), [("finger", {6, 7, 8}), ("flexion", set(range(1, 21)))])
def test_only_the_right_joints_move(mode, moving):
    arm = stage(Scene(left=Tremor(Rhythm(10, 6), mode), drift_cm=0))[2][0]
    assert set(np.flatnonzero(np.ptp(arm.at(T)[0][:, HAND], axis=0).max(1) > 1e-9)) == moving


def test_hands_held_forward_are_larger():
    forward, chest = (truth_of(Scene(1, posture)).px_per_cm for posture in ("forward", "chest"))
    assert forward > 1.15 * chest


@pytest.mark.parametrize("hidden", [(), ("left",), ("right",), ("left", "right")])
def test_hands_are_out_of_view_only_when_asked(hidden):
    hands = truth_of(Scene(2, out_of_view=hidden, seconds=2)).hands
    assert tuple(side for side, hand in hands.items() if not hand.in_view) == hidden
