import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn import metrics

from benchmarks.leakage import check_for_leak
from pdscope.analyses.tremor_type import validation
from pdscope.analyses.tremor_type.questions import QUESTIONS, TYPES, Entry
from pdscope.analyses.tremor_type.recipe import PoseSource, Recipe
from pdscope.analyses.tremor_type.results import overall_scores
from pdscope.analyses.tremor_type.settings import TremorTypeSettings
from pdscope.analyses.tremor_type.validation import validate
from pdscope.models.bundle import Bundle
from pdscope.pose.estimate import estimate_poses
from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Camera, Rhythm, Scene, Tremor
from pdscope.video.magnification import Magnification
from pdscope.video.options import TrackingOptions

SMALL = TremorTypeSettings(
    clips={"frames": 50, "step": 60},
    network={"channels": (8, 16), "st_gcn_channels": (8,)},
    training={"epochs": 4, "batch_size": 16, "device": "cpu"},
    baseline_training={"epochs": 4, "batch_size": 16, "device": "cpu"},
    temporal_training={"epochs": 15, "device": "cpu"},
)


def recipe(model, settings=SMALL):
    return Recipe.of(model, PoseSource(estimator="mediapipe", magnification=Magnification()), settings)


def accuracy(answers):
    return np.mean([each.truth == each.predicted for each in answers])


def test_the_four_tasks_take_the_papers_labels():
    def answers(**labels):
        entry = Entry(poses="", participant="", task="rest", **labels)
        return [question.answer(entry) for question in QUESTIONS.values()]

    assert answers(diagnosis="PT", rating=3) == ["PT", "PT", "3", "3+"]
    assert answers(diagnosis="NT", rating=0) == ["not PT", "NT", None, None]
    assert answers(diagnosis="other", rating=7) == [None, None, None, "3+"]


def test_scores_are_scikit_learns():
    truth, predicted = np.random.default_rng(0).integers(4, size=(2, 200))
    scores = overall_scores(metrics.confusion_matrix(truth, predicted), binary=False)
    assert scores == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, predicted),
            "sensitivity": metrics.recall_score(truth, predicted, average="macro"),
            "specificity": np.mean([metrics.recall_score(truth != n, predicted != n) for n in range(4)]),
            "f1": metrics.f1_score(truth, predicted, average="macro"),
        }
    )
    binary = overall_scores(np.array([[6, 2], [1, 11]]), binary=True)
    assert binary == pytest.approx({"accuracy": 0.85, "sensitivity": 0.75, "specificity": 11 / 12, "f1": 0.8})


def test_the_temporal_network_and_the_verdict_learn_the_types(entries):
    results = validate(recipe("spa_pta_temporal", TremorTypeSettings()), entries, ["multiclass"], 4)
    found = results.outcomes["multiclass"]
    assert (len(found.validation.participants), len(found.holdout.participants)) == (24, 4)
    # The commonest type is a third of the cohort.
    assert accuracy(found.validation.recordings) > 0.45 and accuracy(found.validation.participants) > 0.55


def leak_check(model, entries):
    entries = [each for each in entries if not each.holdout]

    def cross_validate(labels):
        given = [
            each.model_copy(update={"diagnosis": TYPES[n]}) for each, n in zip(entries, labels, strict=True)
        ]
        found = validate(recipe(name), given, ["multiclass"], 3).outcomes["multiclass"].validation
        by_person = {each.participant: each.predicted for each in found.participants if model == "verdict"}
        answers = sorted(found.recordings, key=lambda each: each.entry)
        return [TYPES.index(by_person.get(each.participant, each.predicted)) for each in answers]

    name = "spa_pta_temporal" if model == "verdict" else model
    labels = [TYPES.index(each.diagnosis) for each in entries]
    return check_for_leak(cross_validate, labels, [each.participant for each in entries], shuffles=2)


@pytest.mark.parametrize("model", [*SMALL.models, "verdict"])
def test_no_model_beats_chance_on_shuffled_labels(entries, model):
    assert not leak_check(model, entries).leaks


def test_that_check_finds_a_leak(entries, monkeypatch):
    rows = validation.Fold.rows
    monkeypatch.setattr(
        validation.Fold, "rows", lambda fold, people: (np.arange(len(people)), *rows(fold, people)[1:])
    )
    assert leak_check("decision_tree", entries).leaks


@pytest.mark.parametrize("model", ["spa_pta", "spa_pta_temporal", "svm"])
def test_a_folds_model_owes_nothing_to_the_participant_left_out(entries, model, tmp_path):
    few = labelled(entries, ["PT", "ET"] * 3)
    swapped = [few[0].model_copy(update={"poses": entries[-1].poses, "diagnosis": "ET"}), *few[1:]]
    for name, given in ("before", few), ("after", swapped):
        validate(recipe(model), given, ["binary"], "leave-one-out", folder=tmp_path / name)
    for fold, same in ("0", True), ("1", False):
        before, after = (
            (tmp_path / n / "binary" / f"{fold}.safetensors").read_bytes() for n in ("before", "after")
        )
        assert (before == after) == same


def labelled(entries, diagnoses):
    return [
        each.model_copy(update={"participant": f"P{n}", "diagnosis": name, "holdout": False})
        for n, (each, name) in enumerate(zip(entries, diagnoses, strict=False))
    ]


def test_a_class_that_only_the_one_left_out_has_does_not_shape_the_model(entries, tmp_path):
    for name in "PT", "DT":
        given = labelled(entries, [name, "PT", "PT", "ET", "ET"])
        validate(recipe("spa_pta"), given, ["multiclass"], "leave-one-out", folder=tmp_path / name)
    assert len({(tmp_path / n / "multiclass/0.safetensors").read_bytes() for n in ("PT", "DT")}) == 1


@pytest.mark.parametrize("model", SMALL.models)
def test_a_fold_with_one_class_to_learn_from_still_counts(entries, model):
    results = validate(recipe(model), labelled(entries, ["PT", "ET", "ET"]), ["multiclass"], "leave-one-out")
    first, *others = results.outcomes["multiclass"].validation.recordings
    assert (first.truth, first.predicted, first.probabilities, len(others)) == ("PT", "ET", [0, 1], 2)


def test_the_published_network_learns_what_it_can_see(entries):
    posture = labelled(entries, ["PT" if each.task == "rest" else "ET" for each in entries])
    longer = SMALL.model_copy(update={"training": SMALL.training.model_copy(update={"epochs": 30})})
    found = validate(recipe("spa_pta", longer), posture, ["binary"], 2).outcomes["binary"].validation
    assert accuracy(found.recordings) > 0.9


def test_results_are_the_same_on_more_cores_and_after_an_interruption(entries, tmp_path):
    run = recipe("spa_pta"), entries[:12], ["binary", "merged"], 2
    whole = validate(*run, folder=tmp_path)
    assert validate(*run, threads=2) == whole
    kept = (tmp_path / "binary/0.safetensors").stat().st_mtime_ns
    (tmp_path / "binary/1.json").unlink()
    assert validate(*run, folder=tmp_path) == whole
    assert (tmp_path / "binary/0.safetensors").stat().st_mtime_ns == kept


def test_assess_gives_a_held_out_video_the_answer_that_the_study_gave(entries, tmp_path):
    video, poses = tmp_path / "a.mp4", tmp_path / "a.npz"
    render(Scene(3, "lap", Tremor(Rhythm(25, 5)), seconds=3, camera=Camera(size=(640, 360))), video)
    estimate_poses(video, TrackingOptions(), 1, Magnification()).save(poses)
    new = Entry(poses=poses, mirrored=True, participant="new", task="rest", diagnosis="PT", holdout=True)
    results = validate(recipe("spa_pta_temporal"), [*entries[:10], new], ["multiclass"], 2, folder=tmp_path)
    (expected,) = results.outcomes["multiclass"].holdout.recordings

    def assess(model):
        command = [sys.executable, "-m", "pdscope.cli", "assess", video, "--json", "--mirrored"]
        return subprocess.run([*command, "--task", "rest", "--model", model], capture_output=True, text=True)

    model = tmp_path / "multiclass/final.safetensors"
    answer = json.loads(assess(model).stdout)[0]["model"]["predictions"]["video"]
    assert answer["label"] == expected.predicted
    assert list(answer["probabilities"].values()) == pytest.approx(expected.probabilities, abs=1e-4)

    other = Bundle.load(model)
    other.card.preprocessing["source"] = {"estimator": "openpose", "from_sheet": True}
    other.save(model)
    refused = assess(model)
    assert refused.returncode and "learnt from OpenPose files" in refused.stderr
