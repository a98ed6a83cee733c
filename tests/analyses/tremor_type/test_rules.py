"""The study through real Snakemake: from pose files alone, and from videos with a replay of AlphaPose."""

import csv
import json
import shutil
import sys
from dataclasses import replace

import av
import numpy as np
import pytest

from pdscope.pose.sequence import PoseSequence
from pdscope.synthetic import cohort
from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Camera, Rhythm, Scene, Tremor

ODD_NAME = "<img src=x onerror=alert(1)>"
# AlphaPose's command line. It answers with generated poses, and notes what it was shown.
REPLAY = """
import argparse, os, shutil
parser = argparse.ArgumentParser()
for name in "--cfg", "--checkpoint", "--video", "--outdir":
    parser.add_argument(name, required=True)
parser.add_argument("--sp", action="store_true")
args = parser.parse_args()
assert os.path.isfile(args.cfg) and os.path.isfile(args.checkpoint) and "VIRTUAL_ENV" not in os.environ
with open("shown.txt", "a") as shown:
    print(b"magnified by pdscope" in open(args.video, "rb").read(), file=shown)
shutil.copy("replay.json", os.path.join(args.outdir, "alphapose-results.json"))
"""


def write_sheet(study, rows):
    with (study.path / "data/recordings.csv").open("w") as file:
        writer = csv.DictWriter(file, dict.fromkeys(name for row in rows for name in row))
        writer.writeheader()
        writer.writerows(rows)


def write_accelerometer(path, hz):
    time_s = np.arange(400) / 100
    np.savetxt(
        path, np.c_[time_s, np.sin(2 * np.pi * hz * time_s)], "%.4f", ",", header="time,x", comments=""
    )


@pytest.fixture(scope="module")
def study(new_study, poser):
    study, rows = new_study(), []
    data = study.path / "data"
    for each in cohort.plan(seed=5, participants=13, seconds=3.5):
        if each.row["visit"] == 1 and each.row["dbs"] != "on":
            name = ODD_NAME if not rows else each.name
            poser.write_alphapose(poser(each.scene), data / f"{name}.json")
            columns = "participant", "task", "diagnosis", "left_rating", "right_rating", "holdout"
            rows.append({"pose": f"{name}.json", "capture_fps": 30} | {c: each.row[c] for c in columns})
    (data / "damaged.json").write_text("[{")
    rows.append(rows[0] | {"pose": "damaged.json"})
    # The sensor is on the hand that trembles less, and the picture is mirrored.
    both = poser(Scene(left=Tremor(Rhythm(30, 4)), right=Tremor(Rhythm(10, 6)), seconds=3.5)).unmirrored()
    poser.write_alphapose(both, data / "both.json")
    poser.write_openpose(both, data / "both")
    write_accelerometer(data / "sensor.csv", 6.5)
    sensor = {"accelerometer": "sensor.csv", "accelerometer_side": "right", "mirrored": "yes"}
    rows.append({"pose": "both.json; both", "participant": "P100", "capture_fps": 30} | sensor)
    write_sheet(study, rows)
    study.set(
        tremor_type={
            "folds": 2,
            "models": ["spa_pta", "spa_pta_temporal"],
            "ablations": [],
            "network": {"channels": [8, 8]},
            "training": {"epochs": 1},
            "temporal_training": {"epochs": 5},
        }
    )
    assert study.build()["tremor_type_train"] == 2 * 4 * 3  # models, targets and folds
    return study


def test_pose_files_alone_give_both_sections(study, tab):
    for section, tasks in (
        ("tremor_type", ["binary", "multiclass"]),
        ("tremor_level", ["merged", "restricted"]),
    ):
        for task in tasks:
            scores = study.metrics[section][task]["spa_pta_temporal"]
            assert {"accuracy", "sensitivity", "specificity", "f1"} <= scores.keys()
    assert "participant_verdict" in study.metrics["tremor_type"]["multiclass"]
    assert len(json.loads(study.read("results/plots/tremor_type_accuracy.json"))) == 3
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.goto((study.path / "results/report.html").as_uri())
    assert tab.get_by_text("Where the published network attends").count() == 4
    assert "damaged.json is damaged" in tab.locator("main").text_content()
    assert tab.locator("img").count() == 0
    assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_the_metrics_are_those_of_the_published_answers(study):
    answers = csv.DictReader(study.read("results/tremor_type/predictions.csv").splitlines())
    own = [a for a in answers if (a["task"], a["model"]) == ("multiclass", "spa_pta_temporal")]
    found = study.metrics["tremor_type"]["multiclass"]["spa_pta_temporal"]
    for name, held_out in ("accuracy", False), ("holdout_accuracy", True):
        right = [a["truth"] == a["predicted"] for a in own if (a["fold"] == "final") == held_out]
        assert found[name] == pytest.approx(np.mean(right), abs=1e-4)
    assert {a["participant"] for a in own if a["fold"] == "final"} == {"P006", "P013"}


def test_each_estimator_is_compared_with_the_arm_that_wore_the_sensor(study):
    errors = study.metrics["tremor_type"]["frequency_error_hz"]
    assert errors == pytest.approx({"alphapose_files": 0.5, "openpose_files": 0.5}, abs=0.06)


@pytest.fixture
def copied(study, tmp_path):
    """The built study, for a test to change."""
    return replace(study, path=shutil.copytree(study.path, tmp_path / "study"))


def test_a_corrected_rating_trains_the_models_of_level_alone(copied):
    rows = list(csv.DictReader(copied.read("data/recordings.csv").splitlines()))
    write_sheet(copied, [rows[0] | {"left_rating": 1, "right_rating": 1}, *rows[1:]])
    copied.set(tremor_type={"models": ["spa_pta"]})
    binary = copied.path / "results/tremor_type/binary-spa_pta.safetensors"
    before, steps = binary.read_bytes(), copied.build()
    assert (steps["tremor_type_train"], steps["read_poses"]) == (2 * 3, 0)  # targets and folds
    assert binary.read_bytes() == before
    assert not list((copied.path / "results/tremor_type").glob("*temporal*"))


def test_only_lost_folds_are_trained_again_and_the_number_of_cores_changes_nothing(copied):
    before, store = copied.results(), copied.path / "results/store/tremor_type"
    for folder in [*sorted(store.glob("tremor_type_train/*"))[::5], *store.glob("tremor_type_statistics/*")]:
        shutil.rmtree(folder)
    shutil.rmtree(copied.path / "results/tremor_type")
    steps = copied.build("snakemake", "--cores", "1", "results/tremor_type")
    assert (steps["tremor_type_train"], steps["tremor_type_statistics"]) == (5, 1)
    assert copied.results() == before


@pytest.mark.parametrize("keep", [True, False])
def test_alphapose_runs_on_the_original_and_the_magnified_video(new_study, poser, tmp_path, keep):
    study, settings = new_study(), {"config": "model.yaml", "checkpoint": "model.pth"}
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/demo_inference.py").write_text(REPLAY)
    for name in settings.values():
        (tmp_path / name).touch()
    scene = Scene(3, left=Tremor(Rhythm(12, 5)), seconds=3.5, camera=Camera(size=(480, 270)))
    render(scene, study.path / "data/a.mp4")
    poser.write_alphapose(replayed := poser(scene), tmp_path / "replay.json")
    write_accelerometer(study.path / "data/sensor.csv", 5)
    write_sheet(study, [{"video": "a.mp4", "participant": "P1", "accelerometer": "sensor.csv"}])
    settings |= {"folder": str(tmp_path), "python": sys.executable}
    study.set(tremor_type={"alphapose": settings, "keep_magnified": keep})
    command = "snakemake", "--cores", "2", "tremor_type"
    steps = study.build(*command)
    assert (steps["magnify"], steps["magnify_temporarily"]) == (keep, not keep)
    assert (steps["alphapose"], steps["poses"], steps["magnified_poses"]) == (2, 1, 1)
    assert sorted((tmp_path / "shown.txt").read_text().split()) == ["False", "True"]

    store = study.path / "results/store"
    read = [PoseSequence.load(path) for path in store.glob("tremor_type/read_poses/*.npz")]
    assert [len(each) for each in read] == [105, 105]
    assert read[0].points[0, 1] == pytest.approx(replayed.points[0, 1])
    (check,) = store.glob("tremor_type/tremor_type_frequencies/*.json")
    pairs = json.loads(check.read_bytes())["pairs"]
    for source in "MediaPipe, magnified", "AlphaPose, magnified":
        assert pairs[source] == [pytest.approx([5, 5], abs=0.15)]
    assert len(list(store.rglob("*.mp4"))) == keep
    if keep:
        (kept,) = csv.DictReader(study.read("results/tremor_type/magnified.csv").splitlines())
        with av.open(study.path / kept["magnified"]) as video:
            assert video.streams.video[0].frames == 105
    else:
        assert not study.build(*command)  # the deleted video is not made again
        study.set(tremor_type={"keep_magnified": True})
        steps = study.build(*command)
        assert (steps["magnify"], steps["alphapose"]) == (1, 0)
