import numpy as np
import pytest

from pdscope.pose.estimate import estimate_poses
from pdscope.pose.skeleton import Joint
from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Camera, Rhythm, Scene, Tremor
from pdscope.video.magnification import Magnification
from pdscope.video.options import TrackingOptions


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    video = tmp_path_factory.mktemp("poses") / "a.mp4"
    scene = Scene(3, "raised", Tremor(Rhythm(3, 5)), seconds=3, camera=Camera(size=(1280, 720)))
    return video, render(scene, video).hands["left"]


def swing_px(poses):
    wave = np.exp(2j * np.pi * 5 * poses.time_s)
    height = poses.points[:, Joint.LEFT_KNUCKLES, 1]
    return 4 * abs(wave @ (height - height.mean())) / len(poses)


def test_magnified_poses_are_in_the_same_pixels_swing_further_and_need_no_particular_threads(filmed):
    video, truth = filmed
    plain, magnified, shared = (
        estimate_poses(video, TrackingOptions(), threads, magnification)
        for threads, magnification in [(1, None), (1, Magnification()), (3, Magnification())]
    )
    for poses in plain, magnified:
        assert np.median(poses.points[:, Joint.LEFT_WRIST], axis=0) == pytest.approx(truth.wrist_px, abs=15)
    assert swing_px(magnified) > 1.5 * swing_px(plain)
    np.testing.assert_array_equal(shared.points, magnified.points)
