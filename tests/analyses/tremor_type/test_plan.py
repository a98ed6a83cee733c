"""What is planned for a sheet, and each ablation run as its job would be."""

import json
import shutil
import time
from pathlib import Path

import pytest

from pdscope.analyses.tremor_type.models import MODELS
from pdscope.analyses.tremor_type.statistics import TypeResults
from pdscope.core.problems import Problems
from pdscope.models.bundle import Bundle
from pdscope.report.section import Section
from pdscope.study.batches import Batches
from pdscope.study.job import Job, Order
from pdscope.study.plan import Plan

QUICK = {"folds": 2, "network": {"channels": (8, 8)}, "training": {"epochs": 1, "device": "cpu"}}


@pytest.fixture
def plan(recordings, tmp_path, monkeypatch):
    """Plans a sheet of six people, whose videos and OpenPose folders are never opened."""
    monkeypatch.chdir(tmp_path)
    rows = ["video,pose,participant,task,diagnosis,left_rating"]
    for number, each in enumerate([each for each in recordings if each.diagnosis in ("PT", "ET")][:12]):
        Path(f"{number}.mp4").write_text(str(number))
        Path(str(number)).mkdir()
        Path(f"{number}/0.json").write_text(str(number))
        task = "writing" if number == 3 else each.options.task
        rows.append(f"{number}.mp4,{number},P{number // 2},{task},{('PT', 'ET')[number // 2 % 2]},1")
    Path("sheet.csv").write_text("\n".join(rows))

    def planned(**settings):
        params = {"recordings": "sheet.csv", "tremor_type": QUICK | settings}
        Path("params.yaml").write_text(json.dumps(params))
        return Plan.checked().analyses["tremor_type"]

    return planned


def runs_of(analysis, target):
    return {run.name: run for run in analysis.statistics.step.runs if run.target == target}


def poses_of(run):
    return [poses.path for poses, *_ in run.clips.step.recordings]


def store_poses(runs, recordings):
    """Generated poses, in place of those that an estimator would find."""
    for path, known in zip(sorted({p for run in runs for p in poses_of(run)}), recordings, strict=False):
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(known.path, path)


def write_videos(header, rows):
    for row in rows:
        Path(row.split(",")[0]).write_text(row)
    Path("sheet.csv").write_text("\n".join([header, *rows]))


def test_each_ablation_runs_and_differs_from_the_whole_in_its_own_way(plan, recordings, make):
    analysis = plan(models=["spa_pta"])
    runs, found = runs_of(analysis, "binary"), {}
    store_poses(runs.values(), recordings)
    make(analysis.statistics)
    results = (analysis.statistics / "results.json").parse(TypeResults)
    assert [each.count for each in results.scores["binary"]] == [11] * 6
    for name, run in runs.items():
        weights = Bundle.load(run.folds["final"].path / "model.safetensors").members[0]
        found[name] = "fusion.fuse" in weights, bool(weights["blocks.0.strength"].any()), run.source
    assert found == {
        "spa_pta": (True, True, "MediaPipe, magnified"),
        "spa_pta_no_pcsf": (False, True, "MediaPipe, magnified"),
        "spa_pta_no_attention": (False, False, "MediaPipe, magnified"),
        "spa_pta_no_magnification": (True, True, "MediaPipe"),
        "spa_pta_no_attention_no_magnification": (False, False, "MediaPipe"),
        "spa_pta_openpose_files": (True, True, "OpenPose files"),
    }
    assert len({poses_of(run)[0] for run in runs.values()}) == 3
    assert results.left_out == {"tremor_type": {"3.mp4": "too few participants did the task writing"}}


def test_a_setting_changes_the_keys_of_what_depends_on_it_alone(plan):
    def keys(**settings):
        runs = runs_of(plan(ablations=[], **settings), "binary")
        return {"poses": poses_of(runs["spa_pta"])} | {name: run.folds["0"].key for name, run in runs.items()}

    before = keys()

    def changed(**settings):
        return {name for name, value in keys(**settings).items() if value != before[name]}

    assert changed(training={"learning_rate": 0.1}) == {"spa_pta"}
    assert changed(magnification={"gain": 2}) == set(before) == {"poses", *MODELS}
    assert changed(keep_magnified=True) == set()
    Path("0.mp4").rename("moved.mp4")
    Path("sheet.csv").write_text(Path("sheet.csv").read_text().replace("\n0.mp4", "\nmoved.mp4"))
    assert changed() == set()


def test_a_large_cohort_gets_five_folds_and_word_of_a_long_wait(plan):
    assert plan(folds="auto").statistics.step.method.folds == "leave-one-out"
    assert plan(models=["spa_pta", "svm"]).notes() == []
    write_videos("video,participant,left_rating", [f"{n}.avi,P{n},{1 + n % 2}" for n in range(61)])
    large = plan(folds="auto", training={})
    assert list(runs_of(large, "merged")["spa_pta"].folds) == [*"01234", "final"]
    assert "about 4 hour(s)" in large.notes()[0]


def test_in_the_papers_study_each_fold_of_a_network_is_a_job_of_its_own(plan):
    rows = [f"{n}.avi,P{n % 55},{('PT', 'ET')[n % 55 % 2]}" for n in range(4 * 55)]
    write_videos("video,participant,diagnosis", rows)
    jobs = {}
    for name, run in runs_of(plan(folds="auto", network={}, training={}, ablations=[]), "binary").items():
        jobs[name] = len(Batches(cores=1).outputs(fold.step for fold in run.folds.values()))
    networks = dict.fromkeys(["spa_pta", "spa_pta_temporal", "st_gcn", "conv1d"], 55 + 1)
    assert jobs == networks | {"decision_tree": 4, "svm": 4}


def test_an_unknown_model_is_an_error(plan):
    with pytest.raises(Problems, match=r"tremor_type\.models: .*'st_gnc' is not one of spa_pta, "):
        plan(models=["svm", "st_gnc"])


def test_an_estimator_that_is_not_at_hand_is_named_before_any_job(plan):
    with pytest.raises(Problems, match=r"alphapose needs tremor_type\.alphapose\.folder"):
        plan(pose="alphapose")
    with pytest.raises(Problems, match=r"alphapose\.checkpoint: there is no file"):
        plan(alphapose={"folder": "."})


@pytest.fixture
def frequencies(plan):
    """Plans the check of a recording's two pose files, which hold nobody, against an empty sensor's file."""
    Path("b").mkdir()
    for name in "a.json", "b/0.json", "sensor.csv":
        Path(name).write_text("[]")
    Path("sheet.csv").write_text("pose,participant,capture_fps,accelerometer\na.json; b,P1,30,sensor.csv")
    return lambda: plan().sections[0].step.check.step


def failures_of(*steps):
    return Job(orders=list(map(Order.of, steps)), code_changed_ns=time.time_ns()).run(type(steps[0]), 1)


@pytest.mark.parametrize("edited", ["a.json", "b/0.json", "b/1.json", "sensor.csv"])
def test_a_file_edited_after_planning_is_not_stored_under_its_old_key(frequencies, edited, capsys):
    check = frequencies()
    poses = check.recordings[0].poses
    Path(edited).write_text("{}")
    assert failures_of(*check.upstream.values()) == (edited != "sensor.csv")
    if edited == "sensor.csv":
        assert failures_of(check) == 1 and "sensor.csv changed" in capsys.readouterr().err
        assert not check.product.path.exists()
    else:
        stored = [title for title, each in poses.items() if each.path.exists()]
        assert stored == ["OpenPose files" if edited == "a.json" else "AlphaPose files"]


def test_a_renamed_sensor_file_is_reported_under_its_new_name(frequencies, make):
    make(frequencies())
    Path("sensor.csv").rename("wrist.csv")
    Path("sheet.csv").write_text(Path("sheet.csv").read_text().replace("sensor.csv", "wrist.csv"))
    make(check := frequencies())
    assert "wrist.csv cannot be read" in check.product.path.read_text()


def test_levels_name_their_scale_and_generated_figures_say_so(plan, recordings, make):
    rows = [f"{n}.mp4,P{n},{('PT', 'ET')[n % 2]},{1 + n // 2}" for n in range(4)]
    Path("sheet.csv").write_text("\n".join(["video,participant,diagnosis,left_rating", *rows]))
    analysis = plan(models=["svm"])
    analysis.study.generated = True
    store_poses(runs_of(analysis, "binary").values(), recordings)
    make(*analysis.sections)
    model = Bundle.load(analysis.published["tremor_type"].path / "merged-svm.safetensors")
    assert model.card.predicts.endswith("mds-updrs scale")
    of_type, of_level = (each.parse(Section) for each in analysis.sections)
    assert "These people are drawn" in of_level.body
    (plotted,) = of_type.plots["tremor_type_accuracy"]
    assert plotted["model"] == "SVM (generated data)"
