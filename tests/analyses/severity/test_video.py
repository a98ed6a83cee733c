"""From a rendered video: the crop rule, the keys, and one answer from the workflow and the command."""

import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from pdscope.analyses.predict import Case, apply_model
from pdscope.analyses.severity.clips import StoredClip, hand_clips, square_of
from pdscope.analyses.severity.cropping import CropJob
from pdscope.analyses.severity.hands import Filmed
from pdscope.analyses.severity.plan import SeverityPlan
from pdscope.analyses.severity.settings import LEARNERS, CropSettings
from pdscope.cli import app
from pdscope.cli.assess import _task
from pdscope.core.digests import digest
from pdscope.core.errors import InputError
from pdscope.models.bundle import Bundle, Card
from pdscope.sheet.recording import Recording
from pdscope.study.plan import Study
from pdscope.study.pose_jobs import MediaPipeJob
from pdscope.study.settings import Settings
from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Camera, Rhythm, Scene, Tremor
from pdscope.tracking.track import track
from pdscope.tremor.measure import measure
from pdscope.tremor.options import MeasurementSettings, RecordingOptions

OPTIONS, MEASUREMENT = RecordingOptions(), MeasurementSettings()


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    video = tmp_path_factory.mktemp("video") / "left.mp4"
    camera = Camera(size=(960, 540), shake=1)
    truth = render(
        Scene(seed=3, posture="raised", left=Tremor(Rhythm(mm=15, hz=5)), seconds=3, camera=camera), video
    )
    return video, truth, track(video, OPTIONS, 1)


def unrest(clip):
    return np.abs(np.diff(clip.astype(float), axis=0)).mean()


def test_the_square_is_on_the_wrist_and_sized_by_the_spine(filmed):
    _, truth, tracks = filmed
    for side, hand in measure(tracks, "", OPTIONS, MEASUREMENT).hands.items():
        square = square_of(tracks, side, hand, CropSettings())
        assert np.linalg.norm(square.centre.mean(0) - truth.hands[side].wrist_px) < 5 * truth.px_per_cm
        spines = np.linalg.norm(tracks.body[:, 1:3, :2].mean(1) - tracks.body[:, 9:11, :2].mean(1), axis=1)
        assert square.side == pytest.approx(0.593 * spines.mean(), rel=0.03)


def test_clips_show_the_tremor_and_not_the_camera_and_keep_to_the_patients_sides(filmed):
    video, _, tracks = filmed
    clips = hand_clips(video, tracks, OPTIONS, MEASUREMENT, CropSettings())
    shaken = hand_clips(video, tracks, OPTIONS, MEASUREMENT, CropSettings(follow_camera=False))
    assert unrest(clips["right"]) < 0.6 * min(unrest(shaken["right"]), unrest(clips["left"]))
    mirrored = hand_clips(video, tracks, RecordingOptions(mirrored=True), MEASUREMENT, CropSettings())
    np.testing.assert_array_equal(mirrored["right"], clips["left"][:, :, ::-1])
    headless = replace(tracks, body=np.full_like(tracks.body, np.nan))
    assert (
        "trunk is not in view"
        in hand_clips(video, headless, RecordingOptions(px_per_cm=5), MEASUREMENT, CropSettings())["left"]
    )


def test_the_command_gives_the_workflows_prediction(filmed, toy_study):
    (video, _, tracks), study = filmed, toy_study()
    for number in range(6):
        study.add(f"P{number}", (number % 3, 3))
    recording = Recording(row=9, video=video.name, path=video, participant="new", left_rating=2, holdout=True)
    stored = {name: study.folder / f"{name}.npz" for name in ("tracks", "findings", "clips", "poses")}
    tracks.save(stored["tracks"])
    stored["findings"].write_text(measure(tracks, "", OPTIONS, MEASUREMENT).model_dump_json())
    job = {"digest": digest(video), "options": OPTIONS}
    CropJob(path=video, measurement=MEASUREMENT, settings=CropSettings(), **job).run(
        stored["tracks"], stored["clips"], 1
    )
    MediaPipeJob(video=video, **job).run(stored["poses"], 1)
    assert StoredClip.open(stored["clips"], "left")[10:20].shape == (10, 32, 32, 3)
    study.hands.filmed.append(Filmed(recording=recording, page="", **stored))
    assert study.run()["generated"], "a rendered video is known under any sheet"
    rows = list(
        csv.DictReader((study.folder / "results/predictions.csv").read_text("utf-8-sig").splitlines())
    )

    for model in LEARNERS:
        bundle, pages = study.folder / "results" / f"{model}.safetensors", study.folder / "pages"
        done = CliRunner().invoke(
            app, ["assess", str(video), "absent.mp4", "--json", "--model", str(bundle), "--out", str(pages)]
        )
        found, absent = (each["model"] for each in json.loads(done.stdout))
        for side, prediction in found["predictions"].items():
            (row,) = [r for r in rows if (r["participant"], r["hand"], r["model"]) == ("new", side, model)]
            assert prediction["label"] == row["predicted"]
            assert prediction["probabilities"] == {name: float(row[f"p_{name}"]) for name in found["classes"]}
        assert absent["predictions"]["video"]["status"] == "failed"
        assert found["generated"] and "generated data" in done.stderr
        assert "trained on generated data" in (pages / "left.html").read_text("utf-8")


STEPS = {"measurement": {}, "crop": {}, "forest": {}, "inputs": "movement"}


@pytest.mark.parametrize(
    ("kind", "steps", "weights"),
    [
        ("ordinal", {"task": 3}, {}),
        ("ordinal", STEPS, {"slopes": np.ones(3), "cuts": np.ones(1)}),
        ("ordinal", STEPS, {"slopes": np.ones(4), "cuts": np.ones(2)}),
        ("ordinal", STEPS, {"slopes": np.full(4, np.nan), "cuts": np.ones(1)}),
        ("conv_lstm", STEPS, {"slopes": np.ones(4)}),
        ("random_forest", STEPS | {"forest": {"trees": -1}}, {}),
    ],
)
def test_a_model_that_does_not_fit_its_card_is_refused_and_rates_nothing(filmed, kind, steps, weights):
    about = {"study": "severity", "predicts": "", "classes": ["0", "1+"], "trained_on": "", "generated": True}
    case = Case(filmed[0], OPTIONS, 1)
    case._tracked = filmed[2]
    with pytest.raises(InputError, match="the model is damaged"):
        apply_model(Bundle(Card(kind=kind, preprocessing=steps, **about), [weights]), case)


def test_the_command_reads_a_task_as_the_sheet_does():
    assert _task("Resting") == "rest"
    with pytest.raises(InputError, match=r"--task .* misspelling of postural"):
        _task("postrual")


def test_only_what_a_change_touches_gets_a_new_key(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(5):
        (tmp_path / f"{number}.mp4").write_text(str(number))

    def paths(rating=1, folder=".", measurement=(), **severity):
        rows = [f"{folder}/{number}.mp4,P{number},0,{rating}" for number in range(5)]
        (tmp_path / "sheet.csv").write_text("\n".join(["video,participant,left_rating,right_rating", *rows]))
        study = Study(Settings(recordings="sheet.csv", severity=severity, measurement=dict(measurement)))
        plan = SeverityPlan(lambda: study)
        return {
            "clips": plan.inputs("conv_lstm"),
            "folds": plan.folds,
            "section": plan.section,
        } | plan.answers

    def changed(**change):
        return {name for name, path in paths(**change).items() if path != first[name]} - {"section"}

    first = paths()
    assert changed(training={"learning_rate": 0.01}) == {"conv_lstm"}
    assert changed(rating=2) == {"folds", *LEARNERS}
    assert changed(crop={"fps": 25}) == {"clips", "conv_lstm"}
    assert changed(measurement={"min_amplitude_cm": 0.2}) == {"ordinal", "random_forest"}
    assert changed(perplexity=5) == changed(demo={"epochs": 1}) == set() and paths(perplexity=5) != first
    shutil.copytree(tmp_path, tmp_path / "moved", ignore=shutil.ignore_patterns("moved", "results"))
    assert not changed(folder="moved") & {"clips", "conv_lstm"}
