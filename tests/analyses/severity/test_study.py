import csv
import re

import numpy as np
import pytest

from benchmarks.leakage import check_for_leak
from pdscope.analyses.severity.baselines import baseline_learner, fit_baseline, hand_features
from pdscope.analyses.severity.learning import Learnt, learn_fold
from pdscope.analyses.severity.network_job import train_fold
from pdscope.analyses.severity.settings import LEARNERS, MODELS, SeveritySettings
from pdscope.analyses.severity.splitting import Split
from pdscope.models.bundle import Bundle
from pdscope.models.folds import Fold, grouped_folds
from pdscope.report.severity import severity_section


def words(section):
    text = " ".join(re.sub(r"<svg.*?</svg>|<[^>]+>", " ", section.body, flags=re.S).split())
    assert not re.search(r"\b(nan|None|inf)\b", text)
    return text


def predictions(study):
    return list(
        csv.DictReader((study.folder / "results/predictions.csv").read_text("utf-8-sig").splitlines())
    )


@pytest.fixture(scope="module")
def whole(toy_study):
    study = toy_study(training={"epochs": 6, "batch_size": 4, "learning_rate": 2e-3, "device": "cpu"})
    for number in range(18):
        study.add(f"P{number}", (number % 2 * 4, number // 2 % 2 * 3), site="A" if number < 15 else "<b>B")
    study.add("P0", (0, 3), failed=True)
    study.add("unrated", (None, None))
    for medication, dbs, rating in ("off", "off", 3), ("on", "off", 3), ("off", "on", 0), ("on", "on", 0):
        study.add("<i>held", (rating, 0), holdout=True, medication=medication, dbs=dbs)
    statistics = study.run()
    return study, statistics, severity_section(statistics)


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
    folds = Split.load(study.folder / "folds.json").all.values()
    assert not any("<i>held" in fold.train + fold.validation + fold.test for fold in folds)
    effects = statistics["models"]["ordinal"]["treatment"]["effects"]
    assert [each["mean"] for each in effects] == [0, 1, 1] * 2


def test_a_failed_hand_has_a_reason_and_an_unrated_one_has_a_prediction(whole):
    rows = predictions(whole[0])
    assert {(r["predicted"], r["reason"]) for r in rows if r["video"] == "18.mp4"} == {
        ("", "hand not in view")
    }
    assert {r["predicted"] for r in rows if r["participant"] == "unrated"} == {"0"}


def test_the_finished_model_says_what_it_is_and_names_nobody(whole):
    bundle = Bundle.load(whole[0].folder / "results/conv_lstm.safetensors")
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
    folds = Split.load(study.folder / "folds.json")
    before = {model: Bundle.load(study.folder / model / "0.safetensors").members for model in LEARNERS}
    for filmed in study.hands.filmed:
        if filmed.recording.participant in folds.folds[0].test:
            filmed.recording = filmed.recording.model_copy(update={"left_rating": 2, "right_rating": 1})
    train_fold(study.hands, folds, study.folder / "conv_lstm/0.json", lambda epoch: None)
    for model in LEARNERS[1:]:
        fit_baseline(model, study.hands, folds, study.folder / model / "all.json")
    np.testing.assert_equal(
        {m: Bundle.load(study.folder / m / "0.safetensors").members for m in LEARNERS}, before
    )


@pytest.mark.parametrize(
    ("model", "planted"), [("ordinal", False), ("random_forest", False), ("random_forest", True)]
)
def test_shuffled_labels_are_at_chance_unless_a_leak_is_planted(whole, model, planted):
    hands = whole[0].hands
    features = hand_features(model, hands)[0]
    learner, people = baseline_learner(model, features, hands.settings), hands.column("participant")[:36]

    def cross_validate(labels):
        predicted = np.full(36, -1)
        for fold in grouped_folds(labels, people):
            train, validation, test = fold.rows(people)
            learnt = learner(labels, np.append(train, test) if planted else train, validation, test)
            predicted[test] = learnt.probabilities.argmax(1)
        return predicted

    assert check_for_leak(cross_validate, hands.labels()[:36], people, shuffles=2).leaks == planted


@pytest.mark.parametrize(
    ("ratings", "needs"),
    [([], "has 0"), ([(0, 1), (None, 2)], "has 2"), ([(1, 1)] * 4, "ratings that differ")],
)
def test_too_little_data_is_a_plain_statement(toy_study, ratings, needs):
    study = toy_study()
    for number, pair in enumerate(ratings):
        study.add(f"P{number}", pair)
    assert needs in severity_section(study.run()).needs


def test_a_study_whose_videos_all_fail_gives_no_number(toy_study):
    study = toy_study()
    for number in range(3):
        study.add(f"P{number}", (0, 2), failed=True)
    section = severity_section(study.run())
    assert "Conv-LSTM could rate no hand" in words(section) and not section.findings
    assert all(found["kappa"] is None and found["failed"] == 6 for found in section.metrics.values())


def test_a_fold_with_one_class_to_learn_from_rates_nothing(toy_study):
    study = toy_study()
    for number, pair in enumerate([(0, None), (0, None), (2, None)]):
        study.add(f"P{number}", pair)
    assert "fewer than two classes to learn from" in words(severity_section(study.run()))


def test_a_class_that_is_not_taught_cannot_choose_the_epoch(toy_study):
    study, given = toy_study(), []
    for person, pair in ("train", (0, 1)), ("validate", (3, 1)), ("test", (0, 1)):
        study.add(person, pair)

    def learner(labels, training, validation, asked):
        given.extend(labels[validation])
        return Learnt({}, np.eye(4)[: len(asked)])

    fold, folds = (
        Fold("0", ("train",), ("validate",), ("test",)),
        Split(folds=[], site_folds=[], generated=True),
    )
    learn_fold("conv_lstm", learner, {}, study.hands, folds, fold, study.folder)
    assert given == [1]


def test_a_cohort_with_dbs_alone_shows_its_effect(toy_study):
    study = toy_study(models=["measured"])
    for number in range(3):
        study.add(f"P{number}", (0, 2))
    for rating, state in (2, {"dbs": "off"}), (1, {"dbs": "on"}), (3, {}):
        study.add("held", (rating, 0), holdout=True, **state)
    effects = study.run()["models"]["measured"]["treatment"]["effects"]
    assert [(each["treatment"], each["mean"]) for each in effects] == [("DBS", 0.5)] * 2


def test_a_small_study_says_which_figures_and_checks_it_cannot_bear(toy_study):
    study = toy_study()
    for number in range(3):
        study.add(f"P{number}", (0, 1))
    section = severity_section(study.run())
    assert {finding.detail for finding in section.findings} == {
        "6 hands; too few or too alike for an interval"
    }
    assert "there is no envelope" in words(section) and "No hand lies outside" not in words(section)


def test_a_model_that_rates_one_class_only_says_why_it_has_no_kappa(toy_study):
    study = toy_study(models=["measured"])
    for number in range(3):
        study.add(f"P{number}", (number // 2,) * 2, failed=number == 2)
    assert "Measured could rate only hands that the clinician put" in words(severity_section(study.run()))


def test_against_another_scale_the_measured_rating_has_a_rank_correlation_only(toy_study):
    study = toy_study("tetras", models=["measured", "ordinal"], class_starts=[1.5])
    for number in range(6):
        study.add(f"P{number}", (number % 2, 2.5))
    section = severity_section(study.run())
    assert section.metrics["measured"]["kappa"] is None and section.metrics["measured"][
        "spearman"
    ] == pytest.approx(1)
    assert section.metrics["ordinal"]["kappa"] > 0 and "only their rank correlation" in words(section)


def test_classes_are_named_by_their_ratings():
    assert SeveritySettings(class_starts=[1, 4, 7]).classes == ["0", "1–3", "4–6", "7+"]
    assert SeveritySettings(class_starts=[1.5, 2.5]).classes == ["0–1", "1.5–2", "2.5+"]
    assert [SeveritySettings().class_of(rating) for rating in (None, 0, 1.5, 3, 4)] == [-1, 0, 1, 3, 3]
