"""The cohort's figures. Each dot is a hand or a recording, and opens its page."""

from collections.abc import Sequence
from itertools import cycle, pairwise
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from pdscope.analyses.cohort.comparisons import RATINGS, SIZE, SMALLEST_CM, rating_counts
from pdscope.core.signal import BAND_HZ
from pdscope.report.figures import confusion_matrix, linked_dots, new_figure, svg
from pdscope.report.html import GREEN, GREY, INK, PINK, SIDE_COLOURS, SKY, YELLOW
from pdscope.tremor.rating import THRESHOLDS_CM

_CROWD = 400  # dots or lines
_GROUP_COLOURS = (GREEN, PINK, INK, YELLOW, SKY, GREY)  # blue and orange always mean left and right


def size_and_frequency(hands: pd.DataFrame) -> Markup:
    groups = hands.diagnosis.fillna("not given") if hands.diagnosis.notna().any() else hands.hand
    axes = _sizes(hands, hands.frequency_hz, groups)
    return _finish(axes, xlabel="Frequency (Hz)", xlim=(BAND_HZ[0] - 0.5, BAND_HZ[1] + 0.5))


def size_by_task(hands: pd.DataFrame) -> Markup:
    places, tasks = pd.factorize(hands.task, sort=True)
    axes = _sizes(hands, places + _spread(hands), hands.hand)
    _category_axis(axes, tasks)
    return _finish(axes, xlabel="Task")


def left_against_right(pairs: pd.DataFrame) -> Markup:
    left, right = pairs[f"{SIZE}_left"], pairs[f"{SIZE}_right"]
    sizes = left.map(": left {:.2f} cm".format) + right.map(", right {:.2f} cm".format)
    tips, tremor = pairs.apply(_label, axis=1) + sizes, pairs.tremor_left | pairs.tremor_right
    axes = _size_against_size(pairs.assign(tip=tips, tremor=tremor), left, right, pairs.task)
    return _finish(axes, xlabel="Left hand, peak amplitude (cm)", ylabel="Right hand, peak amplitude (cm)")


def size_along(series: pd.DataFrame, label: str) -> Markup:
    """A line for each series, along its `when`: numbers, or categories in order."""
    ordered = series.when.cat.remove_unused_categories().cat if series.when.dtype == "category" else None
    x = ordered.codes if ordered else series.when
    axes = _sizes(series, x, series.hand, zorder=3)
    if ordered:
        _category_axis(axes, ordered.categories)
    points = np.column_stack([x, series[SIZE].clip(SMALLEST_CM)])
    starts = np.flatnonzero(series.series.diff() != 0)
    colours = series.hand.iloc[starts].map(SIDE_COLOURS)
    lines = LineCollection(np.split(points, starts[1:]), colors=colours, linewidths=1.2, clip_on=False)
    lines.set(alpha=np.clip(30 / len(starts), 0.05, 0.45), rasterized=len(starts) > _CROWD)
    axes.add_collection(lines, autolim=False)
    return _finish(axes, xlabel=label)


def size_by_clinician(hands: pd.DataFrame) -> Markup:
    axes = _sizes(hands, hands.clinician_rating + 0.7 * _spread(hands), hands.hand)
    _category_axis(axes, range(max(4, int(hands.clinician_rating.max())) + 1))
    return _finish(axes, xlabel="Clinician's rating")


def confusion(hands: pd.DataFrame) -> Markup:
    figure, axes = new_figure()
    confusion_matrix(axes, rating_counts(hands), RATINGS)
    axes.set(xlabel="Measured rating", ylabel="Clinician's rating")
    return svg(figure)


def size_against_truth(hands: pd.DataFrame) -> Markup:
    axes = _size_against_size(hands, hands[f"true_{SIZE}"], hands[SIZE], hands.scale_source)
    return _finish(axes, xlabel="Drawn peak amplitude (cm)", ylabel="Measured peak amplitude (cm)")


def frequency_against_truth(hands: pd.DataFrame) -> Markup:
    error = hands.frequency_hz - hands.true_frequency_hz
    axes = _dots(hands, hands.true_frequency_hz, error, hands.hand)
    reach = max(0.25, 1.15 * error.abs().max())
    axes.axhline(0, color=GREY, linewidth=1, zorder=0.9)
    return _finish(axes, xlabel="Drawn frequency (Hz)", ylabel="Measured − drawn (Hz)", ylim=(-reach, reach))


def _dots(rows: pd.DataFrame, x: pd.Series, y: pd.Series, groups: pd.Series, **style: Any) -> Axes:
    """A new scatter plot, with a colour and a shape for each group. Rows without tremor are hollow."""
    _, axes = new_figure()
    style["s"] = 34 if len(rows) < _CROWD else 12
    x, y = (values.clip(SMALLEST_CM) if SIZE in str(values.name) else values for values in (x, y))
    tips = rows.tip if "tip" in rows else pd.Series(map(_tip, rows.itertuples()), rows.index)
    for name, colour, marker in zip(sorted(groups.unique()), cycle(_GROUP_COLOURS), cycle("osD^vPX")):
        colour = SIDE_COLOURS[name] if groups.name == "hand" else colour
        axes.scatter([], [], color=colour, marker=marker, s=26, label=name)
        hollow = {"facecolors": "white", "edgecolors": colour, "linewidths": 1}
        for tremor, look in (False, hollow | style), (True, {"facecolors": colour} | style):
            if (chosen := (groups == name) & (rows.tremor == tremor)).any():
                links = rows.page[chosen]
                linked_dots(axes, x[chosen], y[chosen], links, tips[chosen], marker=marker, **look)
    return axes


def _label(hand: Any) -> str:
    return f"{hand.participant}, {hand.task}" + (f", visit {hand.visit}" if hand.visit else "")


def _tip(hand: Any) -> str:
    """The words that a dot shows under the pointer."""
    rhythm = f" at {hand.frequency_hz:.1f} Hz" if pd.notna(hand.frequency_hz) else ""
    return f"{_label(hand)}, {hand.hand} hand: {hand.peak_amplitude_cm:.2f} cm{rhythm}"


def _spread(rows: pd.DataFrame) -> pd.Series:
    """Sideways shifts that keep dots apart, and are the same on every run."""
    return pd.Series(np.random.default_rng(0).uniform(-0.28, 0.28, len(rows)), rows.index)


def _log_scale(axes: Axes, name: str, sizes: pd.Series) -> None:
    axes.set(**{f"{name}scale": "log"})
    axes.set(**{f"{name}lim": (np.clip(sizes.min(), SMALLEST_CM, 0.1) / 1.4, max(sizes.max(), 12) * 1.5)})
    axis = getattr(axes, f"{name}axis")
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_major_locator(LogLocator(subs=(1, 3)))
    axis.set_minor_locator(NullLocator())


def _sizes(hands: pd.DataFrame, x: pd.Series, groups: pd.Series, **style: Any) -> Axes:
    """Dots with amplitude upwards, and the MDS-UPDRS rating of a tremor of that size on the right."""
    axes = _dots(hands, x, hands[SIZE], groups, **style)
    _log_scale(axes, "y", hands[SIZE])
    axes.set_ylabel("Peak amplitude (cm)")
    edges = [axes.get_ylim()[0], *THRESHOLDS_CM, axes.get_ylim()[1]]
    for rating, (low, high) in enumerate(pairwise(edges), 1):
        axes.axhspan(low, high, color=GREY, alpha=0.045 * (rating - 1), linewidth=0, zorder=0)
        place, frame = (1.015, np.sqrt(low * high)), ("axes fraction", "data")
        axes.annotate(f"rated {rating}", place, xycoords=frame, color=GREY, size=8, va="center")
    return axes


def _size_against_size(rows: pd.DataFrame, x: pd.Series, y: pd.Series, groups: pd.Series) -> Axes:
    """Dots on equal axes, with the line of equality."""
    axes = _dots(rows, x, y, groups)
    for name in "xy":
        _log_scale(axes, name, pd.concat([x, y]))
    axes.plot(axes.get_xlim(), axes.get_xlim(), color=GREY, linewidth=1, zorder=0.9)
    return axes


def _category_axis(axes: Axes, names: Sequence[object]) -> None:
    crowded = sum(len(str(name)) + 2 for name in names) > 44
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if crowded else {}
    axes.set_xticks(range(len(names)), [str(name)[:20] for name in names], **slant)
    axes.set_xlim(-0.5, len(names) - 0.5)
    axes.grid(False, axis="x")


def _finish(axes: Any, **labels_and_limits: Any) -> Markup:
    axes.set(**labels_and_limits)
    handles, labels = axes.get_legend_handles_labels()
    fitting = max(1, 66 // (5 + max(map(len, labels), default=0)))
    spacing = {"ncols": fitting, "handletextpad": 0, "columnspacing": 1}
    axes.figure.legend(handles, labels, loc="outside upper center", **spacing)
    return svg(axes.figure)
