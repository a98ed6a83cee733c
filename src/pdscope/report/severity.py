"""The report's section on tremor severity, and its metrics."""

from statistics import fmean
from typing import Any

from pdscope.analyses.severity.settings import NAMES, SeveritySettings
from pdscope.evaluation.bootstrap import FEWEST_PARTICIPANTS
from pdscope.evaluation.embedding import FEWEST_IN_CLASS, FEWEST_POINTS
from pdscope.evaluation.roc import FEWEST_NEGATIVES
from pdscope.report.html import counted, number, render
from pdscope.report.section import Finding, Section

Json = dict[str, Any]

_TITLE = "Tremor severity"
_NO_INTERVAL = "too few or too alike for an interval"
_NOT_THE_PAPERS = {"batch_size", "seed", "device", "inputs", "precision"}  # the paper gives no value


def severity_section(statistics: Json) -> Section:
    if statistics["needs"]:
        return Section(name="severity", title=_TITLE, needs=statistics["needs"])
    models, classes = statistics["models"], statistics["classes"]
    scored = {model: found for model, found in models.items() if "pooled" in found and found["hands"]}
    groups = {
        part: {m: found for m, found in scored.items() if found.get(part)} for part in ("roc", "treatment")
    }
    cuts = [
        f"{', '.join(classes[:cut])} against {', '.join(classes[cut:])}" for cut in range(1, len(classes))
    ]
    body = render(
        "severity.html",
        s=statistics,
        scored=scored,
        stating=groups["roc"],
        treated=groups["treatment"],
        cuts=cuts,
        plots=_plots(statistics, scored, groups["roc"], groups["treatment"], cuts),
        departures=_departures(statistics["settings"]),
        names=NAMES,
        interval=_interval,
        p_value=lambda p: "< 0.0001" if p is not None and p < 1e-4 else number(p, 4),
        fewest={
            "people": FEWEST_PARTICIPANTS,
            "negatives": FEWEST_NEGATIVES,
            "points": FEWEST_POINTS,
            "in_class": FEWEST_IN_CLASS,
        },
    )
    return Section(
        name="severity",
        title=_TITLE,
        generated=statistics["generated"],
        findings=[
            _finding(model, found["pooled"])
            for model, found in scored.items()
            if found["pooled"]["kappa"]["value"] is not None
        ],
        body=body,
        metrics={model: _metrics(found) for model, found in models.items()},
        plots=_plot_rows(statistics) if "conv_lstm" in scored else {},
    )


def _histories(statistics: Json) -> list[list[Json]]:
    """The network's epochs in each of the folds, without those that leave a site out."""
    trained = statistics["models"].get("conv_lstm", {}).get("history", {})
    return [history for fold, history in trained.items() if history and fold in statistics["folds"]]


def _plot_rows(statistics: Json) -> dict[str, list[Json]]:
    """The network's results for `dvc plots`. A fold that has stopped keeps its last loss."""
    classes, counts = statistics["classes"], statistics["models"]["conv_lstm"]["pooled"]["confusion"]
    losses = [[epoch["validation_loss"] for epoch in history] for history in _histories(statistics)]
    losses = [each for each in losses if None not in each]
    return {
        "severity_learning": [
            {"epoch": epoch, "loss": fmean(each[:epoch][-1] for each in losses)}
            for epoch in range(1, max(map(len, losses), default=0) + 1)
        ],
        "severity_confusion": [
            {"actual": actual, "predicted": predicted}
            for actual, row in zip(classes, counts, strict=True)
            for predicted, count in zip(classes, row, strict=True)
            for _ in range(count)
        ],
    }


def _plots(statistics: Json, scored: Json, stating: Json, treated: Json, cuts: list[str]) -> Json:
    from pdscope.report import severity_figures as draw  # not for a study without ratings

    classes, embeddings, tasks = statistics["classes"], statistics["embeddings"], statistics["visibility"]
    confusions = {model: found["pooled"]["confusion"] for model, found in scored.items()}
    sides = {m: found["asymmetry"]["confusion"] for m, found in scored.items() if found["asymmetry"]["count"]}
    histories = _histories(statistics)
    return {
        "kappas": scored and draw.kappas(scored),
        "confusions": scored and draw.matrices(confusions, classes),
        "roc": stating and draw.roc_curves(stating, cuts),
        "reliability": stating and draw.reliability(stating),
        "losses": histories and draw.losses(histories),
        "asymmetry": sides and draw.matrices(sides, ["R < L", "R = L", "R > L"]),
        "treatments": treated and draw.treatments(treated),
        "embedding": embeddings and draw.embedding(embeddings[0], classes),
        "visibility": len(tasks) > 1 and draw.visibility(tasks),
    }


def _departures(settings: Json) -> list[str]:
    """The training settings that are not the paper's."""
    paper = SeveritySettings().training.model_dump(mode="json", exclude=_NOT_THE_PAPERS)
    used = settings["training"]
    return [
        "other augmentations" if name == "augmentation" else f"{name} {used[name]} (paper: {value or 'all'})"
        for name, value in paper.items()
        if used[name] != value
    ]


def _interval(estimate: Json, digits: int = 2) -> str:
    """`0.52 (0.41 to 0.60)`, or as much of it as there is."""
    value, low, high = (
        number(None if each is None else round(each, digits) + 0.0, digits).replace("-", "−")
        for each in (estimate["value"], estimate["low"], estimate["high"])
    )
    return value if estimate["low"] is None else f"{value} ({low} to {high})"


def _finding(model: str, pooled: Json) -> Finding:
    value, _, interval = _interval(pooled["kappa"]).partition(" ")
    hands = counted(pooled["count"], "hand")
    detail = f"95% interval {interval.strip('()')}; {hands}" if interval else f"{hands}; {_NO_INTERVAL}"
    return Finding(value=f"κ {value}", label=f"{NAMES[model]} against the clinician", detail=detail)


def _metrics(found: Json) -> Json:
    metrics = {
        "hands": found["hands"],
        "failed": sum(found["failures"].values()),
        "spearman": found["spearman"]["value"],
        "kappa": None,
        "balanced_accuracy": None,
    }
    if pooled := found.get("pooled"):
        metrics |= {
            "kappa": pooled["kappa"]["value"],
            "kappa_low": pooled["kappa"]["low"],
            "kappa_high": pooled["kappa"]["high"],
            "balanced_accuracy": pooled["balanced_accuracy"]["value"],
            "holdout_kappa": found["held_out"]["kappa"]["value"],
            "asymmetry_kappa": found["asymmetry"]["kappa"]["value"],
        }
    if "roc" in found:
        metrics["brier"] = found["calibration"]["brier"]["value"]
        metrics |= {f"auc_from_class_{cut}": each["auc"]["value"] for cut, each in enumerate(found["roc"], 1)}
    return metrics
