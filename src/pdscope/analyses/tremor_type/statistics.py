"""Pool every model's held-out predictions into scores, and into predictions.csv."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict

from pdscope.analyses.tremor_type.recipe import NODES, ClipSettings
from pdscope.analyses.tremor_type.targets import FINAL, TARGETS
from pdscope.analyses.tremor_type.validation import HeldOut
from pdscope.evaluation.bootstrap import Estimate, resamples

PARTICIPANT_VERDICT = "participant_verdict"
COLUMNS = ["task", "model", "recording", "participant", "fold", "truth", "predicted", "probability", "clips"]
COLUMNS += ["generated_data", *(f"attention_{node.replace(' ', '_')}" for node in NODES)]
_RESAMPLES = 2000


class Variant(BaseModel):
    """A model, or an ablation of the published one."""

    name: str  # in metrics.json
    title: str
    source: str  # of its poses
    is_ablation: bool = False


class Run(Variant):
    """A variant on one target."""

    target: str
    names: list[str]  # of the recordings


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
    # By node: over the cohort, and in its most confident right and wrong recordings.
    attention: dict[str, list[float]] = {}
    attention_examples: list[str] = []


class Method(BaseModel):
    """What the report says of how the scores came about."""

    clips: ClipSettings
    folds: int | str
    scale: str  # of the ratings
    generated: bool


class TypeResults(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    method: Method
    scores: dict[str, list[Scores]] = {}  # by target; the first is the main model's
    left_out: dict[str, dict[str, str]] = {}  # by section and recording: why no model saw it


def scores_of(run: Run, predictions: list[HeldOut]) -> Iterator[Scores]:
    """Of its recordings and, if it rates them, of its participants."""
    verdict = run.model_copy(update={"name": PARTICIPANT_VERDICT, "title": "Verdict per participant"})
    for each in run, verdict:
        own = [p for p in predictions if (p.recording is None) == (each is verdict)]
        if tested := [p for p in own if p.fold != FINAL]:
            scores = score(each, tested, [p for p in own if p.fold == FINAL])
            if tested[0].attention:
                scores.attention, scores.attention_examples = _attention(tested, run.names)
            yield scores


def score(run: Run, tested: Sequence[HeldOut], held_out: Sequence[HeldOut] = ()) -> Scores:
    from sklearn.metrics import confusion_matrix, multilabel_confusion_matrix

    classes, pairs = TARGETS[run.target].classes, ([p.truth for p in tested], [p.predicted for p in tested])
    tn, fp, fn, tp = multilabel_confusion_matrix(*pairs, labels=classes).reshape(-1, 4).T
    with np.errstate(invalid="ignore"):
        rates = {
            "accuracy": (tp + tn) / len(tested),
            "sensitivity": tp / (tp + fn),
            "specificity": tn / (tn + fp),
            "f1": 2 * tp / (2 * tp + fp + fn),
        }
    counted = np.arange(len(classes)) == 0 if run.target == "binary" else tp + fn > 0
    # The interval resamples participants, since one person's recordings are alike.
    people, person = np.unique([p.participant for p in tested], return_inverse=True)
    weights, right = resamples(people, _RESAMPLES), np.bincount(person, np.array(pairs[0]) == pairs[1])
    means = {name: each[counted].mean() for name, each in rates.items()}
    class_rates = [{name: each[n] for name, each in rates.items()} for n in range(len(classes))]
    return Scores(
        **dict(run),
        count=len(tested),
        participants=len(people),
        confusion=confusion_matrix(*pairs, labels=classes).tolist(),
        overall=means | {"accuracy": tp.sum() / len(tested)},
        by_class=list(zip(classes, tp + fn, class_rates, strict=True)),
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


def prediction_rows(run: Run, predictions: list[HeldOut], generated: bool) -> Iterator[list]:
    """Under COLUMNS. Recordings come before participants, and the held-out cohort last."""
    for p in sorted(predictions, key=lambda p: (p.fold == FINAL, p.recording is None)):
        subject = (PARTICIPANT_VERDICT, None) if p.recording is None else (run.name, run.names[p.recording])
        outcome = p.participant, p.fold, p.truth, p.predicted, round(p.probability, 4), p.clips
        attention = np.round(p.attention or [np.nan] * len(NODES), 4).tolist()
        yield [run.target, *subject, *outcome, generated, *attention]
