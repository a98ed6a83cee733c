"""What cross-validation gives: held-out answers, and the scores of a pool of them."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from pdscope.evaluation.bootstrap import Estimate, resamples

FINAL = "final"  # the fold that trains on everyone, and tests the sheet's held-out cohort
VERDICT = "participant_verdict"
_RESAMPLES = 2000


class Answer(BaseModel):
    """For one recording or one participant, from a model that never saw that participant."""

    participant: str
    fold: str
    truth: str
    predicted: str
    probabilities: list[float]
    entry: int | None = None
    clips: int | None = None
    attention: list[float] | None = None  # by node


class Answers(BaseModel):
    recordings: list[Answer] = []
    participants: list[Answer] = []  # verdicts


class Outcome(BaseModel):
    """One model on one task."""

    classes: list[str]
    validation: Answers = Answers()
    holdout: Answers = Answers()


class Results(BaseModel):
    """One model on a section's tasks."""

    version: int = 1
    outcomes: dict[str, Outcome]
    left_out: dict[int, str]  # by entry: why it gave no clip


def confusion(answers: Sequence[Answer], classes: Sequence[str]) -> np.ndarray:
    """Counts, with a row for each true class."""
    from sklearn.metrics import confusion_matrix

    return confusion_matrix([a.truth for a in answers], [a.predicted for a in answers], labels=list(classes))


def class_scores(counts: np.ndarray) -> dict[str, np.ndarray]:
    """Each class against the rest. A share of nothing is NaN."""
    hits, true, called, total = np.diag(counts), counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    rejected = total - true - called + hits
    with np.errstate(invalid="ignore"):
        return {
            "accuracy": (hits + rejected) / total,
            "sensitivity": hits / true,
            "specificity": rejected / (total - true),
            "f1": 2 * hits / (true + called),
        }


def overall_scores(counts: np.ndarray, binary: bool) -> dict[str, float]:
    """In the binary task, of the first class. Otherwise, macro averages over the classes that occur."""
    counted = np.arange(len(counts)) == 0 if binary else counts.sum(axis=1) > 0
    scores = {name: float(values[counted].mean()) for name, values in class_scores(counts).items()}
    return scores | {"accuracy": float(np.trace(counts) / counts.sum())}


def accuracy_estimate(answers: Sequence[Answer]) -> Estimate:
    """With an interval from resampling participants, since one person's recordings are alike."""
    people, person = np.unique([answer.participant for answer in answers], return_inverse=True)
    right, asked = np.bincount(person, [a.truth == a.predicted for a in answers]), np.bincount(person)
    counts = resamples(people, _RESAMPLES)
    return Estimate.of(counts @ right / (counts @ asked))
