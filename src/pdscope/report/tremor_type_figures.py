"""The figures of the tremor-type and tremor-level sections."""

from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import PercentFormatter

from pdscope.analyses.tremor_type.recipe import WRISTS
from pdscope.analyses.tremor_type.statistics import PARTICIPANT_VERDICT, Scores
from pdscope.analyses.tremor_type.targets import TARGETS
from pdscope.report.figures import FULL, HALF, confusion_matrix, new_figure, svg
from pdscope.report.html import BLUE, FAINT, GREY, INK, ORANGE, PALETTE

_COLOURS = {"spa_pta": BLUE, "spa_pta_temporal": ORANGE, PARTICIPANT_VERDICT: ORANGE}
# A seated person who faces the reader, in `NODES` order. y runs downwards.
SEATED = np.array(
    [(-0.82, 0.25), (-0.66, -0.2), (-0.36, -0.62), (0, -0.66), (0.36, -0.62), (0.66, -0.2), (0.82, 0.25)]
)


def accuracies(panels: Mapping[str, list[Scores]]) -> Markup:
    """For each target, its chance level and each model's accuracy."""
    names = list(dict.fromkeys(each.title for models in panels.values() for each in models))
    size = FULL[0], 0.9 + 0.3 * len(names)
    figure, grid = new_figure(size, ncols=len(panels), sharey=True, squeeze=False)
    for axes, (target, models) in zip(grid[0], panels.items(), strict=True):
        for each in models:
            row, accuracy, colour = names.index(each.title), each.accuracy, _COLOURS.get(each.name, GREY)
            if accuracy.low is not None:
                axes.hlines(row, accuracy.low, accuracy.high, colour, linewidth=2, alpha=0.45)
            axes.plot(accuracy.value, row, "o", color=colour, clip_on=False)
        axes.axvline(models[0].chance, color=INK, linestyle="--", linewidth=1)
        axes.set(title=TARGETS[target].title, xlim=(0, 1), ylim=(len(names) - 0.5, -0.5), xlabel="Accuracy")
        axes.set_yticks(range(len(names)), names)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="y", visible=False)
    return svg(figure)


def confusions(models: Sequence[Scores], classes: Sequence[str]) -> Markup:
    figure, grid = new_figure((FULL[0], 1.7 + 0.27 * len(classes)), ncols=len(models), squeeze=False)
    for axes, each in zip(grid[0], models, strict=True):
        confusion_matrix(axes, each.confusion, classes)
        axes.set(title=each.title, xlabel="Predicted", ylabel="In the sheet")
    return svg(figure)


def attention(panels: Mapping[str, list[float]]) -> Markup:
    """Each node's share of attention. The posture is fixed, since arms held forward would overlap."""
    figure, grid = new_figure((FULL[0], 2.9), ncols=len(panels), squeeze=False)
    for axes, (title, shares) in zip(grid[0], panels.items(), strict=True):
        _body(axes, SEATED)
        style = {"c": shares, "cmap": "Oranges", "vmin": 0, "vmax": 0.3, "edgecolors": ORANGE, "zorder": 3}
        axes.scatter(*SEATED.T, s=170 + 2400 * np.array(shares), **style)
        for (x, y), share in zip(SEATED, shares, strict=True):
            label, colour = f"{100 * share:.0f}", "white" if share > 0.19 else INK
            axes.text(x, y, label, ha="center", va="center", fontsize=9, color=colour, zorder=4)
        axes.set(title=title)
    return svg(figure)


def trajectories(stretches: Mapping[str, list], fps: float) -> Markup:
    """Each source's skeleton in every frame, overlaid, and its more restless wrist over time."""
    figure, (body, trace) = new_figure(FULL, ncols=2, width_ratios=(2, 3))
    first = np.array(next(iter(stretches.values())))
    speeds = np.diff(first[:, WRISTS, :2], axis=0).std(axis=0)
    side, axis = np.unravel_index(speeds.argmax(), speeds.shape)
    _body(body, np.median(first[:, : len(SEATED), :2], axis=0))
    for (title, stretch), colour in zip(stretches.items(), PALETTE, strict=False):
        places = np.array(stretch)[:, : len(SEATED)]
        body.add_collection(LineCollection(list(places), colors=colour, alpha=0.05, rasterized=True))
        path = (100, -100)[axis] * places[:, WRISTS[side], axis]
        trace.plot(np.arange(len(path)) / fps, path - path.mean(), color=colour, label=title, linewidth=1.2)
    trace.set(xlabel="Time, s", ylabel="Position, % of the trunk's length")
    trace.set_title(f"{('Right', 'Left')[side]} wrist, {('sideways', 'up and down')[axis]}")
    figure.legend(loc="outside lower center", ncols=3)
    return svg(figure)


def frequencies(pairs: Mapping[str, list[tuple[float, float]]], reference: str) -> Markup:
    figure, axes = new_figure(HALF)
    axes.fill_between([3, 12], [2, 11], [4, 13], color=FAINT, linewidth=0)
    for (title, points), marker in zip(pairs.items(), "ox+^sv", strict=False):
        axes.scatter(*np.reshape(points, (-1, 2)).T, marker=marker, label=title, alpha=0.8, clip_on=False)
    axes.set(xlim=(3, 12), ylim=(3, 12), xlabel=f"{reference}, Hz", ylabel="Wrist in the poses, Hz")
    axes.legend(loc="lower right")
    return svg(figure)


def _body(axes: Axes, places: np.ndarray) -> None:
    """A pale figure behind the joints."""
    right, neck, left = places[2:5]
    across = (left - right) / 2
    trunk = np.array([right, left, -neck / 2 + 0.75 * across, -neck / 2 - 0.75 * across])
    axes.fill(*trunk.T, color=FAINT, alpha=0.7, linewidth=0)
    turn = np.linspace(0, 2 * np.pi, 40)
    head = 1.45 * neck[0] + 0.15 * np.cos(turn), 1.45 * neck[1] + 0.18 * np.sin(turn)
    axes.fill(*head, color=FAINT, linewidth=0)
    axes.plot(*places.T, color=GREY, linewidth=1.2)
    reach = max(np.abs(places[:, 0]).max() + 0.2, 0.8)
    bottom, top = max(places[:, 1].max() + 0.2, 0.45), min(places[:, 1].min() - 0.2, -1.2)
    axes.set(xlim=(-reach, reach), ylim=(bottom, top), aspect=1)
    axes.set_axis_off()
