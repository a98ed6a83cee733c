"""The figures of the severity study, from its statistics."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pdscope.analyses.severity.models import MODELS
from pdscope.analyses.severity.results import FoldEmbedding
from pdscope.evaluation.visibility import TaskVisibility
from pdscope.report.figures import FULL, confusion_matrix, linked_dots, new_figure, svg
from pdscope.report.html import BLUE, GREY, INK, PALETTE

Models = dict[str, Any]  # each one's ModelStatistics

NAMES = {name: kind.title if kind else "Measured" for name, kind in MODELS.items()}
COLOURS = dict(zip(MODELS, cycle(PALETTE)))
_BY_SEVERITY = LinearSegmentedColormap.from_list("severity", ["#56b4e9", "#009e73", "#e69f00", "#8c1d40"])
_MARKERS = "os^Dv"


def kappas(models: Models) -> Markup:
    figure, axes = new_figure()
    for place, (model, found) in enumerate(models.items()):
        folds = [value for fold in found.folds.values() if (value := fold.kappa.value) is not None]
        axes.plot(folds, [place + 0.25] * len(folds), "o", color=COLOURS[model], alpha=0.45, ms=4.5, mew=0)
        pooled = found.pooled.kappa
        if pooled.low is not None:
            axes.hlines(place, pooled.low, pooled.high, COLOURS[model], lw=2.5)
        if pooled.value is not None:
            axes.plot(pooled.value, place, "o", color=COLOURS[model], ms=9, mec="white")
    axes.axvline(0, color=GREY, lw=1)
    axes.set_yticks(range(len(models)), [NAMES[model] for model in models])
    axes.set(xlabel="Linear kappa with the clinician", ylim=(len(models) - 0.4, -0.6))
    axes.set_xlim(min(axes.get_xlim()[0], -0.05), 1.02)
    axes.grid(False, axis="y")
    return svg(figure)


def matrices(models: Models, part: str, names: Sequence[str]) -> Markup:
    """The confusion matrix of each model's `pooled` or `asymmetry`, shaded by the share of each row."""
    shown = {model: each for model, found in models.items() if (each := getattr(found, part)).count}
    figure, panels = new_figure((FULL[0], 2.5), ncols=len(shown), squeeze=False)
    for axes, (model, agreement) in zip(panels[0], shown.items(), strict=True):
        confusion_matrix(axes, agreement.confusion, names)
        axes.set_xlabel(NAMES[model])
    panels[0, 0].set_ylabel("Clinician")
    return svg(figure)


def roc_curves(models: Models, cuts: Sequence[str]) -> Markup:
    figure, panels = new_figure(FULL, ncols=len(cuts), squeeze=False, sharey=True)
    for number, (axes, cut) in enumerate(zip(panels[0], cuts, strict=True)):
        curves = {model: found.roc[number] for model, found in models.items()}
        for model, curve in curves.items():
            if (area := curve.auc.value) is not None:
                rates = curve.false_positive_rate, curve.true_positive_rate
                axes.plot(*rates, color=COLOURS[model], label=f"{NAMES[model]}, {area:.2f}", clip_on=False)
        if axes.lines:
            axes.legend(loc="lower right", handlelength=1)
        else:
            axes.text(0.5, 0.75, "No hands on one side", ha="center", color=GREY)
        axes.axvline(0.05, color=GREY, lw=1, ls=":")
        _unit_square(axes, "1 − specificity")
        axes.set_title(cut)
    panels[0, 0].set_ylabel("Sensitivity")
    return svg(figure)


def reliability(models: Models) -> Markup:
    figure, axes = new_figure()
    for marker, (model, found) in zip(cycle(_MARKERS), models.items()):
        bins = found.calibration
        axes.plot(bins.stated, bins.observed, color=COLOURS[model], lw=1.2)
        sizes = 10 + 150 * np.array(bins.counts) / sum(bins.counts)
        style = {"marker": marker, "label": NAMES[model], "clip_on": False, "zorder": 3}
        axes.scatter(bins.stated, bins.observed, sizes, COLOURS[model], **style)
    _unit_square(axes, "Probability stated")
    axes.set_ylabel("Share that came true")
    axes.legend(loc="upper left")
    return svg(figure)


def losses(histories: Sequence[list[dict]]) -> Markup:
    figure, axes = new_figure()
    for number, history in enumerate(histories):
        epochs = [epoch["number"] for epoch in history]
        for name, label, colour in ("loss", "Training", GREY), ("validation_loss", "Validation", BLUE):
            values = np.array([epoch[name] for epoch in history], float)
            axes.plot(epochs, values, color=colour, lw=1, alpha=0.6, label=None if number else label)
        if checked := [epoch for epoch in history if epoch["validation_loss"] is not None]:
            kept = min(checked, key=lambda epoch: epoch["validation_loss"])
            axes.plot(kept["number"], kept["validation_loss"], "o", color=BLUE, mec="white", zorder=3)
    axes.set(xlabel="Epoch", ylabel="Cross-entropy", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(loc="lower left", ncols=2)
    return svg(figure)


def treatments(models: Models) -> Markup:
    """The clinician's bars are those beside the first model."""
    figure, axes = new_figure((FULL[0], 3.1))
    bars = [(next(iter(models)), "clinician"), *((model, "model") for model in models)]
    names = list(dict.fromkeys(e.treatment for found in models.values() for e in found.treatment.effects))
    width = 0.8 / len(bars)
    for place, (model, rater) in enumerate(bars):
        effects = [each for each in models[model].treatment.effects if each.rater == rater]
        colour, label = ("#c3cad2", "Clinician") if rater == "clinician" else (COLOURS[model], NAMES[model])
        if effects:
            x = [names.index(each.treatment) - 0.4 + (place + 0.5) * width for each in effects]
            errors = np.array([each.standard_error for each in effects], float)
            means = [each.mean for each in effects]
            style = {"color": colour, "label": label, "error_kw": {"lw": 1, "ecolor": INK}}
            axes.bar(x, means, 0.9 * width, yerr=errors, **style)
    axes.axhline(0, color=GREY, lw=1)
    axes.set_xticks(range(len(names)), [name[0].upper() + name[1:] for name in names])
    axes.set_ylabel("Improvement on baseline")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(False, axis="x")
    figure.legend(loc="outside upper left", ncols=len(bars))
    return svg(figure)


def embedding(found: FoldEmbedding, classes: Sequence[str]) -> Markup:
    figure, axes = new_figure()
    points, turn = np.array(found.points), np.linspace(0, 2 * np.pi, 80)
    colours = _BY_SEVERITY(np.linspace(0, 1, len(classes)))
    for label, name in enumerate(classes):
        if rows := [row for row, hand in enumerate(found.hands) if hand.clinician == name]:
            hands = [found.hands[row] for row in rows]
            tips = [f"{h.participant}, {h.hand}: clinician {name}, model {h.conv_lstm}" for h in hands]
            style = {"color": colours[label], "marker": _MARKERS[label % len(_MARKERS)], "label": name}
            x, y = points[rows].T
            linked_dots(axes, x, y, [hand.page for hand in hands], tips, zorder=3, **style)
    for each in found.envelopes:
        edge = each.centre + np.column_stack([np.cos(turn), np.sin(turn)]) @ np.linalg.cholesky(each.shape).T
        axes.plot(*edge.T, color=colours[each.label], lw=1)
    if found.outliers:
        rings = colours[[classes.index(found.hands[row].clinician) for row in found.outliers]]
        axes.scatter(*points[found.outliers].T, 150, facecolors="none", edgecolors=rings, linewidths=1.5)
    axes.set(xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2")
    figure.legend(loc="outside right center", title="Clinician")
    return svg(figure)


def visibility(tasks: Sequence[TaskVisibility]) -> Markup:
    figure, axes = new_figure()
    for place, task in enumerate(tasks):
        spread = np.random.default_rng(0).uniform(-0.15, 0.15, len(task.values))
        style = {"ms": 4.5, "mew": 0, "alpha": 0.55, "rasterized": len(spread) > 300}
        axes.plot(place + spread, task.values, "o", color=GREY if place else BLUE, **style)
        axes.hlines(np.mean(task.values), place - 0.25, place + 0.25, INK, zorder=3)
    axes.set_xticks(range(len(tasks)), [task.task for task in tasks])
    axes.set(ylabel="Visibility of the hand points (0 to 1)", xlim=(-0.6, len(tasks) - 0.4))
    axes.grid(False, axis="x")
    return svg(figure)


def _unit_square(axes: Axes, label: str) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, lw=1, ls="--", zorder=1)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel=label)
