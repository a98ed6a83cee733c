"""Cross-validate one model on the paper's tasks, with a participant never on both sides of a fold."""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from pdscope.analyses.tremor_type import learners, verdict
from pdscope.analyses.tremor_type.clips import cut_clips
from pdscope.analyses.tremor_type.questions import QUESTIONS, Entry
from pdscope.analyses.tremor_type.recipe import Recipe
from pdscope.analyses.tremor_type.results import FINAL, Answer, Answers, Outcome, Results
from pdscope.core.errors import Unmeasurable
from pdscope.core.files import atomic_write, write_text
from pdscope.models.bundle import Bundle, Card
from pdscope.models.folds import Fold, grouped_folds, leave_one_out
from pdscope.pose.sequence import PoseSequence


@dataclass(frozen=True)
class Examples:
    """The clips that one task uses. Each array has a row for each clip."""

    question: str
    classes: list[str]
    inputs: np.ndarray
    truth: np.ndarray  # class names
    entries: np.ndarray  # the recordings' numbers
    participants: np.ndarray


def validate(
    recipe: Recipe,
    entries: list[Entry],
    questions: list[str],
    folds: int | str,
    *,
    folder: Path | None = None,
    generated: bool = False,
    threads: int = 1,
) -> Results:
    """Held-out answers for every recording.

    Each fold's model and answers are kept in `folder`, and a fold that is already there is not trained again.
    """
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        keeps_models, folder = folder is not None, folder or Path(scratch)
        inputs, left_out = _prepare(recipe, entries)
        jobs = []
        for name in questions:
            if (examples := _examples(name, entries, inputs)) is not None:
                splits = list(_folds(name, entries, folds))
                write_text(folder / name / "folds.json", json.dumps([asdict(fold) for fold in splits]))
                jobs += [(examples, fold) for fold in splits if _is_needed(examples, fold, keeps_models)]
        parts = Parallel(max(min(threads, len(jobs)), 1))(
            delayed(_run_fold)(recipe, examples, fold, folder / examples.question, generated)
            for examples, fold in jobs
        )
    outcomes: dict[str, Outcome] = {}
    for (examples, fold), part in zip(jobs, parts, strict=True):
        outcome = outcomes.setdefault(examples.question, Outcome(classes=examples.classes))
        kept = outcome.holdout if fold.name == FINAL else outcome.validation
        kept.recordings += part.recordings
        kept.participants += part.participants
    outcomes = {name: outcome for name, outcome in outcomes.items() if outcome.validation.recordings}
    return Results(outcomes=outcomes, left_out=left_out)


def _prepare(recipe: Recipe, entries: list[Entry]) -> tuple[dict[int, np.ndarray], dict[int, str]]:
    inputs, left_out = {}, {}
    for number, entry in enumerate(entries):
        try:
            clips = cut_clips(PoseSequence.load(entry.poses, entry.mirrored), recipe.clips)
            inputs[number] = learners.prepare(recipe, clips, entry.task)
        except Unmeasurable as reason:
            left_out[number] = str(reason)
    return inputs, left_out


def _examples(name: str, entries: list[Entry], inputs: dict[int, np.ndarray]) -> Examples | None:
    question = QUESTIONS[name]
    truth = {number: answer for number in inputs if (answer := question.answer(entries[number]))}
    learnt = {answer for number, answer in truth.items() if not entries[number].holdout}
    if len(learnt) < 2:
        return None
    numbers = np.repeat(list(truth), [len(inputs[number]) for number in truth])
    return Examples(
        name,
        [each for each in question.classes if each in learnt],
        np.concatenate([inputs[number] for number in truth]),
        np.array([truth[number] for number in numbers]),
        numbers,
        np.array([entries[number].participant for number in numbers]),
    )


def _folds(name: str, entries: list[Entry], count: int | str) -> Iterator[Fold]:
    """From the sheet alone, so that every model has the same. The last fold's model is the one published."""
    asked = [entry for entry in entries if QUESTIONS[name].answer(entry)]
    answers = [QUESTIONS[name].answer(entry) for entry in asked if not entry.holdout]
    people = [entry.participant for entry in asked if not entry.holdout]
    yield from (
        grouped_folds(answers, people, count, validate=False)
        if isinstance(count, int)
        else leave_one_out(people)
    )
    held_out = {entry.participant for entry in asked if entry.holdout}
    yield Fold(FINAL, tuple(sorted(set(people))), (), tuple(sorted(held_out)))


def _is_needed(examples: Examples, fold: Fold, keeps_models: bool) -> bool:
    train, _, test = fold.rows(examples.participants)
    return len(train) > 1 and (len(test) > 0 or (keeps_models and fold.name == FINAL))


def _run_fold(recipe: Recipe, examples: Examples, fold: Fold, folder: Path, generated: bool) -> Answers:
    stem = folder / fold.name
    if stem.with_suffix(".json").exists():
        return Answers.model_validate_json(stem.with_suffix(".json").read_bytes())
    train, _, test = fold.rows(examples.participants)
    labels = np.array([examples.classes.index(name) for name in examples.truth[train]])
    # A class that only those held out have must shape neither the network nor its loss.
    known, places = np.unique(labels, return_inverse=True)
    checkpoint = stem.with_suffix(".checkpoint")
    with threadpool_limits(1):
        weights = learners.fit(recipe, examples.inputs[train], places, len(known), checkpoint)
        if len(known) > 1:
            card = _card(recipe, examples, train, generated)
            Bundle(card, [weights]).save(stem.with_suffix(".safetensors"))
        answers = Answers()
        if len(test):
            shares = np.zeros((len(test), len(examples.classes)))
            shares[:, known], attention = learners.predict(recipe, weights, examples.inputs[test], len(known))
            answers.recordings = list(_answers(examples, test, shares, attention, fold))
            if QUESTIONS[examples.question].section == "tremor_type" and recipe.model == "spa_pta_temporal":
                answers.participants = list(_verdicts(examples, train, labels, test, shares, fold))
            if attention is not None:
                with atomic_write(stem.with_suffix(".npz")) as draft:
                    np.savez(draft, entries=examples.entries[test], attention=attention.astype(np.float16))
    write_text(stem.with_suffix(".json"), answers.model_dump_json())
    checkpoint.unlink(missing_ok=True)
    return answers


def _card(recipe: Recipe, examples: Examples, train: np.ndarray, generated: bool) -> Card:
    question = QUESTIONS[examples.question]
    recordings, people = (len(set(column[train])) for column in (examples.entries, examples.participants))
    return Card(
        study="tremor_type",
        kind=recipe.model,
        predicts=f"{question.section.replace('_', ' ')}: {question.title}",
        classes=[each for each in examples.classes if each in examples.truth[train]],
        preprocessing=recipe.model_dump(mode="json"),
        trained_on=f"{recordings} recordings of {people} participants, with poses from {recipe.source.title}",
        generated=generated,
    )


def _answers(
    examples: Examples, test: np.ndarray, shares: np.ndarray, attention: np.ndarray | None, fold: Fold
) -> Iterator[Answer]:
    for number in np.unique(examples.entries[test]):
        own = examples.entries[test] == number
        answer = _answer(examples, test[own][0], learners.vote(shares[own]), shares[own].mean(axis=0), fold)
        answer.entry, answer.clips = int(number), int(own.sum())
        answer.attention = None if attention is None else attention[own].mean(axis=(0, 1)).tolist()
        yield answer


def _verdicts(
    examples: Examples,
    train: np.ndarray,
    labels: np.ndarray,
    test: np.ndarray,
    shares: np.ndarray,
    fold: Fold,
) -> Iterator[Answer]:
    judge = verdict.Judge(examples.inputs[train], labels, examples.participants[train], len(examples.classes))
    for person in np.unique(examples.participants[test]):
        own = examples.participants[test] == person
        if len(set(examples.truth[test[own]])) == 1:  # otherwise there is no one right verdict
            combined = judge.probabilities(examples.inputs[test[own]], shares[own])
            yield _answer(examples, test[own][0], int(combined.argmax()), combined, fold)


def _answer(examples: Examples, clip: int, label: int, shares: np.ndarray, fold: Fold) -> Answer:
    return Answer(
        participant=str(examples.participants[clip]),
        fold=fold.name,
        truth=str(examples.truth[clip]),
        predicted=examples.classes[label],
        probabilities=shares.tolist(),
    )
