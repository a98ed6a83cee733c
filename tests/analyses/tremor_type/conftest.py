"""Generated people as poses: their exact joints with an estimator's jitter, and nothing drawn."""

import json

import numpy as np
import pytest

from benchmarks.tremor_type.cohorts import as_recordings
from pdscope.pose.sequence import PoseSequence
from pdscope.synthetic import cohort
from pdscope.synthetic.arms import ELBOW, SHOULDER, WRIST
from pdscope.synthetic.stage import stage

MIDDLE_KNUCKLE = 9


def posed(scene, jitter_px=0.3):
    person, view, arms = stage(scene)
    time_s = scene.camera.frame_times(scene.seconds)
    left, right = (arm.at(time_s)[0] for arm in arms)
    sides = [arm[:, joint] for joint in (SHOULDER, ELBOW, WRIST, MIDDLE_KNUCKLE) for arm in (left, right)]
    nose, *hips = (0, -20, 0), (10, person.trunk, 0), (-10, person.trunk, 0)
    points = view.project(np.stack(np.broadcast_arrays(nose, *sides, *hips), axis=1))
    points += scene.rng("jitter").normal(0, jitter_px, points.shape)
    hands = np.full((len(time_s), 2, 4, 3), np.nan)
    return PoseSequence("mediapipe", scene.camera.fps, time_s, points, np.ones(points.shape[:2]), hands)


def write_alphapose(poses, path):
    """In COCO's 17 points."""
    points = np.zeros((len(poses), 17, 3))
    points[:, [0, 5, 6, 7, 8, 9, 10, 11, 12]] = np.dstack([poses.points, poses.confidence])[
        :, [0, 1, 2, 3, 4, 5, 6, 9, 10]
    ]
    frames = [{"image_id": f"{n}.jpg", "keypoints": each.ravel().tolist()} for n, each in enumerate(points)]
    path.write_text(json.dumps(frames))


def write_openpose(poses, folder):
    """In COCO's 18 points."""
    points = np.zeros((len(poses), 18, 3))
    points[:, [0, 5, 2, 6, 3, 7, 4, 11, 8]] = np.dstack([poses.points, poses.confidence])[
        :, [0, 1, 2, 3, 4, 5, 6, 9, 10]
    ]
    folder.mkdir()
    for number, each in enumerate(points):
        frame = {"people": [{"pose_keypoints_2d": each.ravel().tolist()}]}
        (folder / f"video_{number:012}_keypoints.json").write_text(json.dumps(frame))


@pytest.fixture(scope="session")
def poser():
    posed.write_alphapose, posed.write_openpose = write_alphapose, write_openpose
    return posed


@pytest.fixture(scope="session")
def recordings(tmp_path_factory):
    """The first visits of 28 people, of whom four are the held-out cohort. Each path is that of its poses."""
    first = [each for each in cohort.plan(seed=5, participants=28, seconds=4) if each.row["visit"] == 1]
    found = as_recordings(first, tmp_path_factory.mktemp("poses"))
    for generated, recording in zip(first, found, strict=True):
        posed(generated.scene).save(recording.path)
    return found
