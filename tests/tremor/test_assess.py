"""Whole measurements, through real MediaPipe, of generated and of real videos."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pytest

from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Camera, Rhythm, Scene, Tremor
from pdscope.tracking.track import track
from pdscope.tremor.assess import assess
from pdscope.tremor.options import MeasurementSettings, RecordingOptions
from pdscope.video.options import TrackingOptions

REAL = Path(__file__).parents[3] / "shared" / "data" / "videos"
real = pytest.mark.skipif(not REAL.is_dir(), reason="../shared/data is absent")
CAMERA = Camera(size=(1280, 720))


def scene(mm=8, mode="translation", posture="raised", camera=None, **changes):
    tremor = Tremor(Rhythm(mm, 5.3), mode)
    return replace(Scene(11, posture, tremor, seconds=4, camera=replace(CAMERA, **camera or {})), **changes)


SCENES = {
    "slight": scene(2.5),
    "turning about the wrist": scene(20, "deviation"),
    "one finger": scene(12, "finger"),
    "pointing at the camera": scene(10, "pronation", "forward"),
    "before patterned clothes": scene(posture="chest", patterned=True),
    "large and blurred": scene(120, camera={"exposure_s": 1 / 50}),
    "hand-held": scene(camera={"shake": 1.5}),
    "pulsing autofocus": scene(camera={"autofocus_hz": 4}),
    "flickering lamp": scene(camera={"flicker_hz": 7}),
    "boxed face and a bystander": scene(face="boxed", bystander=True),
    "raised and lowered": scene(raise_and_lower=True, seconds=7),
}


@pytest.mark.parametrize("name", SCENES)
def test_known_tremor_is_measured_and_the_still_hand_is_rated_zero(name, tmp_path):
    truth = render(SCENES[name], tmp_path / "clip.mp4")
    hands = assess(tmp_path / "clip.mp4", RecordingOptions(px_per_cm=truth.px_per_cm), threads=1).hands
    assert hands["left"].frequency_hz == pytest.approx(5.3, abs=0.05)
    within = 0.3 if name == "pointing at the camera" else 0.12  # a known limit: see docs/measurement.md
    assert hands["left"].amplitude_cm == pytest.approx(truth.hands["left"].amplitude_cm, rel=within, abs=0.05)
    assert (hands["left"].start_s, hands["left"].end_s) == pytest.approx(truth.held, abs=0.7)
    assert (hands["right"].tremor, hands["right"].rating) == (False, 0)


@pytest.mark.parametrize(("seed", "posture"), [(11, "raised"), (12, "forward"), (13, "lap")])
def test_centimetres_by_the_estimated_scale_are_within_its_stated_uncertainty(seed, posture, tmp_path):
    truth = render(scene(20, posture=posture, seed=seed), tmp_path / "clip.mp4")
    found = assess(tmp_path / "clip.mp4", threads=1)
    assert found.scale_source == "trunk, population average" and found.scale_uncertainty < 0.25
    within = 1.5 * found.scale_uncertainty
    assert found.px_per_cm == pytest.approx(truth.px_per_cm, rel=within)
    assert found.hands["left"].amplitude_cm == pytest.approx(truth.hands["left"].amplitude_cm, rel=within)
    assert found.hands["left"].rating == truth.hands["left"].rating == 2


@pytest.fixture(scope="module")
def one_handed(tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "a $clip, {é}.mp4"
    render(scene(out_of_view=("right",)), path)
    return path


def test_tracks_are_the_same_for_any_number_of_threads(one_handed):
    one, four = (track(one_handed, TrackingOptions(), threads) for threads in (1, 4))
    np.testing.assert_array_equal(one.movement, four.movement)


def test_a_given_window_and_box_are_kept_to(one_handed):
    hand = assess(one_handed, RecordingOptions(start=1, end=3.5)).hands["left"]
    assert (hand.start_s, hand.end_s, hand.frequency_hz) == pytest.approx((1, 3.5, 5.3), abs=0.05)
    assert "ends at 4.0 s" in assess(one_handed, RecordingOptions(start=9)).reason
    assert assess(one_handed, RecordingOptions(box=(0, 0, 200, 200))).reason == "nobody is in the box"
    assert "outside the picture" in assess(one_handed, RecordingOptions(box=(2000, 0, 9, 9))).reason


def command(*arguments):
    program = [sys.executable, "-m", "pdscope.cli", "assess"]
    return subprocess.run([*program, *map(str, arguments)], capture_output=True, text=True)


def test_the_command_prints_only_json_writes_pages_and_goes_on_after_a_failure(one_handed, tmp_path):
    done = command(tmp_path / one_handed.name, one_handed, "--json", "--out", tmp_path / "pages")
    missing, measured = json.loads(done.stdout)
    assert (done.returncode, missing["status"], measured["status"]) == (1, "failed", "ok")
    assert measured["hands"]["right"].items() >= {"reason": "hand not in view", "rating": None}.items()
    assert measured["hands"]["left"] == assess(one_handed).hands["left"].model_dump()
    assert {page.stem for page in (tmp_path / "pages").iterdir()} == {"a $clip, {é}", "a $clip, {é}-2"}
    assert "<strong>Generated data." in (tmp_path / "pages" / "a $clip, {é}-2.html").read_text("utf-8")
    assert all(line.startswith(("error: ", "wrote ")) for line in done.stderr.splitlines())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--start 5 --end 2", "must come after"),
        ("--px-per-cm 0", "--px-per-cm"),
        ("--trunk-cm 0.5", "25 to 80"),
    ],
)
def test_a_bad_option_gives_one_message(options, message):
    done = command("video.mp4", *options.split())
    assert done.returncode and message in done.stderr and len(done.stderr.splitlines()) == 1


@real
@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("book.mkv", "no posture is held in view for 2 s"),
        ("walk.mkv", "no posture is held in view for 2 s"),
        ("sister.mkv", "no posture is held in view for 2 s"),
        ("two_people.mp4", "too short: 1.7 s, where 2 s are needed"),
        ("portrait_vp9.mp4", "too short: 1.7 s, where 2 s are needed"),
    ],
)
def test_healthy_people_in_short_clips_are_found_and_refused_for_the_true_reason(name, reason):
    found = assess(REAL / name)
    assert (found.status, found.reason, found.scale_source) == ("failed", reason, "trunk, population average")


@real
@pytest.mark.parametrize(
    ("name", "side", "rating", "reason"),
    [
        ("book.mkv", "left", 0, "^$"),
        ("walk.mkv", "right", None, "noise floor"),
        ("sister.mkv", "left", None, "noise floor|no one steady rhythm"),  # its floor is near the limit
    ],
)
def test_healthy_hands_that_are_measured_have_no_tremor(name, side, rating, reason):
    """These people move all the time, so the whole clip is rated. Gestures raise the noise floor."""
    hands = assess(REAL / name, RecordingOptions(start=0, end=9), MeasurementSettings(min_held_s=1.5)).hands
    assert not any(hand.tremor for hand in hands.values())
    assert (hands[side].status, hands[side].rating) == ("ok", rating)
    assert re.search(reason, hands[side].reason or "")


@real
def test_a_healthy_hand_that_rests_between_gestures_is_rated_zero():
    hands = assess(REAL / "seated_talking.mp4").hands
    assert (hands["right"].tremor, hands["right"].rating) == (False, 0)
    assert hands["left"].status == "ok" and not hands["left"].tremor


@real
def test_ten_frames_a_second_are_refused():
    assert "Nyquist" in assess(REAL / "walk_in_10fps.mp4").reason


@real
def test_a_hand_that_fills_the_picture_is_not_taken_for_a_body():
    found = assess(REAL / "hand_only.mp4", RecordingOptions(start=5, end=8))
    assert (found.scale_source, found.px_per_cm) == ("hand, population average", pytest.approx(46, rel=0.15))


def test_a_hidden_hand_is_not_rated_zero(tmp_path):
    truth = render(scene(), tmp_path / "open.mp4")
    x, y = map(round, truth.hands["right"].wrist_px)
    with av.open(tmp_path / "open.mp4") as shown, av.open(tmp_path / "hidden.mp4", "w") as hidden:
        stream = hidden.add_stream("libx264", 30, {"preset": "ultrafast"}, width=1280, height=720)
        for frame in shown.decode(video=0):
            picture = frame.to_ndarray(format="rgb24")
            picture[max(y - 150, 0) : y + 10, x - 70 : x + 70] = 200, 150, 70  # a cardboard folder
            hidden.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        hidden.mux(stream.encode())
    hands = assess(tmp_path / "hidden.mp4").hands
    assert (hands["left"].tremor, hands["right"].rating) == (True, None)


@real
def test_finger_tapping_is_found_and_not_taken_for_tremor():
    found = assess(REAL / "hand_only.mp4")
    hand = found.hands["right"]
    assert (hand.status, hand.tremor, found.scale_source) == ("ok", None, "hand, population average")
    assert hand.rating is None and "no one steady rhythm" in hand.reason
    assert hand.end_s - hand.start_s > 9
    assert any("slower than tremor" in warning for warning in found.warnings)
