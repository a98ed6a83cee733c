import json
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from sklearn import metrics

from benchmarks.leakage import check_for_leak
from benchmarks.tremor_type.cohorts import held_out, predicted_types, validations
from pdscope.analyses.tremor_type.design import recipe_of
from pdscope.analyses.tremor_type.recipe import PoseSource
from pdscope.analyses.tremor_type.settings import TremorTypeSettings
from pdscope.analyses.tremor_type.statistics import Run, score
from pdscope.analyses.tremor_type.targets import FINAL, TARGETS, TYPES
from pdscope.analyses.tremor_type.validation import HeldOut
from pdscope.models.folds import Fold
from pdscope.pose.estimate import estimate_poses
from pdscope.sheet.recording import Recording
from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Camera, Rhythm, Scene, Tremor
from pdscope.tremor.options import RecordingOptions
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
    return recipe_of(model, PoseSource(estimator="mediapipe", magnification=Magnification()), settings)


def accuracy(predictions):
    return np.mean([each.truth == each.predicted for each in predictions])


def test_the_four_targets_take_the_papers_labels():
    def labels(**columns):
        recording = Recording(row=2, video="", path="", participant="", **columns)
        return [target.label(recording) for target in TARGETS.values()]

    assert labels(diagnosis="PT", left_rating=3) == ["PT", "PT", "3", "3+"]
    assert labels(diagnosis="NT", left_rating=0) == ["not PT", "NT", None, None]
    assert labels(diagnosis="other", left_rating=1, right_rating=7) == [None, None, None, "3+"]
    assert labels(left_rating=0.5) == [None, None, "1", "1"]


def overall_scores(target, truth, predicted):
    classes, rest = TARGETS[target].classes, {"fold": "0", "probability": 1, "confidence": 1}
    tested = [
        HeldOut(participant=str(n), truth=classes[true], predicted=classes[said], **rest)
        for n, (true, said) in enumerate(zip(truth, predicted, strict=True))
    ]
    return score(Run(name="", title="", source="", target=target, names=[]), tested).overall


def test_scores_are_scikit_learns():
    truth, predicted = np.random.default_rng(0).integers(4, size=(2, 200))
    assert overall_scores("multiclass", truth, predicted) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, predicted),
            "sensitivity": metrics.recall_score(truth, predicted, average="macro"),
            "specificity": np.mean([metrics.recall_score(truth != n, predicted != n) for n in range(4)]),
            "f1": metrics.f1_score(truth, predicted, average="macro"),
        }
    )
    binary = overall_scores("binary", np.repeat([0, 1], [8, 12]), np.repeat([0, 1, 0, 1], [6, 2, 1, 11]))
    assert binary == pytest.approx({"accuracy": 0.85, "sensitivity": 0.75, "specificity": 11 / 12, "f1": 0.8})


def test_the_temporal_network_and_the_verdict_learn_the_types(recordings):
    study = recipe("spa_pta_temporal", TremorTypeSettings()), recordings, "multiclass", 4
    (of_recordings, of_participants), final = held_out(*study), validations(*study)[FINAL].run()[0]
    assert (len(of_participants), sum(each.recording is None for each in final)) == (24, 4)
    # The commonest type is a third of the cohort.
    assert accuracy(of_recordings) > 0.45 and accuracy(of_participants) > 0.55


def leak_check(model, recordings):
    studied, verdicts = [each for each in recordings if not each.holdout], model == "verdict"
    predict = partial(predicted_types, recipe("spa_pta_temporal" if verdicts else model), studied, verdicts)
    labels = [TYPES.index(each.diagnosis) for each in studied]
    return check_for_leak(predict, labels, [each.participant for each in studied], shuffles=2)


@pytest.mark.parametrize("model", [*SMALL.models, "verdict"])
def test_no_model_beats_chance_on_shuffled_labels(recordings, model):
    assert not leak_check(model, recordings).leaks


def test_that_check_finds_a_leak(recordings, monkeypatch):
    rows = Fold.rows
    monkeypatch.setattr(Fold, "rows", lambda fold, people: (np.arange(len(people)), *rows(fold, people)[1:]))
    assert leak_check("decision_tree", recordings).leaks


def labelled(recordings, diagnoses):
    return [
        each.model_copy(update={"participant": f"P{n}", "diagnosis": name, "holdout": False})
        for n, (each, name) in enumerate(zip(recordings, diagnoses, strict=False))
    ]


@pytest.fixture
def model_file(tmp_path):
    """The bytes of one leave-one-out fold's model."""

    def train(model, recordings, target, fold):
        validations(recipe(model), recordings, target, "leave-one-out")[fold].run()[1].save(tmp_path / "m")
        return (tmp_path / "m").read_bytes()

    return train


@pytest.mark.parametrize("model", ["spa_pta", "spa_pta_temporal", "svm"])
def test_a_folds_model_owes_nothing_to_the_participant_left_out(recordings, model, model_file):
    few = labelled(recordings, ["PT", "ET"] * 3)
    swapped = [few[0].model_copy(update={"path": recordings[-1].path, "diagnosis": "ET"}), *few[1:]]
    for fold, same in ("0", True), ("1", False):
        before, after = (model_file(model, given, "binary", fold) for given in (few, swapped))
        assert (before == after) == same


def test_a_class_that_only_the_one_left_out_has_does_not_shape_the_model(recordings, model_file):
    cohorts = [labelled(recordings, [name, "PT", "PT", "ET", "ET"]) for name in ("PT", "DT")]
    assert len({model_file("spa_pta", given, "multiclass", "0") for given in cohorts}) == 1


@pytest.mark.parametrize("model", SMALL.models)
def test_a_fold_with_one_class_to_learn_from_still_counts(recordings, model):
    given = labelled(recordings, ["PT", "ET", "ET"])
    (first, *others), _ = held_out(recipe(model), given, "multiclass", "leave-one-out")
    assert (first.truth, first.predicted, first.probability, len(others)) == ("PT", "ET", 1, 2)


def test_the_published_network_learns_what_it_can_see(recordings):
    posture = labelled(recordings, ["PT" if each.options.task == "rest" else "ET" for each in recordings])
    longer = SMALL.model_copy(update={"training": SMALL.training.model_copy(update={"epochs": 30})})
    assert accuracy(held_out(recipe("spa_pta", longer), posture, "binary", 2)[0]) > 0.9


def test_assess_gives_a_held_out_video_the_answer_that_the_study_gave(recordings, tmp_path):
    video, poses, model = tmp_path / "a.mp4", tmp_path / "a.npz", tmp_path / "model.safetensors"
    render(Scene(3, "lap", Tremor(Rhythm(25, 5)), seconds=3, camera=Camera(size=(640, 360))), video)
    estimate_poses(video, TrackingOptions(), 1, Magnification()).save(poses)
    options = RecordingOptions(mirrored=True, task="rest")
    changes = {"path": poses, "options": options, "participant": "new", "diagnosis": "PT", "holdout": True}
    given = [*recordings[:10], recordings[0].model_copy(update=changes)]
    final = validations(recipe("spa_pta_temporal"), given, "multiclass", 2)[FINAL]
    (expected, _), bundle, _ = final.run()
    bundle.save(model)

    def assess():
        command = [sys.executable, "-m", "pdscope.cli", "assess", video, "--json", "--mirrored"]
        return subprocess.run([*command, "--task", "rest", "--model", model], capture_output=True, text=True)

    answer = json.loads(assess().stdout)[0]["model"]["predictions"]["video"]
    assert answer["label"] == expected.predicted
    assert answer["probabilities"][expected.predicted] == pytest.approx(expected.probability, abs=1e-4)
    fitted = final.model.model_copy(update={"n_classes": len(final.classes), "weights": bundle.members[0]})
    proba = fitted.predict_proba(final.X[final.groups == "new"]).mean(axis=0)
    assert list(answer["probabilities"].values()) == pytest.approx(proba, abs=1e-4)

    bundle.card.preprocessing["source"] = {"estimator": "openpose", "from_sheet": True}
    bundle.save(model)
    refused = assess()
    assert refused.returncode and "learnt from OpenPose files" in refused.stderr
