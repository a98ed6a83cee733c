"""One fold of any model: whom it learns from, whom it judges, and what it leaves behind."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, TypeAdapter

from pdscope.analyses.severity.cropping import window_settings
from pdscope.analyses.severity.hands import Hands
from pdscope.analyses.severity.settings import choose
from pdscope.analyses.severity.splitting import Split
from pdscope.core.files import write_text
from pdscope.evaluation.agreement import Agreement, agreement
from pdscope.models.bundle import Bundle, Card, Weights
from pdscope.models.folds import Fold

_ONE_CLASS = "its fold had fewer than two classes to learn from"


@dataclass(frozen=True)
class Learnt:
    weights: Weights
    probabilities: np.ndarray  # (hands asked about, classes)
    features: np.ndarray | None = None
    history: Sequence[dict] = ()


# From every hand's label, and the hands to train on, to validate on and to judge.
Learner = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], Learnt]


class Answers(BaseModel):
    """What one fold's model says of the hands that it never met, by their number."""

    fold: str
    model_file: str | None = None
    taught: list[int]  # training hands in each class
    failures: dict[int, str]
    probabilities: dict[int, list[float]] = {}
    features: dict[int, list[float]] = {}
    history: list[dict] = []


_ANSWERS = TypeAdapter(list[Answers])


def save_answers(answers: list[Answers], path: Path) -> None:
    write_text(path, _ANSWERS.dump_json(answers).decode())


def load_answers(paths: Sequence[Path]) -> dict[str, Answers]:
    return {each.fold: each for path in paths for each in _ANSWERS.validate_json(path.read_bytes())}


def learn_fold(
    model: str,
    learner: Learner,
    failures: dict[int, str],
    hands: Hands,
    split: Split,
    fold: Fold,
    folder: Path,
) -> Answers:
    """Train, save the model in `folder`, and judge the test participants and those who are in no fold."""
    labels, people, classes = hands.labels(), hands.column("participant"), len(hands.settings.classes)
    usable = ~np.isin(range(len(labels)), list(failures))
    known = usable & (labels >= 0)
    training, validation, test = (rows[known[rows]] for rows in fold.rows(people))
    # The loss on a class that is not taught only grows, and would make the first epoch seem the best.
    validation = validation[np.isin(labels[validation], labels[training])]
    unmet = ~np.isin(people, fold.train + fold.validation)
    taught = np.bincount(labels[training], minlength=classes).tolist()
    failed = {row: reason for row, reason in failures.items() if unmet[row]}
    asked = np.flatnonzero(unmet & usable)
    if np.count_nonzero(taught) < 2:
        return Answers(
            fold=fold.name, taught=taught, failures=failed | dict.fromkeys(asked.tolist(), _ONE_CLASS)
        )

    learnt = learner(np.where(unmet, -1, labels), training, validation, asked)
    predicted = choose(model, learnt.probabilities[np.isin(asked, test)])
    scores = scores_of(agreement(labels[test], predicted, people[test], classes, draws=0))
    path = folder / f"{fold.name}.safetensors"
    Bundle(card(model, hands, training, scores, split.generated), [learnt.weights]).save(path)

    def by_hand(values: np.ndarray | None) -> dict[int, list[float]]:
        return {} if values is None else dict(zip(asked.tolist(), values.tolist(), strict=True))

    return Answers(
        fold=fold.name,
        model_file=path.as_posix(),
        taught=taught,
        failures=failed,
        probabilities=by_hand(learnt.probabilities),
        features=by_hand(learnt.features),
        history=list(learnt.history),
    )


def scores_of(found: Agreement) -> dict[str, float | None]:
    """A card's scores, without those that the data cannot give."""
    scores = {
        "hands": found.count,
        "kappa": found.kappa.value,
        "kappa_low": found.kappa.low,
        "kappa_high": found.kappa.high,
        "balanced_accuracy": found.balanced_accuracy.value,
    }
    return {name: round(value, 4) for name, value in scores.items() if value is not None}


def card(
    model: str, hands: Hands, taught: np.ndarray, scores: dict[str, float | None], generated: bool
) -> Card:
    """All that `predict` needs to treat a new video as the `taught` hands were treated."""
    settings = hands.settings
    own: dict[str, Any] = {
        "conv_lstm": {"crop": settings.crop.model_dump(), "inputs": settings.training.inputs},
        "random_forest": {"forest": settings.forest.model_dump()},
    }
    measurement = window_settings(hands.measurement) if model == "conv_lstm" else hands.measurement
    counts = np.bincount(hands.labels()[taught], minlength=len(settings.classes))
    by_class = ", ".join(
        f"{count} rated {name}" for name, count in zip(settings.classes, counts, strict=True)
    )
    people = len(set(hands.column("participant")[taught]))
    return Card(
        study="severity",
        kind=model,
        predicts=f"the rating of {settings.task} tremor ({hands.scale})",
        classes=settings.classes,
        preprocessing={"task": settings.task, "measurement": measurement.model_dump()} | own.get(model, {}),
        scores=scores,
        trained_on=f"{len(taught)} hands of {people} {'generated ' * generated}participants: {by_class}.",
        generated=generated,
    )
