"""The job that gathers the folds into statistics, two tables, and the finished models."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic_core import to_jsonable_python

from pdscope.analyses.severity.hands import Hands
from pdscope.analyses.severity.learning import card, load_answers, scores_of
from pdscope.analyses.severity.settings import LEARNERS
from pdscope.analyses.severity.splitting import Split
from pdscope.core.files import write_text
from pdscope.core.tables import csv_text
from pdscope.models.bundle import Bundle

if TYPE_CHECKING:
    from pdscope.analyses.severity.analysis import Analysis

_REVIEW = (
    *("participant", "video", "hand", "clinician", "conv_lstm", "measured"),
    *("classes_apart", "outside_envelope", "page"),
)
_ALL_FOLDS = "results/severity/{}.safetensors"


def write_results(hands: Hands, folds: Path, answers: dict[str, Sequence[Path]], folder: Path) -> None:
    """Fill a folder. A file that the study cannot give is empty, and is not published."""
    statistics, tables, bundles = {"needs": hands.needs()}, dict.fromkeys(["predictions", "review"], ""), {}
    if not statistics["needs"]:
        from pdscope.analyses.severity.analysis import (
            Analysis,  # a study without ratings is spared its imports
        )

        loaded = {model: load_answers(paths) for model, paths in answers.items()}
        analysis = Analysis(hands, Split.load(folds), loaded)
        found = analysis.statistics()
        statistics |= to_jsonable_python(found)
        review = ([*(hand[name] for name in _REVIEW), analysis.split.generated] for hand in found["review"])
        tables = {
            "predictions": _predictions_csv(analysis),
            "review": csv_text([*_REVIEW, "generated"], review),
        }
        bundles = {model: _finished(model, analysis) for model in answers}
    for name, text in tables.items():
        write_text(folder / f"{name}.csv", text)
    for model in LEARNERS:
        path = folder / f"{model}.safetensors"
        bundles[model].save(path) if model in bundles else write_text(path, "")
    write_text(folder / "statistics.json", json.dumps({"version": 1} | statistics, allow_nan=False))


def _finished(model: str, analysis: "Analysis") -> Bundle:
    """The folds' models as one. None of them has met the held-out cohort."""
    files = [analysis.answers[model][fold.name].model_file for fold in analysis.split.folds]
    members = [Bundle.load(Path(file)).members[0] for file in files if file]
    predicted = analysis.predictions[model].labels
    scores = scores_of(analysis.agree(predicted, analysis.studied))
    if (held_out := analysis.agree(predicted, analysis.held_out)).count:
        scores |= {f"holdout_{name}": value for name, value in scores_of(held_out).items()}
    taught = np.flatnonzero(analysis.studied & (predicted >= 0))
    return Bundle(card(model, analysis.hands, taught, scores, analysis.split.generated), members)


def _predictions_csv(analysis: "Analysis") -> str:
    columns = ["participant", "video", "hand", "fold", "clinician", "model", "predicted"]
    columns += [f"p_{name}" for name in analysis.settings.classes]
    return csv_text([*columns, "reason", "model_file", "generated"], _prediction_rows(analysis))


def _prediction_rows(analysis: "Analysis") -> Iterator[list]:
    classes = analysis.settings.classes
    fold_of = {person: fold.name for fold in analysis.split.folds for person in fold.test}
    for row, (filmed, side) in enumerate(analysis.hands.each()):
        recording, truth = filmed.recording, analysis.labels[row]
        fold = fold_of.get(recording.participant)
        hand = [recording.participant, recording.video, side, fold, classes[truth] if truth >= 0 else None]
        for model, found in analysis.predictions.items():
            label, shares, file = int(found.labels[row]), [None] * len(classes), None
            if label >= 0 and found.probabilities is not None:
                shares = [round(share, 4) for share in found.probabilities[row].tolist()]
                file = analysis.answers[model][fold].model_file if fold else _ALL_FOLDS.format(model)
            predicted = None if label < 0 else classes[label] if found.same_scale else label
            yield [*hand, model, predicted, *shares, found.reasons.get(row), file, analysis.split.generated]
