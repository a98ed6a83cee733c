"""The report's section on tremor severity, and its metrics."""

from statistics import fmean
from typing import Any

from pdscope.analyses.severity.models import MODELS, ConvLstmTraining
from pdscope.analyses.severity.results import ModelStatistics, Statistics
from pdscope.evaluation.agreement import Agreement
from pdscope.evaluation.bootstrap import FEWEST_PARTICIPANTS
from pdscope.evaluation.embedding import FEWEST_IN_CLASS, FEWEST_POINTS
from pdscope.evaluation.roc import FEWEST_NEGATIVES
from pdscope.report.html import counted, interval, render
from pdscope.report.section import Finding, Section

_TITLE = "Tremor severity"
_NO_INTERVAL = "too few or too alike for an interval"
_NOT_THE_PAPERS = {"batch_size", "seed", "device", "inputs", "precision"}  # the paper gives no value
_FEWEST = {
    "people": FEWEST_PARTICIPANTS,
    "negatives": FEWEST_NEGATIVES,
    "points": FEWEST_POINTS,
    "in_class": FEWEST_IN_CLASS,
}


def severity_section(s: Statistics) -> Section:
    if s.needs:
        return Section(name="severity", title=_TITLE, needs=s.needs)
    from pdscope.report import severity_figures as draw  # a study without ratings is spared Matplotlib

    scored = {model: found for model, found in s.models.items() if found.pooled and found.hands}
    pooled = {model: found.pooled for model, found in scored.items() if found.pooled}
    trained = s.models["conv_lstm"].history if "conv_lstm" in s.models else {}
    histories = [history for fold, history in trained.items() if history and fold in s.folds]  # not by site
    cuts = [(s.classes[:cut], s.classes[cut:]) for cut in range(1, len(s.classes))]
    findings = [_finding(draw.NAMES[m], each) for m, each in pooled.items() if each.kappa.value is not None]
    body = render(
        "severity.html",
        s=s,
        draw=draw,
        names=draw.NAMES,
        scored=scored,
        stating={model: found for model, found in scored.items() if found.roc},
        treated={model: found for model, found in scored.items() if found.treatment},
        cuts=[f"{', '.join(lower)} against {', '.join(higher)}" for lower, higher in cuts],
        histories=histories,
        departures=_departures(s.settings["training"]),
        fewest=_FEWEST,
        MODELS=MODELS,
    )
    return Section(
        name="severity",
        title=_TITLE,
        generated=s.generated,
        findings=findings,
        body=body,
        metrics={model: _metrics(found) for model, found in s.models.items()},
        plots=_plot_rows(histories, pooled["conv_lstm"], s.classes) if "conv_lstm" in pooled else {},
    )


def _plot_rows(histories: list[list[dict]], pooled: Agreement, classes: list[str]) -> dict[str, list[dict]]:
    """The network's results for `dvc plots`. A fold that has stopped keeps its last loss."""
    losses = [[epoch["validation_loss"] for epoch in history] for history in histories]
    losses = [each for each in losses if None not in each]
    return {
        "severity_learning": [
            {"epoch": epoch, "loss": fmean(each[:epoch][-1] for each in losses)}
            for epoch in range(1, max(map(len, losses), default=0) + 1)
        ],
        "severity_confusion": [
            {"actual": actual, "predicted": predicted}
            for actual, row in zip(classes, pooled.confusion, strict=True)
            for predicted, count in zip(classes, row, strict=True)
            for _ in range(count)
        ],
    }


def _departures(used: dict[str, Any]) -> list[str]:
    """The training settings that are not the paper's."""
    return [
        "other augmentations" if name == "augmentation" else f"{name} {used[name]} (paper: {value or 'all'})"
        for name, value in ConvLstmTraining().model_dump(mode="json", exclude=_NOT_THE_PAPERS).items()
        if used[name] != value
    ]


def _finding(title: str, pooled: Agreement) -> Finding:
    value, _, limits = interval(pooled.kappa).partition(" ")
    hands = counted(pooled.count, "hand")
    detail = f"95% interval {limits.strip('()')}; {hands}" if limits else f"{hands}; {_NO_INTERVAL}"
    return Finding(f"κ {value}", f"{title} against the clinician", detail)


def _metrics(found: ModelStatistics) -> dict[str, float | None]:
    metrics = {"hands": found.hands, "failed": sum(found.failures.values()), "spearman": found.spearman.value}
    metrics |= {"kappa": None, "balanced_accuracy": None}
    if found.pooled and found.held_out and found.asymmetry:
        metrics |= {
            "kappa": found.pooled.kappa.value,
            "kappa_low": found.pooled.kappa.low,
            "kappa_high": found.pooled.kappa.high,
            "balanced_accuracy": found.pooled.balanced_accuracy.value,
            "holdout_kappa": found.held_out.kappa.value,
            "asymmetry_kappa": found.asymmetry.kappa.value,
        }
    if found.calibration:
        metrics["brier"] = found.calibration.brier.value
    return metrics | {f"auc_from_class_{cut}": each.auc.value for cut, each in enumerate(found.roc, 1)}
