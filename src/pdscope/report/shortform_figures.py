"""The short form's figures."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pdscope.analyses.shortform.results import KINDS, CurvePoint, Fit, Json, RankedForm
from pdscope.report.figures import FULL, HALF, new_figure, svg
from pdscope.report.html import BLUE, GREY, INK, ORANGE, PINK

KIND_COLOURS = {"any_item": INK, "remote": PINK}  # dark and light, which any eye tells apart
SET_COLOURS = {"training": BLUE, "validation": ORANGE}
FEWEST_IN_A_BOX = 5
MOST_BOXES = 45
MOST_BARS = 60

Predictions = Mapping[str, pd.DataFrame]  # one form's rows of `ShortFormAnalysis.predictions`, by data set


def totals(sets: Predictions) -> Markup:
    figure, axes = new_figure(HALF)
    edges = _edges(np.concatenate([rows.total for rows in sets.values()]))
    for name, rows in sets.items():
        shares = _histogram(axes, rows.total, edges, SET_COLOURS[name], alpha=0.15)
        axes.stairs(shares, edges, color=SET_COLOURS[name], linewidth=1.5, label=name)
    axes.set(xlabel="Total (points)")
    axes.legend()
    return svg(figure)


def item_means(training: Mapping[str, float], validation: Mapping[str, float]) -> Markup:
    figure, axes = new_figure(HALF)
    x, y = np.array([(mean, validation[item]) for item, mean in training.items()]).T
    axes.axline((x.min(), x.min()), slope=1, color=GREY, linewidth=1)
    axes.scatter(x, y, s=22, color=BLUE, alpha=0.8, linewidths=0)
    for at in np.argsort(-np.abs(y - x))[:3]:
        offset, side = ((-5, 2), "right") if y[at] > x[at] else ((4, -9), "left")
        name = _short(list(training)[at])
        axes.annotate(name, (x[at], y[at]), offset, textcoords="offset points", ha=side, size=9)
    axes.margins(0.08)
    axes.set(xlabel="Item's mean in training (points)", ylabel="Item's mean in validation (points)")
    return svg(figure)


def distributions(panels: Mapping[str, Json], marks: Mapping[str, RankedForm]) -> Markup:
    """A histogram over subsets for each metric, with the best forms marked."""
    figure, row = new_figure((FULL[0], 3.1), ncols=len(panels), squeeze=False)
    titles = {"evs": "Explained variance", "pearson": "Pearson's r", "spearman": "Spearman's rho"}
    for axes, (metric, spread) in zip(row[0], panels.items(), strict=True):
        density = np.array(spread["counts"]) / np.diff(spread["edges"])
        axes.stairs(density, spread["edges"], fill=True, color=BLUE, alpha=0.55)
        for (kind, best), dashes in zip(marks.items(), ("-", "--"), strict=False):
            label = f"best {KINDS[kind]}"
            axes.axvline(getattr(best, metric), color=KIND_COLOURS[kind], linestyle=dashes, label=label)
        axes.set(xlabel=titles[metric], yticks=[], title=f"{spread['subsets']:,} subsets")
        axes.spines["left"].set_visible(False)
    figure.legend(*row[0, 0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return svg(figure)


def item_shares(series: Mapping[str, tuple[str, Mapping[str, float]]], starred: list[str]) -> Markup:
    """Bars by item, for each named series of (colour, shares)."""
    figure, axes = new_figure((FULL[0], 3.1))
    items = list(next(iter(series.values()))[1])
    highest = sorted(items, key=lambda item: -max(shares[item] for _, shares in series.values()))[:MOST_BARS]
    items, width = [item for item in items if item in highest], 0.8 / len(series)
    for at, (name, (colour, shares)) in enumerate(series.items()):
        places = np.arange(len(items)) + (at - (len(series) - 1) / 2) * width
        axes.bar(places, [shares[item] for item in items], width, color=colour, label=name)
    axes.set_xticks(range(len(items)), list(map(_short, items)), rotation=90, size=8.5, color=GREY)
    for label, item in zip(axes.get_xticklabels(), items, strict=True):
        label.set(**{"weight": "bold", "color": INK} if item in starred else {})
    axes.set(xlim=(-0.7, len(items) - 0.3), ylim=(0, 1), ylabel="Share that hold the item")
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.grid(False, axis="x")
    if len(series) > 1:
        figure.legend(loc="outside upper right", ncols=len(series))
    return svg(figure)


def top_forms(best: list[RankedForm], remote: RankedForm | None) -> Markup:
    figure, axes = new_figure(HALF)

    def draw(places: Any, forms: list[RankedForm], kind: str) -> None:
        low, high = np.array([(form.evs_low, form.evs_high) for form in forms], float).T
        axes.vlines(places, low, high, color=KIND_COLOURS[kind], alpha=0.55 if kind == "any_item" else 1)
        axes.plot(places, [form.evs for form in forms], "o", markersize=3.5, color=KIND_COLOURS[kind])

    draw(range(1, len(best) + 1), best, "any_item")
    ranks = (1, *MaxNLocator(4, integer=True).tick_values(0, len(best)))
    ticks: dict[float, str] = {int(rank): str(int(rank)) for rank in ranks if 0 < rank <= len(best)}
    if remote and remote.rank:
        place = remote.rank if remote.rank <= len(best) else len(best) * 1.17 + 0.5
        draw([place], [remote], "remote")
        ticks = {at: text for at, text in ticks.items() if abs(at - place) > len(best) / 10}
        ticks[place] = f"{remote.rank:,}\nremote"
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set(xlabel="Rank among all subsets", ylabel="Explained variance")
    return svg(figure)


def two_forms(remote: pd.Series, any_item: pd.Series) -> Markup:
    figure, axes = new_figure(HALF)
    points, counts = np.unique(np.column_stack([remote, any_item]), axis=0, return_counts=True)
    sizes = (4 if len(remote) > 500 else 20) + 50 * (counts - 1) / max(counts.max() - 1, 4)
    axes.scatter(*points.T, s=sizes, color=BLUE, alpha=0.6, linewidths=0, rasterized=True)
    axes.set(xlabel="Remote form's score (points)", ylabel="Any-item form's score (points)")
    return svg(figure)


def boxes(sets: Predictions) -> Markup | None:
    """The total at each score, or None where no score has enough assessments."""
    figure, axes = new_figure(FULL)
    step = max(np.ceil(np.ptp(np.concatenate([rows.score for rows in sets.values()])) / MOST_BOXES), 1)
    width, drawn = 0.8 * step / len(sets), False
    for at, (name, rows) in enumerate(sets.items()):
        level = np.round(rows.score / step) * step
        levels = [value for value in np.unique(level) if (level == value).sum() >= FEWEST_IN_A_BOX]
        if not levels:
            continue
        drawn, line = True, {"color": SET_COLOURS[name], "linewidth": 1}
        axes.boxplot(
            [rows.total[level == value] for value in levels],
            positions=np.array(levels) + (at - (len(sets) - 1) / 2) * width,
            widths=width * 0.85,
            whis=(2.5, 97.5),
            showfliers=False,
            showcaps=False,
            manage_ticks=False,
            patch_artist=True,
            boxprops={"facecolor": (SET_COLOURS[name], 0.3), "edgecolor": SET_COLOURS[name]},
            whiskerprops=line,
            medianprops=line | {"linewidth": 1.8},
        )
    axes.set(xlabel="Short form's score (points)", ylabel="Total (points)")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    _legend(axes, sets)
    return svg(figure) if drawn else None


def diagnostics(sets: Predictions, fits: Mapping[str, Fit]) -> Markup:
    """For each data set: total against estimate, the residuals, and Bland and Altman's plot."""
    size = (FULL[0], 2.9 * len(sets))
    figure, grid = new_figure(size, nrows=len(sets), ncols=3, squeeze=False, sharex="col", sharey="col")
    edges = _edges(np.concatenate([rows.total - rows.estimate for rows in sets.values()]))
    for (scatter, histogram, altman), (name, rows) in zip(grid, sets.items(), strict=True):
        colour, fit, error = SET_COLOURS[name], fits[name], rows.total - rows.estimate
        _against_identity(scatter, rows.estimate, rows.total, colour)
        scatter.set(xlabel="Estimated total (points)", ylabel=f"Total, {name} (points)")
        _histogram(histogram, error, edges, colour, alpha=0.6)
        histogram.axvline(0, color=INK, linewidth=1)
        histogram.set(xlabel="Total − estimate (points)")
        _dots(altman, (rows.estimate + rows.total) / 2, error, colour)
        for level in (fit.mean_residual.value, *fit.limits):
            altman.axhline(level, color=INK, linewidth=1, linestyle="--" if level in fit.limits else "-")
        altman.set(xlabel="Mean of total and estimate (points)", ylabel="Total − estimate (points)")
    for axes in grid[:-1].ravel():
        axes.set_xlabel("")
    return svg(figure)


def curve(curves: Mapping[str, list[CurvePoint]]) -> Markup:
    figure, axes = new_figure(HALF)
    for kind, points in curves.items():
        lengths = [point.length for point in points]
        for field, style, name in (("evs", "o-", "training"), ("validation_evs", "o--", "validation")):
            values = np.array([getattr(point, field) for point in points], float)
            if np.isfinite(values).any():
                face, label = "white" if name == "validation" else None, f"{KINDS[kind]}, {name}"
                axes.plot(lengths, values, style, color=KIND_COLOURS[kind], ms=4.5, mfc=face, label=label)
    axes.set(xlabel="Items in the form", ylabel="Explained variance")
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=True))
    axes.legend(loc="lower right")
    return svg(figure)


def change(sets: Predictions) -> Markup:
    figure, axes = new_figure(HALF)
    for name, rows in sets.items():
        _against_identity(axes, rows.estimate_change, rows.total_change, SET_COLOURS[name])
    axes.set(xlabel="Change in the estimate (points)", ylabel="Change in the total (points)")
    _legend(axes, sets)
    return svg(figure)


def _histogram(axes: Axes, values: pd.Series, edges: np.ndarray, colour: str, alpha: float) -> np.ndarray:
    shares = np.histogram(values, edges)[0] / len(values)
    axes.stairs(shares, edges, fill=True, color=colour, alpha=alpha)
    axes.set_ylabel("Share of assessments")
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    return shares


def _legend(axes: Axes, sets: Predictions) -> None:
    patches = [Patch(color=SET_COLOURS[name], alpha=0.6, label=name) for name in sets]
    axes.legend(handles=patches, loc="upper left")


def _against_identity(axes: Axes, x: pd.Series, y: pd.Series, colour: str) -> None:
    _dots(axes, x, y, colour)
    axes.axline((x.mean(), x.mean()), slope=1, color=INK, linewidth=1)


def _dots(axes: Axes, x: pd.Series, y: pd.Series, colour: str) -> None:
    alpha = float(np.clip(9 / np.sqrt(len(x)), 0.1, 0.8))
    axes.scatter(x, y, s=12 if len(x) > 100 else 24, color=colour, alpha=alpha, linewidths=0, rasterized=True)


def _edges(values: np.ndarray) -> np.ndarray:
    """Bins of a whole width where the values are whole, since others would draw a comb."""
    bars = int(np.clip(np.sqrt(len(values)), 6, 30))
    if (values % 1).any():
        return np.histogram_bin_edges(values, bars)
    width = max(np.ceil(np.ptp(values) / bars), 1)
    return np.arange(values.min() - 0.5, values.max() + width, width)


def _short(item: str) -> str:
    return item if len(item) <= 16 else f"{item[:7]}…{item[-8:]}"
