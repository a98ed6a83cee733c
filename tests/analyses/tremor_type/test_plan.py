"""What is planned for a sheet, and each ablation run as its job would be."""

from pathlib import Path

import pytest

from pdscope.analyses.tremor_type.jobs import FrequencyJob, ModelJob, ReportJob
from pdscope.analyses.tremor_type.plan import TremorTypeStudy
from pdscope.analyses.tremor_type.results import Results
from pdscope.core.errors import InputError
from pdscope.core.problems import Problems
from pdscope.models.bundle import Bundle
from pdscope.pose.sequence import PoseSequence
from pdscope.report.section import Section
from pdscope.study.batches import run_batch
from pdscope.study.plan import JOBS, Study
from pdscope.study.settings import Settings

QUICK = {"folds": 2, "network": {"channels": (8, 8)}, "training": {"epochs": 1, "device": "cpu"}}


@pytest.fixture
def plan(entries, tmp_path, monkeypatch):
    """Plans a sheet of six people, whose videos and OpenPose folders are never opened."""
    monkeypatch.chdir(tmp_path)
    rows = ["video,pose,participant,task,diagnosis,left_rating"]
    for number, each in enumerate([each for each in entries if each.diagnosis in ("PT", "ET")][:12]):
        Path(f"{number}.mp4").write_text(str(number))
        Path(str(number)).mkdir()
        Path(f"{number}/0.json").write_text(str(number))
        task = "writing" if number == 3 else each.task
        rows.append(f"{number}.mp4,{number},P{number // 2},{task},{('PT', 'ET')[number // 2 % 2]},1")
    Path("sheet.csv").write_text("\n".join(rows))

    def make(**settings):
        return TremorTypeStudy(Study(Settings(recordings="sheet.csv", tremor_type=QUICK | settings)))

    return make


def job_of(kind, folder):
    return kind.model_validate_json((JOBS / f"{folder.name}.json").read_bytes())


def test_each_ablation_runs_and_differs_from_the_whole_in_its_own_way(plan, entries):
    report = job_of(ReportJob, plan(models=["spa_pta"]).report)
    jobs = [job_of(ModelJob, row.results.parent) for row in report.rows]
    for number, path in enumerate(sorted({entry.poses for job in jobs for entry in job.entries})):
        path.parent.mkdir(parents=True, exist_ok=True)
        PoseSequence.load(entries[number].poses).save(path)
    found = {}
    for row, job in zip(report.rows, jobs, strict=True):
        job.run(row.results, 1)
        assert (
            len(
                Results.model_validate_json(row.results.read_bytes()).outcomes["binary"].validation.recordings
            )
            == 11
        )
        weights = Bundle.load(row.results.parent / "binary/final.safetensors").members[0]
        attends = bool(weights["blocks.0.strength"].any())
        found[row.name] = "fusion.fuse" in weights, attends, row.recipe.source.title
    assert found == {
        "spa_pta": (True, True, "MediaPipe, magnified"),
        "spa_pta_no_pcsf": (False, True, "MediaPipe, magnified"),
        "spa_pta_no_attention": (False, False, "MediaPipe, magnified"),
        "spa_pta_no_magnification": (True, True, "MediaPipe"),
        "spa_pta_no_attention_no_magnification": (False, False, "MediaPipe"),
        "spa_pta_openpose_files": (True, True, "OpenPose files"),
    }
    assert len({job.entries[0].poses for job in jobs}) == 3
    assert report.left_out == {"3.mp4": "too few participants did the task writing"}


def test_a_setting_changes_the_keys_of_what_depends_on_it_alone(plan):
    def keys(**settings):
        rows = job_of(ReportJob, plan(ablations=[], **settings).report).rows
        return {"poses": job_of(ModelJob, rows[0].results.parent).entries} | {
            row.name: row.results for row in rows
        }

    before = keys()

    def changed(**settings):
        return {name for name, value in keys(**settings).items() if value != before[name]}

    assert changed(training={"learning_rate": 0.1}) == {"spa_pta"}
    assert changed(magnification={"gain": 2}) == set(before)
    assert changed(keep_magnified=True) == set()
    Path("0.mp4").rename("moved.mp4")
    Path("sheet.csv").write_text(Path("sheet.csv").read_text().replace("\n0.mp4", "\nmoved.mp4"))
    assert changed() == set()


def test_a_large_cohort_gets_five_folds_and_word_of_a_long_wait(plan):
    assert job_of(ReportJob, plan(folds="auto").report).folds == "leave-one-out"
    assert plan(models=["spa_pta", "svm"]).notes() == []
    rows = [f"{number}.avi,P{number},{1 + number % 2}" for number in range(61)]
    for row in rows:
        Path(row.split(",")[0]).write_text(row)
    Path("sheet.csv").write_text("\n".join(["video,participant,left_rating", *rows]))
    large = plan(folds="auto", training={})
    assert job_of(ReportJob, large.report).folds == 5
    assert "about 4 hour(s)" in large.notes()[0]


def test_an_estimator_that_is_not_at_hand_is_named_before_any_job(plan):
    with pytest.raises(Problems, match=r"alphapose needs tremor_type\.alphapose\.folder"):
        plan(pose="alphapose").sources.check()
    with pytest.raises(Problems, match=r"alphapose\.checkpoint: there is no file"):
        plan(alphapose={"folder": "."}).sources.check()


@pytest.mark.parametrize("edited", ["a.json", "b/0.json", "b/1.json", "sensor.csv"])
def test_a_file_edited_after_planning_is_not_stored_under_its_old_key(plan, edited):
    Path("b").mkdir()
    for name in "a.json", "b/0.json", "sensor.csv":
        Path(name).write_text("[]")
    Path("sheet.csv").write_text("pose,participant,capture_fps,accelerometer\na.json; b,P1,30,sensor.csv")
    planned = plan()
    report = job_of(ReportJob, planned.report)
    poses = report.comparisons[0].poses
    (batch,) = planned.study.steps.awaited(poses.values(), 1)
    Path(edited).write_text("{}")
    if edited == "sensor.csv":
        run_batch(batch.with_suffix(".json"), 1)
        with pytest.raises(InputError, match=r"sensor\.csv changed"):
            job_of(FrequencyJob, report.frequencies.with_suffix("")).run(report.frequencies, 1)
        assert not report.frequencies.exists()
    else:
        with pytest.raises(SystemExit):
            run_batch(batch.with_suffix(".json"), 1)
        stored = [title for title, path in poses.items() if path.exists()]
        assert stored == ["OpenPose files" if edited == "a.json" else "AlphaPose files"]


def test_levels_name_their_scale_and_generated_figures_say_so(plan, entries):
    rows = [f"{n}.mp4,P{n},{('PT', 'ET')[n % 2]},{1 + n // 2}" for n in range(4)]
    Path("sheet.csv").write_text("\n".join(["video,participant,diagnosis,left_rating", *rows]))
    report = job_of(ReportJob, plan(models=["svm"]).report).model_copy(update={"generated": True})
    for row in report.rows:
        job = job_of(ModelJob, row.results.parent)
        for entry, known in zip(job.entries, entries, strict=False):
            entry.poses = known.poses
        job.run(row.results, 1)
    report.run(Path("out/tremor_type.json"), 1)
    assert Bundle.load(Path("out/published/merged-svm.safetensors")).card.predicts.endswith("mds-updrs scale")
    assert "These people are drawn" in Section.load("out/tremor_level.json").body
    (plotted,) = Section.load("out/tremor_type.json").plots["tremor_type_accuracy"]
    assert plotted["model"] == "SVM (generated data)"
