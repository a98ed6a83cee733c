"""One fold of one model on one target: its held-out predictions, and the model with its card."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, RootModel

from pdscope.analyses.tremor_type.models import TypeModel, vote
from pdscope.analyses.tremor_type.targets import FINAL, TARGETS, Labels
from pdscope.models.bundle import Bundle, Card
from pdscope.models.estimator import cross_validate


class HeldOut(BaseModel):
    """The prediction for one recording or one participant, from a model that never saw that participant."""

    participant: str
    fold: str
    truth: str
    predicted: str
    probability: float  # of the predicted class
    confidence: float  # the largest mean probability of any class
    recording: int | None = None  # its row among the labels; None for a participant
    clips: int | None = None
    attention: list[float] | None = None  # by node


FoldPredictions = RootModel[list[HeldOut]]


@dataclass
class FoldValidation:
    """`X` has a row for each clip, and `recording` gives each clip's row among the labels."""

    model: TypeModel
    X: np.ndarray
    recording: np.ndarray
    labels: Labels
    fold: str
    generated: bool = False

    def __post_init__(self) -> None:
        labels, self.target = self.labels, TARGETS[self.labels.target]
        truth = np.array([label or "" for label in labels.labels])[self.recording]
        self.X, self.recording, self.truth = (each[truth != ""] for each in (self.X, self.recording, truth))
        self.groups = np.array(labels.participants)[self.recording]
        studied = set(self.truth[~np.array(labels.holdout)[self.recording]])
        self.classes = [name for name in self.target.classes if name in studied]
        self.y = np.array([self.classes.index(name) if name in studied else -1 for name in self.truth], int)

    def run(self) -> tuple[list[HeldOut], Bundle | None, dict[str, np.ndarray]]:
        """Also gives each test clip's attention, if the model has any."""
        (fold,) = (each for each in self.labels.folds if each.name == self.fold)
        if len(self.classes) < 2 or not (self.fold == FINAL or np.isin(self.groups, fold.test).any()):
            return [], None, {}
        # Without `n_classes`, a class that only those held out have shapes neither the model nor its loss.
        (result,) = cross_validate(self.model, self.X, self.y, self.groups, [fold], len(self.classes))
        fitted, train, test = result.estimator, result.train_idx, result.test_idx
        if fitted is None or result.proba is None:
            return [], None, {}
        bundle = Bundle(self._card(train), [fitted.weights]) if fitted.n_classes > 1 else None
        if not len(test):
            return [], bundle, {}
        attention = fitted.explain(self.X[test])
        predictions = list(self._recordings(test, result.proba, attention))
        if self.model.rates_participants and self.target.section == "tremor_type":
            predictions += self._participants(train, test, result.proba)
        if attention is None:
            return predictions, bundle, {}
        return predictions, bundle, {"recording": self.recording[test], "attention": attention.astype("f2")}

    def _recordings(
        self, test: np.ndarray, proba: np.ndarray, attention: np.ndarray | None
    ) -> Iterator[HeldOut]:
        for row in np.unique(self.recording[test]):
            own = self.recording[test] == row
            found = self._held_out(test[own][0], vote(proba[own]), proba[own].mean(axis=0))
            found.recording, found.clips = int(row), int(own.sum())
            found.attention = None if attention is None else attention[own].mean(axis=(0, 1)).tolist()
            yield found

    def _participants(self, train: np.ndarray, test: np.ndarray, proba: np.ndarray) -> Iterator[HeldOut]:
        from pdscope.analyses.tremor_type.participant import ParticipantClassifier

        model = ParticipantClassifier(self.X[train], self.y[train], self.groups[train], len(self.classes))
        for person in np.unique(self.groups[test]):
            own = self.groups[test] == person
            if len(set(self.truth[test[own]])) == 1:  # otherwise no one class is right
                combined = model.predict_proba(self.X[test[own]], proba[own])
                yield self._held_out(test[own][0], int(combined.argmax()), combined)

    def _held_out(self, clip: int, label: int, proba: np.ndarray) -> HeldOut:
        return HeldOut(
            participant=str(self.groups[clip]),
            fold=self.fold,
            truth=str(self.truth[clip]),
            predicted=self.classes[label],
            probability=proba[label],
            confidence=proba.max(),
        )

    def _card(self, train: np.ndarray) -> Card:
        recipe, source = self.model.recipe, self.model.recipe.source.title
        recordings, people = len(set(self.recording[train])), len(set(self.groups[train]))
        return Card(
            study="tremor_type",
            kind=recipe.model,
            predicts=f"{self.target.section.replace('_', ' ')}: {self.target.title}",
            classes=[each for each in self.classes if each in self.truth[train]],
            preprocessing=recipe.model_dump(mode="json"),
            trained_on=f"{recordings} recordings of {people} participants, with poses from {source}",
            generated=self.generated,
        )
