"""Pool every model's held-out predictions into scores, and into predictions.csv."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, ConfigDict

from pdscope.analyses.tremor_type.recipe import NODES
from pdscope.analyses.tremor_type.targets import FINAL, TARGETS
from pdscope.analyses.tremor_type.validation import FoldOutcome, HeldOut
from pdscope.core.tables import csv_text
from pdscope.evaluation.bootstrap import Estimate, resamples

PARTICIPANT_VERDICT = "participant_verdict"
_RESAMPLES = 2000


class Variant(BaseModel):
    """A model, or an ablation of the published one."""

    name: str  # in metrics.json
    title: str
    source: str  # of its poses
    is_ablation: bool = False


@dataclass(frozen=True)
class Run:
    """One variant's folds on one target."""

    variant: Variant
    target: str
    names: list[str]  # of the recordings
    folds: list[FoldOutcome]

    def predictions(self, unit: str, holdout: bool) -> list[HeldOut]:
        """For `recordings` or for `participants`."""
        return [p for fold in self.folds for p in getattr(fold, unit) if (p.fold == FINAL) == holdout]


class Scores(Variant):
    """Of one variant's pooled predictions for one target. A share of nothing is NaN."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    count: int
    participants: int
    confusion: list[list[int]]  # a row for each true class
    overall: dict[str, float]  # in the binary target, of PT; otherwise means over the classes that occur
    by_class: list[tuple[str, int, dict[str, float]]]  # each against the rest, with its size
    accuracy: Estimate
    chance: float  # the accuracy of always giving the commonest class
    holdout_count: int
    holdout_accuracy: float | None
    attention: dict[
        str, list[float]
    ] = {}  # by node: over the cohort, and in its surest right and wrong recordings
    attention_examples: list[str] = []


class TypeResults(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    scores: dict[str, list[Scores]]  # by target; the first is the main model's
    left_out: dict[str, dict[str, str]]  # by section and recording: why no model saw it


def scores_of(run: Run) -> Iterator[Scores]:
    """Of its recordings and, if it rates them, of its participants."""
    verdict = run.variant.model_copy(update={"name": PARTICIPANT_VERDICT, "title": "Verdict per participant"})
    for unit, variant in ("recordings", run.variant), ("participants", verdict):
        if tested := run.predictions(unit, holdout=False):
            scores = score(variant, run.target, tested, run.predictions(unit, holdout=True))
            if tested[0].attention:
                scores.attention, scores.attention_examples = _attention(tested, run.names)
            yield scores


def score(
    variant: Variant, target: str, tested: Sequence[HeldOut], held_out: Sequence[HeldOut] = ()
) -> Scores:
    from sklearn.metrics import confusion_matrix, multilabel_confusion_matrix

    classes, pairs = list(TARGETS[target].classes), ([p.truth for p in tested], [p.predicted for p in tested])
    counts = confusion_matrix(*pairs, labels=classes)
    tn, fp, fn, tp = multilabel_confusion_matrix(*pairs, labels=classes).reshape(-1, 4).T
    with np.errstate(invalid="ignore"):
        rates = {
            "accuracy": (tp + tn) / len(tested),
            "sensitivity": tp / (tp + fn),
            "specificity": tn / (tn + fp),
            "f1": 2 * tp / (2 * tp + fp + fn),
        }
    counted = np.arange(len(classes)) == 0 if target == "binary" else tp + fn > 0
    # The interval resamples participants, since one person's recordings are alike.
    people, person = np.unique([p.participant for p in tested], return_inverse=True)
    weights, right = resamples(people, _RESAMPLES), np.bincount(person, np.array(pairs[0]) == pairs[1])
    return Scores(
        **dict(variant),
        count=len(tested),
        participants=len(people),
        confusion=counts.tolist(),
        overall={name: each[counted].mean() for name, each in rates.items()}
        | {"accuracy": tp.sum() / len(tested)},
        by_class=[
            (c, (tp + fn)[n], {name: each[n] for name, each in rates.items()}) for n, c in enumerate(classes)
        ],
        accuracy=Estimate.of(weights @ right / (weights @ np.bincount(person))),
        chance=(tp + fn).max() / len(tested),
        holdout_count=len(held_out),
        holdout_accuracy=float(np.mean([p.truth == p.predicted for p in held_out])) if held_out else None,
    )


def _attention(tested: list[HeldOut], names: list[str]) -> tuple[dict[str, list[float]], list[str]]:
    panels, examples = {"All recordings": np.mean([p.attention or [] for p in tested], axis=0).tolist()}, []
    for right in True, False:
        if alike := [p for p in tested if (p.truth == p.predicted) == right]:
            surest = max(alike, key=lambda p: p.confidence)
            outcome = "found" if right else f"taken for {surest.predicted}"
            panels[f"One recording: {surest.truth}, {outcome}"] = surest.attention
            examples.append(names[surest.recording or 0])
    return panels, examples


def predictions_csv(runs: Sequence[Run], generated: bool) -> str:
    rows = []
    for run in runs:
        for holdout in (False, True) if run.predictions("recordings", holdout=False) else ():
            for p in run.predictions("recordings", holdout) + run.predictions("participants", holdout):
                named = (
                    (PARTICIPANT_VERDICT, None)
                    if p.recording is None
                    else (run.variant.name, run.names[p.recording])
                )
                said = p.participant, p.fold, p.truth, p.predicted, round(p.probability, 4), p.clips
                attention = np.round(p.attention or [np.nan] * len(NODES), 4).tolist()
                rows.append([run.target, *named, *said, generated, *attention])
    columns = [
        "task",
        "model",
        "recording",
        "participant",
        "fold",
        "truth",
        "predicted",
        "probability",
        "clips",
    ]
    return csv_text(
        [*columns, "generated_data", *(f"attention_{node.replace(' ', '_')}" for node in NODES)], rows
    )
