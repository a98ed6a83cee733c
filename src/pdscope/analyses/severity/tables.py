"""predictions.csv and review.csv."""

from collections.abc import Callable
from pathlib import Path

from pdscope.analyses.severity.results import Statistics
from pdscope.analyses.severity.statistics import Evaluation
from pdscope.core.tables import csv_text

_REVIEW = (
    *("participant", "video", "hand", "clinician", "conv_lstm", "measured"),
    *("classes_apart", "outside_envelope", "page"),
)


def review_csv(statistics: Statistics) -> str:
    rows = ([*(getattr(hand, name) for name in _REVIEW), statistics.generated] for hand in statistics.review)
    return csv_text([*_REVIEW, "generated"], rows)


def predictions_csv(evaluation: Evaluation, model_file: Callable[[str, str | None], Path]) -> str:
    """`model_file` names the file of a model's fold, or of all its folds together."""
    classes, generated, rows = evaluation.settings.classes, evaluation.split.generated, []
    fold_of = {person: fold.name for fold in evaluation.split.folds for person in fold.test}
    for row, (recording, side) in enumerate(evaluation.hands):
        fold, truth = fold_of.get(recording.participant), evaluation.y[row]
        hand = [recording.participant, recording.video, side, fold, classes[truth] if truth >= 0 else None]
        for model, found in evaluation.pooled.items():
            label, proba, file = int(found.labels[row]), [None] * len(classes), None
            if label >= 0 and found.proba is not None:
                proba = [round(value, 4) for value in found.proba[row].tolist()]
                file = model_file(model, fold).as_posix()
            predicted = None if label < 0 else classes[label] if found.same_scale else label
            rows.append([*hand, model, predicted, *proba, found.reasons.get(row), file, generated])
    columns = ["participant", "video", "hand", "fold", "clinician", "model", "predicted"]
    return csv_text([*columns, *(f"p_{name}" for name in classes), "reason", "model_file", "generated"], rows)
