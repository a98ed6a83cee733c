"""From a rendered video: the crop rule, the keys, and one answer from the workflow and the command."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from pdscope.analyses.predict import Model
from pdscope.analyses.severity.clips import hand_clips, save_clips, square_of, stored_clip
from pdscope.analyses.severity.settings import CropSettings
from pdscope.cli import app
from pdscope.core.errors import InputError, Unmeasurable
from pdscope.models.bundle import Bundle, Card, weights_of
from pdscope.models.conv_lstm import ConvLstm
from pdscope.study.plan import Plan, Settings
from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Camera, Rhythm, Scene, Tremor
from pdscope.tracking.track import track
from pdscope.tremor.assess import TrackedVideo
from pdscope.tremor.measure import measure
from pdscope.tremor.options import MeasurementSettings, RecordingOptions

TRAINED = ("conv_lstm", "random_forest", "ordinal")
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


def test_a_stored_clip_is_read_in_stretches_and_a_later_format_is_refused(tmp_path, monkeypatch):
    pixels, path = (
        np.random.default_rng(0).integers(256, size=(30, 32, 32, 3), dtype=np.uint8),
        tmp_path / "c",
    )
    save_clips({"left": pixels, "right": "hand not in view"}, path)
    np.testing.assert_array_equal(stored_clip(path, "left").read(slice(10, 20)), pixels[10:20])
    with pytest.raises(Unmeasurable, match="hand not in view"):
        stored_clip(path, "right")
    monkeypatch.setattr("pdscope.analyses.severity.clips.FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="written by a later pdscope"):
        stored_clip(path, "left")


def test_the_command_gives_the_workflows_prediction(filmed, toy_study):
    video, study = filmed[0], toy_study()
    for number in range(6):
        study.add(f"P{number}", (number % 3, 3))
    shutil.copy(video, study.folder)
    study.add("new", (2, None), video=video, holdout=True)
    assert study.run().generated, "a rendered video is known under any sheet"
    rows = study.predictions

    for model in TRAINED:
        bundle, pages = study.result(f"{model}.safetensors"), study.folder / "pages"
        done = CliRunner().invoke(
            app, ["assess", str(video), "absent.mp4", "--json", "--model", str(bundle), "--out", str(pages)]
        )
        found, absent = (each["model"] for each in json.loads(done.stdout))
        assert list(found["predictions"]) == ["left", "right"]
        for side, prediction in found["predictions"].items():
            (row,) = [r for r in rows if (r["participant"], r["hand"], r["model"]) == ("new", side, model)]
            assert prediction["label"] == row["predicted"]
            assert prediction["probabilities"] == {name: float(row[f"p_{name}"]) for name in found["classes"]}
        assert absent["predictions"]["video"]["status"] == "failed"
        assert found["generated"] and "generated data" in done.stderr
        assert "trained on generated data" in (pages / "left.html").read_text("utf-8")


ABOUT = {"study": "severity", "predicts": "", "classes": ["0", "1+"], "trained_on": "", "generated": True}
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
    video = TrackedVideo(filmed[0], OPTIONS, 1)
    video._tracked = filmed[2]
    with pytest.raises(InputError, match="the model is damaged"):
        Model(Bundle(Card(kind=kind, preprocessing=steps, **ABOUT), [weights])).apply(video)


def test_a_network_whose_card_lacks_the_crop_is_refused(filmed):
    card = Card(kind="conv_lstm", preprocessing={"measurement": {}, "inputs": "movement"}, **ABOUT)
    with pytest.raises(InputError, match="the model is damaged"):
        Model(Bundle(card, [weights_of(ConvLstm(2).state_dict())])).predict(filmed[0])


def test_the_command_reads_a_task_as_the_sheet_does(tmp_path):
    card, model = Card(kind="ordinal", preprocessing={"task": "postural"}, **ABOUT), tmp_path / "model"
    Bundle(card, [{"cuts": np.ones(1)}]).save(model)
    command = ["assess", "absent.mp4", "--model", str(model), "--task"]
    assert "postural task, not on rest." in CliRunner().invoke(app, [*command, "Resting"]).output
    with pytest.raises(InputError, match=r"--task .* misspelling of postural"):
        CliRunner().invoke(app, [*command, "postrual"], catch_exceptions=False)


def test_only_what_a_change_touches_gets_a_new_key(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(5):
        (tmp_path / f"{number}.mp4").write_text(str(number))

    def paths(rating=1, folder=".", measurement=(), **severity):
        rows = [f"{folder}/{number}.mp4,P{number},0,{rating}" for number in range(5)]
        (tmp_path / "sheet.csv").write_text("\n".join(["video,participant,left_rating,right_rating", *rows]))
        settings = Settings(recordings="sheet.csv", severity=severity, measurement=dict(measurement))
        analysis = Plan(settings).analyses["severity"]
        trained = analysis.statistics.trained
        products = {name: list(folds.values()) for name, folds in trained.items()} | {
            "clips": [each.clips for each in trained["conv_lstm"]["0"].step.recordings],
            "folds": [analysis.statistics.split],
            "section": analysis.sections,
        }
        return {name: [each.path for each in inputs] for name, inputs in products.items()}

    def changed(**change):
        return {name for name, path in paths(**change).items() if path != first[name]} - {"section"}

    first = paths()
    assert changed(training={"learning_rate": 0.01}) == {"conv_lstm"}
    assert changed(rating=2) == {"folds", *TRAINED}
    assert changed(forest={"trees": 7}) == {"random_forest"}
    assert changed(crop={"fps": 25}) == {"clips", "conv_lstm"}
    assert changed(measurement={"min_amplitude_cm": 0.2}) == {"ordinal", "random_forest"}
    assert changed(perplexity=5) == changed(demo={"epochs": 1}) == set() and paths(perplexity=5) != first
    shutil.copytree(tmp_path, tmp_path / "moved", ignore=shutil.ignore_patterns("moved", "results"))
    assert not changed(folder="moved") & {"clips", "conv_lstm"}
