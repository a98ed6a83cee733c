import json

import numpy as np
import pytest

from pdscope.core.errors import InputError, Unmeasurable
from pdscope.pose.alphapose import run_alphapose
from pdscope.pose.files import read_poses
from pdscope.pose.sequence import PoseSequence
from pdscope.pose.skeleton import Joint
from pdscope.study.files import PROJECT
from pdscope.video.options import TrackingOptions

REAL = PROJECT.parent / "shared/data/pose"
WHOLE = TrackingOptions()
real = pytest.mark.skipif(not REAL.exists(), reason="../shared/data/pose is absent")

# Someone who faces the camera, so that their left is on the picture's right.
BODY = {"nose": (0, -20), "neck": (0, 0), "mid hip": (0, 50)} | {
    f"{side} {joint}": (sign * x, y)
    for side, sign in (("left", 1), ("right", -1))
    for joint, x, y in [("shoulder", 18, 0), ("elbow", 25, 28), ("wrist", 30, 52), ("hip", 10, 50)]
}
PAIRS = [f"{side} {joint}" for joint in ("shoulder", "elbow", "wrist", "hip") for side in ("left", "right")]
COCO = {0: "nose"} | dict(enumerate(PAIRS, 5))
OPENPOSE_ARMS = {0: "nose", 1: "neck"} | dict(enumerate([*PAIRS[1:6:2], *PAIRS[0:6:2]], 2))
LAYOUTS = {
    "COCO-18": (18, OPENPOSE_ARMS | {8: "right hip", 11: "left hip"}),
    "BODY_25": (25, OPENPOSE_ARMS | {8: "mid hip", 9: "right hip", 12: "left hip"}),
    "BODY_25B": (25, COCO | {17: "neck"}),
}


def person(x, size=1, count=17, names=COCO):
    points = np.zeros((count, 3))
    for place, name in names.items():
        points[place] = *(np.multiply(BODY[name], size) + np.array([x, 200])), 0.9
    return points.ravel().tolist()


def alphapose(tmp_path, frames):
    entries = [
        {"image_id": f"{n}.jpg", "keypoints": each, "idx": [[0]]} for n in frames for each in frames[n]
    ]
    (tmp_path / "a.json").write_text(json.dumps(sorted(entries, key=lambda entry: entry["image_id"])))
    return tmp_path / "a.json"


@real
def test_the_real_alphapose_file():
    poses = read_poses(REAL / "alphapose-results.json", 30, WHOLE)
    assert (poses.estimator, len(poses), poses.fps) == ("alphapose", 809, pytest.approx(30))
    assert poses.confidence.min() >= 0 and poses.confidence.max() <= 1
    entries = json.loads((REAL / "alphapose-results.json").read_bytes())
    for frame in 0, 9, 100, 808:
        (entry,) = (each for each in entries if each["image_id"] == f"{frame}.jpg")
        given = np.reshape(entry["keypoints"], (26, 3))[:, :2]
        assert poses.points[frame, [Joint.LEFT_WRIST, Joint.RIGHT_HIP]] == pytest.approx(given[[9, 12]])


@real
def test_the_real_openpose_folder_is_known_as_body_25b_and_one_person_is_followed():
    poses = read_poses(REAL / "openpose_body25b", 60, WHOLE)
    stated = read_poses(REAL / "openpose_body25b", 60, WHOLE, "body_25b")
    assert (poses.estimator, len(poses)) == ("openpose", 100)
    np.testing.assert_array_equal(poses.points, stated.points)
    necks, trunks = np.array([poses[n].neck for n in range(100)]), [poses[n].trunk_px for n in range(100)]
    assert np.isfinite(necks).all()
    assert np.abs(np.diff(necks, axis=0)).max() < 0.3 * np.nanmedian(trunks)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_openpose_layout_gives_the_same_skeleton(tmp_path, layout):
    for frame in range(3):
        people = [{"pose_keypoints_2d": person(300, 1, *LAYOUTS[layout])}] * (frame != 1)
        (tmp_path / f"cam2_{frame:012}_keypoints.json").write_text(json.dumps({"people": people}))
    poses = read_poses(tmp_path, 30, WHOLE)
    for name in PAIRS:
        assert (poses.points[2, Joint[name.upper().replace(" ", "_")]] - (300, 200) == BODY[name]).all()
    assert np.isnan(poses.points[1]).all() and not poses.confidence[1].any()


def test_frames_are_in_the_order_of_their_numbers_and_on_the_videos_clock(tmp_path):
    path = alphapose(tmp_path, {n: [person(100 + n)] for n in range(12)})
    poses = read_poses(path, np.arange(15) / 25, TrackingOptions(start=0.3))
    assert poses.time_s == pytest.approx(np.arange(8, 15) / 25)
    np.testing.assert_array_equal(poses.points[:, Joint.NOSE, 0], [108, 109, 110, 111, *[np.nan] * 3])
    with pytest.raises(Unmeasurable, match="12 frames and the video 10"):
        read_poses(path, np.arange(10) / 25, WHOLE)


def test_the_subject_is_the_largest_or_the_boxed_and_is_never_replaced(tmp_path):
    frames = {n: [person(100, 1.5), person(400)][:: 1 if n % 2 else -1] for n in range(10)}
    path = alphapose(tmp_path, frames | {4: [person(400)]})
    np.testing.assert_array_equal(read_poses(path, 30, WHOLE).points[3:6, Joint.NOSE, 0], [100, np.nan, 100])
    boxed = read_poses(path, 30, TrackingOptions(box=(300, 0, 200, 400)))
    assert (boxed.points[:, Joint.NOSE, 0] == 400).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"image_id": "0.jpg", "keypoints": [1, 2', "damaged"),
        ('{"a": 1}', "damaged"),
        ("[]", "holds no person"),
        ('{"people": []}', "give the folder"),
        ('[{"image_id": "0.jpg", "keypoints": [1, 2, 1]}]', "a body of 1 points"),
        ('[{"image_id": "me.jpg", "keypoints": []}]', "no frame number"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(Unmeasurable, match=message):
        read_poses(tmp_path / "a.json", 30, WHOLE)


def test_a_mirrored_recording_is_loaded_with_the_persons_own_sides(tmp_path):
    poses = read_poses(alphapose(tmp_path, {n: [person(100)] for n in range(2)}), 30, WHOLE)
    poses.points[:, Joint.LEFT_WRIST, 1] = 0
    poses.save(tmp_path / "poses.npz")
    own = PoseSequence.load(tmp_path / "poses.npz", mirrored=True)[0]
    assert own.points[Joint.RIGHT_WRIST].tolist() == [-130, 0]
    assert own.facing_camera() is own


@pytest.mark.parametrize("status", [0, 1])
def test_an_alphapose_that_writes_nothing_has_failed_and_is_not_a_bad_recording(tmp_path, status):
    with pytest.raises(InputError, match="AlphaPose failed") as raised:
        run_alphapose(tmp_path, ["/bin/sh", "-c", f"exit {status}"], tmp_path / "a.mp4", tmp_path / "a.json")
    assert not isinstance(raised.value, Unmeasurable) and not (tmp_path / "a.json").exists()
