"""Every model's answer for every hand, each from a model that never met the participant."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pdscope.analyses.severity.hands import Hands
from pdscope.analyses.severity.learning import Answers
from pdscope.analyses.severity.settings import choose
from pdscope.tremor.result import Assessment

MDS_UPDRS = "mds-updrs"


@dataclass(frozen=True)
class Predictions:
    """One model's, with a place for each hand."""

    labels: np.ndarray  # -1 where there is none
    probabilities: np.ndarray | None  # (hands, classes)
    reasons: dict[int, str]  # for the hands without a label
    same_scale: bool = True  # as the clinician's classes


def combine(model: str, answers: Iterable[Answers], hands: Hands) -> Predictions:
    """A test hand has one fold's answer. A hand outside the folds has the mean of them all."""
    total = np.zeros((len(hands.each()), len(hands.settings.classes)))
    votes = np.zeros(len(total))
    reasons: dict[int, str] = {}
    for fold in answers:
        reasons |= fold.failures
        for row, probabilities in fold.probabilities.items():
            total[row] += probabilities
            votes[row] += 1
    mean = total / np.maximum(votes, 1)[:, None]
    labels = np.where(votes > 0, choose(model, mean), -1)
    return Predictions(labels, mean, {row: reason for row, reason in reasons.items() if not votes[row]})


def measured(hands: Hands) -> Predictions:
    """The training-free rating. It is on the MDS-UPDRS, so it is put in classes only beside that scale."""
    same_scale, labels, reasons = hands.scale == MDS_UPDRS, [], {}
    for row, (filmed, side) in enumerate(hands.each()):
        hand = Assessment.model_validate_json(filmed.findings.read_bytes()).hands[side]
        if hand.rating is None:
            labels.append(-1)
            reasons[row] = str(hand.reason)
        else:
            labels.append(hands.settings.class_of(hand.rating) if same_scale else hand.rating)
    return Predictions(np.array(labels), None, reasons, same_scale)
