"""The severity study through real Snakemake, on three generated videos. The tests build on each other."""

import csv
import json

import pytest

from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Camera, Rhythm, Scene, Tremor

DECODING = ("track", "severity_crop", "poses")


@pytest.fixture(scope="module")
def study(new_study):
    study, rows = new_study(), ["video,participant,left_rating,right_rating"]
    for number in range(3):
        tremor, camera = Tremor(Rhythm(mm=15 + number, hz=5)), Camera(size=(640, 360))
        scene = Scene(seed=3 + number, posture="raised", left=tremor, seconds=3, camera=camera)
        render(scene, study.path / f"data/{number}.mp4")
        rows.append(f"{number}.mp4,P{number},2,0")
    (study.path / "data/recordings.csv").write_text("\n".join(rows))
    study.set(severity={"folds": 3, "training": {"epochs": 2, "device": "cpu"}})
    assert study.build()["severity_train"] == 3
    return study


def test_every_model_is_scored_and_marked_as_generated(study, tab):
    found = study.metrics["severity"]
    for model in "conv_lstm", "random_forest", "measured", "ordinal":
        assert found[model]["hands"] == 6 and found[model]["balanced_accuracy"] is not None
    assert found["measured"]["kappa"] == 1 and found["generated_data"] is True
    assert study.metrics["measurement"]["generated_data"] is True
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.goto((study.path / "results/report.html").as_uri())
    assert tab.get_by_text("Kappa, pooled and in each fold").is_visible()
    assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_the_command_gives_a_test_hands_prediction_from_its_folds_model(study):
    rows = csv.DictReader(study.read("results/severity/predictions.csv").lstrip("\ufeff").splitlines())
    hands = [row for row in rows if (row["participant"], row["model"]) == ("P1", "conv_lstm")]
    done = study.run("pdscope", "assess", "data/1.mp4", "--json", "--model", hands[0]["model_file"])
    verdict = json.loads(done.stdout)[0]["model"]
    assert {side: each["probabilities"] for side, each in verdict["predictions"].items()} == {
        row["hand"]: {name: float(row[f"p_{name}"]) for name in verdict["classes"]} for row in hands
    }


def test_a_rating_and_a_learning_rate_train_again_and_decode_nothing(study):
    sheet = study.path / "data/recordings.csv"
    sheet.write_text(sheet.read_text().replace("P2,2,0", "P2,2,1"))
    study.set(severity={"training": {"epochs": 2, "device": "cpu", "learning_rate": 0.01}})
    jobs = study.build()
    assert jobs["severity_train"] == 3 and not any(jobs[rule] for rule in DECODING)
    assert study.metrics["severity"]["measured"]["kappa"] < 1
