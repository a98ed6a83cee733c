"""The severity study through real Snakemake, on three generated videos."""

import csv
import json
import re

import pytest

from pdscope.models.bundle import Bundle
from pdscope.study.files import PROJECT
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


@pytest.fixture
def copy(study, tmp_path):
    """The built study, for a test to change."""
    return study.copy(tmp_path)


def assert_the_command_agrees_with_predictions_csv(study, model):
    rows = csv.DictReader(study.read("results/severity/predictions.csv").splitlines())
    hands = [row for row in rows if (row["participant"], row["model"]) == ("P1", model)]
    done = study.run("pdscope", "assess", "data/1.mp4", "--json", "--model", hands[0]["model_file"])
    output = json.loads(done.stdout)[0]["model"]
    assert output["kind"] == model
    assert {side: each["probabilities"] for side, each in output["predictions"].items()} == {
        row["hand"]: {name: float(row[f"p_{name}"]) for name in output["classes"]} for row in hands
    }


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
    assert_the_command_agrees_with_predictions_csv(study, "conv_lstm")


def test_a_rating_and_a_learning_rate_train_again_and_decode_nothing(copy):
    sheet = copy.path / "data/recordings.csv"
    sheet.write_text(sheet.read_text().replace("P2,2,0", "P2,2,1"))
    copy.set(severity={"training": {"epochs": 2, "device": "cpu", "learning_rate": 0.01}})
    jobs = copy.build()
    assert jobs["severity_train"] == 3 and not any(jobs[rule] for rule in DECODING)
    assert copy.metrics["severity"]["measured"]["kappa"] < 1


def test_the_architecture_pages_new_model_is_one_class_and_one_line(copy):
    page = (PROJECT / "docs/architecture.md").read_text("utf-8")
    section = page.split("## Adding a severity model")[1].split("\n## ")[0]
    new_class, new_line = re.findall(r"```python\n(.*?)```", section, flags=re.S)
    assert new_line.count("\n") == 1
    source = copy.source("analyses/severity/models.py")
    above, table = source.read_text("utf-8").split("\nMODELS")
    table = table.replace("\n}", f"\n{new_line}}}", 1)
    source.write_text(f"{above}\n{new_class}\nMODELS{table}", "utf-8")
    name = "nearest_centroid"
    copy.set(severity={"models": ["conv_lstm", "random_forest", "measured", "ordinal", name]})

    jobs = copy.build()
    assert jobs["severity_baseline"] == 1 and not any(jobs[rule] for rule in (*DECODING, "severity_train"))
    assert (copy.metrics["severity"][name]["hands"], copy.metrics["severity"][name]["kappa"]) == (6, 1)
    assert "Nearest centroid against the clinician" in copy.read("results/report.html")
    finished = Bundle.load(copy.path / f"results/severity/{name}.safetensors")
    assert [list(member) for member in finished.members] == [["centroids"]] * 3
    assert_the_command_agrees_with_predictions_csv(copy, name)
