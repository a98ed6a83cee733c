import re
from contextlib import chdir
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from benchmarks.leakage import check_for_leak
from pdscope.analyses.severity.dataset import SeverityDataset, Split
from pdscope.analyses.severity.models import MODELS, Ordinal
from pdscope.analyses.severity.settings import SeveritySettings
from pdscope.analyses.severity.validation import validate
from pdscope.core.sides import SIDES
from pdscope.models.bundle import Bundle, Card
from pdscope.models.estimator import cross_validate
from pdscope.models.folds import Fold, grouped_folds


def words(section):
    text = " ".join(re.sub(r"<svg.*?</svg>|<[^>]+>", " ", section.body, flags=re.S).split())
    assert not re.search(r"\b(nan|None|inf)\b", text)
    return text


def split_of(study):
    with chdir(study.folder):
        return study.analysis.statistics.split.parse(Split)


@pytest.fixture(scope="module")
def whole(toy_study):
    study = toy_study(training={"epochs": 6, "batch_size": 4, "learning_rate": 2e-3, "device": "cpu"})
    for number in range(18):
        study.add(f"P{number}", (number % 2 * 4, number // 2 % 2 * 3), site="A" if number < 15 else "<b>B")
    study.add("P0", (0, 3), failed=True)
    study.add("unrated", (None, None))
    for medication, dbs, rating in ("off", "off", 3), ("on", "off", 3), ("off", "on", 0), ("on", "on", 0):
        study.add("<i>held", (rating, 0), holdout=True, medication=medication, dbs=dbs)
    section = study.run()
    return study, study.statistics, section


def test_every_model_learns_an_easy_task_and_its_failures_are_counted(whole):
    for model in MODELS:
        found = whole[2].metrics[model]
        assert (found["hands"], found["failed"]) == (36, 2)
        assert found["kappa"] > 0.8 and found["balanced_accuracy"] > 0.9 and found["asymmetry_kappa"] > 0.7


def test_dvcs_plots_hold_each_epoch_and_each_hand_and_no_name(whole):
    _, statistics, section = whole
    first = [statistics["models"]["conv_lstm"]["history"][fold][0]["validation_loss"] for fold in "012"]
    losses, hands = section.plots["severity_learning"], section.plots["severity_confusion"]
    assert len(losses) == 6 and losses[0] == {"epoch": 1, "loss": pytest.approx(np.mean(first))}
    assert [hand["actual"] for hand in hands] == ["0"] * 19 + ["3+"] * 17
    assert set(hands[0]) == {"actual", "predicted"}


def test_the_held_out_cohort_is_in_no_fold_and_shows_its_treatments(whole):
    study, statistics, _ = whole
    folds = split_of(study).all.values()
    assert not any("<i>held" in fold.train + fold.validation + fold.test for fold in folds)
    effects = statistics["models"]["ordinal"]["treatment"]["effects"]
    assert [each["mean"] for each in effects] == [0, 1, 1] * 2


def test_a_failed_hand_has_a_reason_and_an_unrated_one_has_a_prediction(whole):
    rows = whole[0].predictions
    assert {(r["predicted"], r["reason"]) for r in rows if r["video"] == "18.mp4"} == {
        ("", "hand not in view")
    }
    assert {r["predicted"] for r in rows if r["participant"] == "unrated"} == {"0"}


def test_the_finished_model_says_what_it_is_and_names_nobody(whole):
    bundle = Bundle.load(whole[0].result("conv_lstm.safetensors"))
    assert len(bundle.members) == 3 and bundle.card.classes == ["0", "1", "2", "3+"]
    assert (
        bundle.card.trained_on
        == "36 hands of 18 participants: 19 rated 0, 0 rated 1, 0 rated 2, 17 rated 3+."
    )
    assert bundle.card.scores["kappa"] == round(whole[2].metrics["conv_lstm"]["kappa"], 4)


def test_the_section_states_what_is_absent_and_keeps_users_text_as_text(whole):
    text = words(whole[2])
    assert "Fold 0 had no hand rated 1 or 2 to learn from." in text and "too few differ to tell" in text
    assert "Site &lt;b&gt;B" in text and "<i>" not in whole[2].body and 'href="pages/' in whole[2].body


def test_the_label_of_a_test_hand_cannot_change_its_folds_model(toy_study):
    study = toy_study()
    for number in range(6):
        study.add(f"P{number}", (0, 3))
    study.run()
    split, trained = split_of(study), study.analysis.statistics.trained
    relabelled = split.model_dump()
    for row, participant in enumerate(split.dataset.participants):
        if participant in split.folds[0].test:
            relabelled["dataset"]["labels"][row] = 2 - row % 2
    assert list(trained) == ["conv_lstm", "random_forest", "ordinal"]
    with chdir(study.folder):
        study.analysis.statistics.split.path.write_text(Split(**relabelled).model_dump_json())
        for name, folds in trained.items():
            folds["0"].step.run(again := study.folder / name, 1)
            before, after = (Bundle.load(folder / "0.safetensors") for folder in (folds["0"].path, again))
            np.testing.assert_equal(after.members, before.members)
            assert after.card.scores != before.card.scores


@pytest.mark.parametrize(
    ("model", "planted"), [("ordinal", False), ("random_forest", False), ("random_forest", True)]
)
def test_shuffled_labels_are_at_chance_unless_a_leak_is_planted(whole, model, planted):
    study, data = whole[0], split_of(whole[0]).dataset
    step, people = study.analysis.statistics.trained[model]["0"].step, data.groups[:36]
    estimator = step.model(**step.parameters, n_classes=4)
    with chdir(study.folder):
        X = np.array([estimator.features(*hand) for hand in product(step.recordings[:18], SIDES)])

    def predict(labels):
        """The planted leak trains on every hand, under another participant's name."""
        predicted, folds = np.full(36, -1), grouped_folds(labels, people)
        if planted:
            folds = [replace(fold, train=(*fold.train, "copy")) for fold in folds]
        groups = np.append(people, ["copy"] * 36)
        for result in cross_validate(estimator, np.vstack([X, X]), np.tile(labels, 2), groups, folds, 4):
            predicted[result.test_idx] = result.proba.argmax(1)
        return predicted

    assert check_for_leak(predict, data.y[:36], people, shuffles=2).leaks == planted


@pytest.mark.parametrize(
    ("ratings", "needs"),
    [([], "has 0"), ([(0, 1), (None, 2)], "has 2"), ([(1, 1)] * 4, "ratings that differ")],
)
def test_too_little_data_is_a_plain_statement(toy_study, ratings, needs):
    study = toy_study()
    for number, pair in enumerate(ratings):
        study.add(f"P{number}", pair)
    assert needs in study.run().needs


def test_a_study_whose_videos_all_fail_gives_no_number(toy_study):
    study = toy_study()
    for number in range(3):
        study.add(f"P{number}", (0, 2), failed=True)
    section = study.run()
    assert "Conv-LSTM could rate no hand" in words(section) and not section.findings
    assert all(found["kappa"] is None and found["failed"] == 6 for found in section.metrics.values())


def test_a_fold_with_one_class_to_learn_from_rates_nothing(toy_study):
    study = toy_study()
    for number, pair in enumerate([(0, None), (0, None), (2, None)]):
        study.add(f"P{number}", pair)
    assert "fewer than two classes to learn from" in words(study.run())


def test_a_class_that_is_not_in_training_cannot_choose_the_epoch():
    given = []

    class Spy(Ordinal):
        def features(self, recording, side):
            return np.zeros(1)

        def fit(self, X, y, validation=None):
            given.extend(validation[1])
            return super().fit(X, y)

    people = ["train", "train", "validate", "validate", "test", "test"]
    data = SeverityDataset(
        participants=people, labels=[0, 1, 3, 1, 0, 1], holdout=[False] * 6, sites=[None] * 6
    )
    fold = Fold("0", ("train",), ("validate",), ("test",))
    split = Split(dataset=data, folds=[fold], site_folds=[], generated=True)
    card = Card(
        study="severity", kind="spy", predicts="", classes=list("0123"), trained_on="", generated=True
    )
    list(validate(Spy(n_classes=4), [None] * 3, split, ["0"], card))
    assert given == [1]


def test_a_cohort_with_dbs_alone_shows_its_effect(toy_study):
    study = toy_study(models=["measured"])
    for number in range(3):
        study.add(f"P{number}", (0, 2))
    for rating, state in (2, {"dbs": "off"}), (1, {"dbs": "on"}), (3, {}):
        study.add("held", (rating, 0), holdout=True, **state)
    study.run()
    effects = study.statistics["models"]["measured"]["treatment"]["effects"]
    assert [(each["treatment"], each["mean"]) for each in effects] == [("DBS", 0.5)] * 2


def test_a_small_study_says_which_figures_and_checks_it_cannot_bear(toy_study):
    study = toy_study()
    for number in range(3):
        study.add(f"P{number}", (0, 1))
    section = study.run()
    assert {finding.detail for finding in section.findings} == {
        "6 hands; too few or too alike for an interval"
    }
    assert "there is no envelope" in words(section) and "No hand lies outside" not in words(section)


def test_a_model_that_rates_one_class_only_says_why_it_has_no_kappa(toy_study):
    study = toy_study(models=["measured"])
    for number in range(3):
        study.add(f"P{number}", (number // 2,) * 2, failed=number == 2)
    assert "Measured could rate only hands that the clinician put" in words(study.run())


def test_against_another_scale_the_measured_rating_has_a_rank_correlation_only(toy_study):
    study = toy_study("tetras", models=["measured", "ordinal"], class_starts=[1.5])
    for number in range(6):
        study.add(f"P{number}", (number % 2, 2.5))
    section = study.run()
    measured = section.metrics["measured"]
    assert measured["kappa"] is None and measured["spearman"] == pytest.approx(1)
    assert section.metrics["ordinal"]["kappa"] > 0 and "only their rank correlation" in words(section)


def test_classes_are_named_by_their_ratings():
    assert SeveritySettings(class_starts=[1, 4, 7]).classes == ["0", "1–3", "4–6", "7+"]
    assert SeveritySettings(class_starts=[1.5, 2.5]).classes == ["0–1", "1.5–2", "2.5+"]
    assert [SeveritySettings().class_of(rating) for rating in (None, 0, 1.5, 3, 4)] == [-1, 0, 1, 3, 3]
