import av
import cv2
import mediapipe as mp
import numpy as np
import pytest

from pdscope.synthetic import limbs
from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Camera, Rhythm, Scene, Tremor
from pdscope.synthetic.stage import stage

LIGHT = np.array([0, -0.6, -0.8])


def frames(path, layout="gray"):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format=layout) for frame in container.decode(video=0)]


def test_the_file_is_the_same_for_any_number_of_threads(tmp_path):
    camera = Camera((320, 240), fps=25, shake=1, autofocus_hz=4, flicker_hz=5)
    scene = Scene(4, left=Tremor(Rhythm(30, 5), "mixed"), seconds=0.4, camera=camera, bystander=True)
    before = cv2.getNumThreads()
    for threads in (1, 4):
        cv2.setNumThreads(threads)
        render(scene, tmp_path / f"{threads}.mp4")
    cv2.setNumThreads(before)
    assert (tmp_path / "1.mp4").read_bytes() == (tmp_path / "4.mp4").read_bytes()
    with av.open(str(tmp_path / "1.mp4")) as container:
        stream = container.streams.video[0]
        assert (stream.codec_context.name, stream.average_rate, stream.frames) == ("h264", 25, 10)


def drawn(shifts_px):
    """The centre and the variance, along x, of an arm exposed at several places."""
    person, view, arms = stage(Scene(1))
    capsules = np.repeat(limbs.arm_capsules(person, view, *arms[0].at(np.zeros(1))), len(shifts_px), axis=0)
    capsules[..., [0, 4]] += np.array(shifts_px, np.float32)[:, None, None]
    sprite = limbs.expose(capsules, LIGHT)
    moments = cv2.moments(sprite.layers[3])
    return sprite.x + moments["m10"] / moments["m00"], moments["mu20"] / moments["m00"]


@pytest.mark.parametrize("px", [0.1, 0.37, 1.5, 2.8])
def test_limbs_move_by_fractions_of_a_pixel(px):
    assert drawn([px])[0] - drawn([0])[0] == pytest.approx(px, abs=0.01)


def test_an_exposure_blurs_without_shifting():
    np.testing.assert_allclose(np.subtract(drawn([-6, 0, 6]), drawn([0])), (0, 24), atol=0.1)


@pytest.mark.parametrize("mm", [2, 10])
def test_the_decoded_hand_moves_as_the_truth_says(tmp_path, mm):
    scene = Scene(1, "chest", Tremor(Rhythm(mm, 5.5)), seconds=2, drift_cm=0, patterned=False)
    hand = render(scene, tmp_path / "clip.mp4").hands["left"]
    _, view, arms = stage(scene)
    fingers = view.project(arms[0].at(np.zeros(1))[0][0, [6, 10, 14]]).astype(np.float32)
    pictures = frames(tmp_path / "clip.mp4")
    y = [
        cv2.calcOpticalFlowPyrLK(pictures[0], each, fingers, None, winSize=(41, 41))[0][1, 1]
        for each in pictures
    ]
    phase = 2 * np.pi * 5.5 * np.arange(len(y)) / 30
    assert 4 * abs(np.mean((y - np.mean(y)) * np.exp(1j * phase))) == pytest.approx(
        hand.amplitude_px, rel=0.1
    )


@pytest.mark.parametrize(
    ("seed", "posture"), list(enumerate(["raised", "forward", "chest", "lap", "armrests"]))
)
def test_mediapipe_finds_the_wrists_on_the_right_sides(tmp_path, seed, posture):
    size = (540, 960) if seed % 2 else (960, 540)
    truth = render(Scene(seed, posture, seconds=0.1, camera=Camera(size)), tmp_path / "clip.mp4")
    with mp.solutions.pose.Pose(static_image_mode=True) as pose:
        found = pose.process(frames(tmp_path / "clip.mp4", "rgb24")[0]).pose_landmarks.landmark
    for side, wrist in (("left", found[15]), ("right", found[16])):
        error_px = np.linalg.norm(np.multiply((wrist.x, wrist.y), size) - truth.hands[side].wrist_px)
        assert error_px / truth.px_per_cm < 5
