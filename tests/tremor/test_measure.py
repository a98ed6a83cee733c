"""The measurement on made-up tracks, whose answers are exact."""

from dataclasses import replace

import numpy as np
import pytest

from pdscope.pose.skeleton import HIPS, Joint
from pdscope.synthetic.scene import ease
from pdscope.tracking.tracks import Tracks
from pdscope.tremor.measure import measure
from pdscope.tremor.options import MeasurementSettings, RecordingOptions
from pdscope.tremor.rating import rate_tremor
from pdscope.tremor.result import Assessment

# Nose, then left and right shoulders, elbows, wrists, knuckles and hips: arms out sideways, at 10 px/cm.
BODY = np.array(
    [(0, -25), *((s * x, y) for x, y in [(17, 0), (46, 0), (71, 0), (80, 0), (10, 50)] for s in (1, -1))]
)
BY_FRAME = "time_s", "movement", "shake", "light"


def tracks(left, fps=30, seconds=10, body=BODY):
    """The left hand moves up and down by `left(time)` pixels; the right is still."""
    time, keys = np.arange(round(seconds * fps)) / fps, np.arange(np.ceil(seconds))
    movement = np.random.default_rng(0).normal(0, 0.02, (len(time), 2, 3, 2))
    movement[:, 0, :, 1] += left(time)[:, None]
    return Tracks(
        size=np.array([1920, 1080]),
        fps=fps,
        slowdown=1.0,
        duration_s=seconds,
        warnings=np.array([], str),
        time_s=time,
        movement=movement,
        shake=np.zeros((len(time), 2)),
        light=np.zeros(len(time)),
        key_time_s=keys,
        body=np.tile(np.column_stack([10.0 * body + (960, 400), np.ones(len(body))]), (len(keys), 1, 1)),
        hand_length_px=np.full((len(keys), 2), np.nan),
        parts=np.zeros((len(keys), 2, 3, 2)),
        outlines=np.zeros((len(keys), 2, 4, 2)),
        sure=np.ones((len(keys), 2), bool),
        anchors=np.zeros((len(keys), 1, 2)),
    )


def sine(px, hz=5.0):
    return lambda time: px / 2 * np.sin(2 * np.pi * hz * time)


def measured(tracks, **options):
    return measure(tracks, "video", RecordingOptions(**options), MeasurementSettings())


@pytest.mark.parametrize(
    ("cm", "rating"), [(0.1, 1), (0.99, 1), (1, 2), (2.99, 2), (3, 3), (9.99, 3), (10, 4)]
)
def test_ratings_change_at_the_scales_thresholds(cm, rating):
    assert rate_tremor(cm) == rating


def test_each_hand_gets_its_own_findings_and_mirroring_swaps_them():
    plain, mirrored = (measured(tracks(sine(20)), px_per_cm=10, mirrored=m).hands for m in (False, True))
    left, right = plain["left"], plain["right"]
    assert (left.frequency_hz, left.amplitude_px, left.amplitude_cm) == pytest.approx((5, 20, 2), rel=0.005)
    assert (left.tremor, left.constancy, left.rating) == (True, 1, 2)
    assert (right.tremor, right.frequency_hz, right.rating) == (False, None, 0)
    assert 0 < right.amplitude_cm < 0.02
    assert mirrored == {"left": right, "right": left}


def test_a_burst_sets_the_rating_and_not_the_typical_amplitude():
    burst = tracks(lambda time: sine(40)(time) * (np.abs(time - 20) < 1), seconds=40)
    hand = measured(burst, px_per_cm=10).hands["left"]
    assert (hand.rating, hand.constancy) == (3, pytest.approx(0.05, abs=0.015))
    assert hand.amplitude_cm < 0.3


@pytest.mark.parametrize(("task", "window", "rating"), [("postural", (7, 11), 1), ("rest", (0, 6), 2)])
def test_the_task_picks_the_posture(task, window, rating):
    def raised_after_resting(time):
        up = ease(time - 6)
        return -400 * up + sine(20)(time) * (1 - 0.8 * up)

    found = measured(tracks(raised_after_resting, seconds=11), px_per_cm=10, task=task)
    hand = found.hands["left"]
    assert (hand.start_s, hand.end_s) == pytest.approx(window, abs=0.3)
    assert hand.rating == rating
    assert any("not rated" in warning for warning in found.warnings) == (task == "postural")


def test_what_could_hide_a_slight_tremor_is_not_rated_zero():
    noisy = measured(tracks(lambda time: np.random.default_rng(1).normal(0, 3, len(time))), px_per_cm=10)
    assert noisy.hands["left"].rating is None
    assert "noise floor" in noisy.hands["left"].reason
    short = measured(tracks(sine(0), seconds=1.5), px_per_cm=10)
    assert (short.status, short.hands["left"].rating) == ("failed", None)
    assert "too short" in short.reason
    waving = measured(tracks(sine(600, hz=0.6)), px_per_cm=10).hands["left"]
    assert (waving.rating, waving.reason) == (None, "no posture is held in view for 2 s")


@pytest.mark.parametrize(("fps", "hz", "expected"), [(15, 10, None), (20, 9, None), (20, 5, 5), (24, 11, 11)])
def test_a_frequency_with_an_alias_in_the_band_is_missing(fps, hz, expected):
    hand = measured(tracks(sine(20, hz), fps=fps), px_per_cm=10).hands["left"]
    assert hand.rating == 2
    assert hand.frequency_hz == pytest.approx(expected, abs=0.05)
    if expected is None:
        assert f"{fps - hz:.1f} Hz" in hand.reason and f"{hz:.1f} Hz" in hand.reason


def test_what_may_be_tremor_or_hide_it_is_not_rated_zero():
    doubtful = {
        "no one steady rhythm": tracks(lambda time: sine(20, 4.5)(time) + sine(14, 7.3)(time)),
        "moves by": tracks(lambda time: (sine(40, 4.5)(time) + sine(30, 7.3)(time)) * (time > 8)),
        "may be hidden": replace(tracks(sine(0)), sure=np.zeros((10, 2), bool)),
        "would look like a slow movement": tracks(sine(3, 11.8), fps=14),
    }
    for reason, each in doubtful.items():
        hand = measured(each, px_per_cm=10).hands["left"]
        assert hand.rating is None and reason in hand.reason


def test_a_tremor_that_waxes_and_wanes_deeply_counts():
    waxing = tracks(lambda time: sine(20)(time) * (1 + sine(1.6, 0.7)(time)))
    hand = measured(waxing, px_per_cm=10).hands["left"]
    assert (hand.tremor, hand.frequency_hz) == (True, pytest.approx(5, abs=0.05))


@pytest.mark.parametrize(("every", "reason"), [(2, "6.0 Hz and 9.0 Hz look the same"), (3, "Nyquist")])
def test_a_frame_rate_that_falls_is_judged_where_it_is_low(every, reason):
    whole = tracks(sine(20, 9), seconds=12)
    kept = np.r_[:90, 90:360:every]
    slowing = replace(whole, **{name: getattr(whole, name)[kept] for name in BY_FRAME})
    if every == 3:  # what was filmed quickly enough is still measured
        hand = measured(slowing, px_per_cm=10).hands["left"]
        assert (hand.frequency_hz, hand.end_s) == (pytest.approx(9, abs=0.1), pytest.approx(3.5, abs=0.6))
        slowing = replace(slowing, **{n: getattr(slowing, n)[80:] for n in BY_FRAME})
    hand = measured(slowing, px_per_cm=10).hands["left"]
    assert hand.frequency_hz is None and reason in hand.reason


@pytest.mark.parametrize(("hz", "tremor"), [(10, False), (7, True)])
def test_blur_at_twice_the_cameras_rhythm_is_not_tremor(hz, tremor):
    slight = tracks(sine(2, hz))
    shaken = replace(slight, shake=np.outer(sine(6, 5)(slight.time_s), [1, 0]))
    assert measured(shaken, px_per_cm=10).hands["left"].rating == int(tremor)


@pytest.mark.parametrize(("px", "hz", "rating"), [(1.5, 10, 0), (1.5, 9, 1), (4, 10, 1)])
def test_a_faint_rhythm_in_step_with_the_lamp_is_not_tremor(px, hz, rating):
    slight = tracks(sine(px, hz))
    lit = replace(slight, light=sine(0.08, 10)(slight.time_s))
    assert measured(lit, px_per_cm=10).hands["left"].rating == rating


def test_the_scale_comes_from_the_best_that_is_known():
    whole = tracks(sine(20))
    average, given = measured(whole), measured(whole, trunk_cm=40)
    assert (average.scale_source, given.scale_source) == ("trunk, population average", "trunk, from trunk_cm")
    assert average.px_per_cm == pytest.approx(10, rel=0.1)
    assert given.px_per_cm == pytest.approx(average.px_per_cm * 50 / 40, rel=0.01)
    assert 0 < given.scale_uncertainty < average.scale_uncertainty
    whole.body[:, HIPS, 2] = 0
    assert measured(whole).scale_source == "shoulders, population average"
    hands_only = replace(whole, body=whole.body * np.nan, hand_length_px=np.full((10, 2), 370))
    assert (measured(hands_only).px_per_cm, measured(hands_only).scale_source) == (
        20,
        "hand, population average",
    )


def test_hands_held_towards_the_camera_get_a_larger_scale():
    distance, forward = 0.8 * 1920 / 10, BODY.astype(float)
    for joint, reach in (Joint.LEFT_ELBOW, 29), (Joint.LEFT_WRIST, 54), (Joint.LEFT_KNUCKLES, 65):
        seen = np.array([[17, -14], [-17, -14]]) * distance / (distance - reach)  # from the picture's middle
        forward[[joint, joint + 1]] = seen + np.array([0, 14])
    expected = 10 * distance / (distance - 65)
    assert measured(tracks(sine(20), body=forward)).px_per_cm == pytest.approx(expected, rel=0.08)


def test_tracks_are_stored_whole(tmp_path):
    original = replace(tracks(sine(20)), warnings=np.array(["a warning"]))
    original.save(tmp_path / "tracks.npz")
    assert measured(Tracks.load(tmp_path / "tracks.npz")).model_dump() == measured(original).model_dump()


def test_findings_convert_to_a_row_for_each_hand_with_the_same_types_after_a_failure():
    table = measured(tracks(sine(20)), px_per_cm=10).to_pandas()
    assert table[["video", "hand", "tremor", "rating", "fps"]].to_numpy().tolist() == [
        ["video", "left", True, 2, 30],
        ["video", "right", False, 0, 30],
    ]
    failed = Assessment.failure("video", "nobody is in view").to_pandas()
    assert failed.dtypes.equals(table.dtypes) and failed.rating.isna().all()
