"""Cross-validate one severity model: each fold's predictions, and its model with a card."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import product

import numpy as np
from pydantic import BaseModel

from pdscope.analyses.severity.contract import RecordingData, SeverityModel
from pdscope.analyses.severity.dataset import Split
from pdscope.core.errors import Unmeasurable
from pdscope.core.sides import SIDES
from pdscope.evaluation.agreement import Agreement, agreement
from pdscope.models.bundle import Bundle, Card
from pdscope.models.estimator import cross_validate

_ONE_CLASS = "its fold had fewer than two classes to learn from"


class FoldPredictions(BaseModel):
    """One fold's model on every hand outside its training and validation, by the hand's row."""

    train_class_counts: list[int]
    failures: dict[int, str]
    proba: dict[int, list[float]] = {}
    embeddings: dict[int, list[float]] = {}
    history: list[dict] = []


def validate(
    model: SeverityModel, recordings: Sequence[RecordingData], split: Split, folds: Sequence[str], card: Card
) -> Iterator[tuple[str, FoldPredictions, Bundle | None]]:
    """For each of the named folds. `card` describes the model, and gets each fold's own scores."""
    features, failures = {}, {}
    for row, (recording, side) in enumerate(product(recordings, SIDES)):
        try:
            features[row] = model.features(recording, side)
        except Unmeasurable as reason:
            failures[row] = str(reason)
    data, rows, X = split.dataset, np.array(list(features), int), np.array(list(features.values()))
    y, groups, n_classes = data.y[rows], data.groups[rows], model.n_classes
    # A fold also predicts those who are in no fold: the unrated, and the held-out cohort.
    unseen = {name: set(data.participants).difference(f.train, f.validation) for name, f in split.all.items()}
    widened = [replace(split.all[name], test=tuple(unseen[name])) for name in folds]
    for result in cross_validate(model, X, y, groups, widened, n_classes):
        name, predicted = result.fold.name, rows[result.test_idx].tolist()
        found = FoldPredictions(
            train_class_counts=np.bincount(y[result.train_idx], minlength=n_classes).tolist(),
            failures={row: why for row, why in failures.items() if data.participants[row] in unseen[name]},
        )
        if result.estimator is None or result.proba is None:
            found.failures |= dict.fromkeys(predicted, _ONE_CLASS)
            yield name, found, None
            continue
        found.proba = dict(zip(predicted, result.proba.tolist(), strict=True))
        found.history = [asdict(epoch) for epoch in result.estimator.history]
        if (embeddings := result.estimator.explain(X[result.test_idx])) is not None:
            found.embeddings = dict(zip(predicted, embeddings.tolist(), strict=True))
        truth, people = y[result.test_idx], groups[result.test_idx]
        tested = np.isin(people, split.all[name].test) & (truth >= 0)
        scores = agreement(truth[tested], model.choose(result.proba[tested]), people[tested], n_classes, 0)
        own = trained_card(card, split, rows[result.train_idx], card_scores(scores))
        yield name, found, Bundle(own, [result.estimator.weights])


def card_scores(found: Agreement) -> dict[str, float | None]:
    """A card's scores, without those that the data cannot give."""
    scores = {
        "hands": found.count,
        "kappa": found.kappa.value,
        "kappa_low": found.kappa.low,
        "kappa_high": found.kappa.high,
        "balanced_accuracy": found.balanced_accuracy.value,
    }
    return {name: round(value, 4) for name, value in scores.items() if value is not None}


def trained_card(card: Card, split: Split, train_rows: np.ndarray, scores: dict[str, float | None]) -> Card:
    """A model's card, with what it was trained on and how it scored."""
    counts = np.bincount(split.dataset.y[train_rows], minlength=len(card.classes))
    by_class = ", ".join(f"{count} rated {name}" for name, count in zip(card.classes, counts, strict=True))
    people = f"{len(set(split.dataset.groups[train_rows]))} {'generated ' * split.generated}participants"
    trained_on = f"{len(train_rows)} hands of {people}: {by_class}."
    return card.model_copy(update={"scores": scores, "trained_on": trained_on, "generated": split.generated})
