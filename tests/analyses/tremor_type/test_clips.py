"""From poses to clips, to their rhythm, and to the check of frequency."""

from dataclasses import replace

import numpy as np
import pytest

from pdscope.analyses.tremor_type.clips import cut_pose_clips
from pdscope.analyses.tremor_type.features import DESCRIPTORS, describe
from pdscope.analyses.tremor_type.frequency import accelerometer_frequency, wrist_frequency
from pdscope.analyses.tremor_type.recipe import NODES, ClipSettings
from pdscope.core.errors import Unmeasurable
from pdscope.pose.skeleton import HIPS, SHOULDERS, Joint
from pdscope.synthetic.scene import Camera, Rhythm, Scene, Tremor

PAPER = ClipSettings()


@pytest.fixture
def poses(poser):
    return poser(Scene(left=Tremor(Rhythm(20, 5)), right=Tremor(Rhythm(8, 7)), seconds=11))


def test_joints_are_about_the_mean_of_the_neck_and_the_hips(poses):
    clips = cut_pose_clips(poses, PAPER)
    assert clips.shape[:2] == (3, 100)
    first = poses[15]
    origin = (first.neck + first.points[HIPS].sum(axis=0)) / 3
    expected = (first.points[Joint.LEFT_WRIST] - origin) / first.trunk_px
    assert clips[0, 0, NODES.index("left wrist")] == pytest.approx([*expected, 1], abs=0.003)


def test_neither_the_cameras_distance_nor_its_shaking_changes_a_clip(poses):
    shaken = 2.5 * poses.points + np.random.default_rng(0).normal(0, 30, (len(poses), 1, 2))
    clips = cut_pose_clips(replace(poses, points=shaken), PAPER)
    assert clips == pytest.approx(cut_pose_clips(poses, PAPER), abs=1e-5)


def test_a_clip_spans_a_lost_frame_but_no_time_in_which_a_wrist_is_hidden(poses):
    poses.confidence[50, Joint.LEFT_WRIST] = 0
    assert len(cut_pose_clips(poses, PAPER)) == 3
    poses.confidence[150:160, Joint.LEFT_WRIST] = 0
    assert len(cut_pose_clips(poses, PAPER)) == 2
    poses.confidence[np.arange(len(poses)) % 90 > 74, SHOULDERS[0]] = 0
    with pytest.raises(Unmeasurable, match=r"in view for 2\.5 s on end at most"):
        cut_pose_clips(poses, PAPER)


def test_hips_behind_a_table_are_no_obstacle(poses):
    seen = cut_pose_clips(poses, PAPER)
    poses.points[:, HIPS] = np.nan
    assert cut_pose_clips(poses, PAPER) == pytest.approx(seen, abs=0.25)


def test_hips_that_the_estimator_only_guesses_shake_no_joint(poses):
    poses.points[:, HIPS] += np.random.default_rng(0).normal(0, 15, (len(poses), 2, 2))
    poses.confidence[:, HIPS] = 0.05
    assert cut_pose_clips(poses, PAPER)[:, :, NODES.index("neck")].std(axis=1).max() < 1e-4


def worse_wrist(poser, fps=30, **hands):
    clips = cut_pose_clips(poser(Scene(**hands, seconds=4, camera=Camera(fps=fps))), PAPER)
    return dict(zip(DESCRIPTORS, describe(clips, 30)[0, 0], strict=True))


@pytest.mark.parametrize("fps", [24, 30, 60])
def test_frequency_is_in_real_time_at_any_rate(poser, fps):
    assert worse_wrist(poser, fps, left=Tremor(Rhythm(20, 4.5)))["frequency"] + 6 == pytest.approx(
        4.5, abs=0.1
    )
    with pytest.raises(Unmeasurable, match="Nyquist"):
        worse_wrist(poser, 12)


def test_the_temporal_model_sees_size_regularity_and_symmetry_whichever_hand_trembles(poser):
    steady = Tremor(Rhythm(20, 5))
    left, right = worse_wrist(poser, left=steady), worse_wrist(poser, right=steady)
    assert left["size"] == pytest.approx(right["size"], abs=0.1) and right["asymmetry"] > 2
    assert worse_wrist(poser, left=Tremor(Rhythm(60, 5)))["size"] - left["size"] == pytest.approx(
        np.log(3), abs=0.1
    )
    uneven = worse_wrist(poser, left=Tremor(Rhythm(20, 5, waxing=0.5, jitter_hz=0.7)))
    assert uneven["jitter"] > left["jitter"] + 1 and uneven["waxing"] > left["waxing"] + 1
    together = worse_wrist(poser, left=steady, right=steady)
    apart = worse_wrist(poser, left=steady, right=Tremor(Rhythm(20, 5.8)))
    assert abs(together["asymmetry"]) < 0.2 and together["coupling"] > apart["coupling"] + 0.6


def test_a_wrists_frequency(poses):
    found = [wrist_frequency(poses, side, PAPER) for side in ("left", "right", None)]
    assert found == pytest.approx([5, 7, 5], abs=0.05)


def test_an_accelerometers_fundamental_is_found_beneath_a_larger_harmonic(tmp_path):
    time_s, rng = np.arange(8000) / 1000, np.random.default_rng(0)
    values = rng.normal(400, 5, (8000, 9))
    np.savetxt(tmp_path / "still.tsv", values, "%d", "\t")
    values[:, 1] += 30 * np.sin(2 * np.pi * 4.6 * time_s) + 45 * np.sin(2 * np.pi * 9.2 * time_s)
    values[:, 3] = 999 * np.sin(2 * np.pi * 7 * time_s)  # not an axis
    np.savetxt(tmp_path / "tim.tsv", values, "%d", "\t")
    np.savetxt(
        tmp_path / "own.csv",
        np.c_[1000 * time_s, values[:, 1]][::10],
        "%.1f",
        ";",
        header="Time (ms);y",
        comments="",
    )
    for name in "tim.tsv", "own.csv":
        assert accelerometer_frequency(tmp_path / name) == pytest.approx(4.6, abs=0.05)
    with pytest.raises(Unmeasurable, match="no clear rhythm"):
        accelerometer_frequency(tmp_path / "still.tsv")
    values[4000, 1] = np.nan
    np.savetxt(tmp_path / "gap.tsv", values, "%.0f", "\t")
    with pytest.raises(Unmeasurable, match="values are missing"):
        accelerometer_frequency(tmp_path / "gap.tsv")
    (tmp_path / "own.csv").write_text("x,y\n1,2\n3,4\n")
    with pytest.raises(Unmeasurable, match="needs a column named time"):
        accelerometer_frequency(tmp_path / "own.csv")
