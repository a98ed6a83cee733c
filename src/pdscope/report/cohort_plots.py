"""The cohort's figures. Each dot is a hand or a recording, and opens its page."""

from itertools import cycle, pairwise
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from pdscope.analyses.cohort.comparisons import RATINGS, SIZE, SMALLEST_CM, rating_counts
from pdscope.core.signal import BAND_HZ
from pdscope.report.figures import confusion_matrix, linked_dots, new_figure, svg
from pdscope.report.html import GREEN, GREY, INK, PINK, SIDE_COLOURS, SKY, YELLOW
from pdscope.tremor.rating import THRESHOLDS_CM

_CROWD = 400  # dots or lines
_GROUP_COLOURS = (GREEN, PINK, INK, YELLOW, SKY, GREY)  # blue and orange always mean left and right


def size_and_frequency(hands: pd.DataFrame) -> Markup:
    figure, axes = new_figure()
    groups = hands.diagnosis.fillna("not given") if hands.diagnosis.notna().any() else hands.hand
    _dots(axes, hands, hands.frequency_hz, hands[SIZE], groups)
    _size_axis(axes, hands[SIZE])
    axes.set(xlabel="Frequency (Hz)", xlim=(BAND_HZ[0] - 0.5, BAND_HZ[1] + 0.5))
    return _finish(figure)


def size_by_task(hands: pd.DataFrame) -> Markup:
    figure, axes = new_figure()
    places, tasks = pd.factorize(hands.task, sort=True)
    _dots(axes, hands, places + _spread(hands), hands[SIZE], hands.hand)
    _size_axis(axes, hands[SIZE])
    _category_axis(axes, "Task", list(tasks))
    return _finish(figure)


def left_against_right(pairs: pd.DataFrame) -> Markup:
    figure, axes = new_figure()
    left, right = pairs[f"{SIZE}_left"], pairs[f"{SIZE}_right"]
    tips = (
        pairs.apply(_label, axis=1)
        + left.map(": left {:.2f} cm".format)
        + right.map(", right {:.2f} cm".format)
    )
    _dots(
        axes, pairs.assign(tip=tips, tremor=pairs.tremor_left | pairs.tremor_right), left, right, pairs.task
    )
    _equal_axes(
        axes, pd.concat([left, right]), "Left hand, peak amplitude (cm)", "Right hand, peak amplitude (cm)"
    )
    return _finish(figure)


def size_along(series: pd.DataFrame, label: str) -> Markup:
    """A line for each series, along its `when`: numbers, or categories in order."""
    figure, axes = new_figure()
    x = series.when
    if isinstance(x.dtype, pd.CategoricalDtype):
        x = x.cat.remove_unused_categories()
        _category_axis(axes, label, list(x.cat.categories))
        x = x.cat.codes
    axes.set_xlabel(label)
    points = np.column_stack([x, series[SIZE].clip(SMALLEST_CM)])
    starts = np.flatnonzero(series.series.diff() != 0)
    colours = series.hand.iloc[starts].map(SIDE_COLOURS)
    lines = LineCollection(np.split(points, starts[1:]), colors=colours, linewidths=1.2, clip_on=False)
    lines.set(alpha=np.clip(30 / len(starts), 0.05, 0.45), rasterized=len(starts) > _CROWD)
    axes.add_collection(lines)
    _dots(axes, series, x, series[SIZE], series.hand, zorder=3)
    _size_axis(axes, series[SIZE])
    return _finish(figure)


def size_by_clinician(hands: pd.DataFrame) -> Markup:
    figure, axes = new_figure()
    _dots(axes, hands, hands.clinician_rating + 0.7 * _spread(hands), hands[SIZE], hands.hand)
    _size_axis(axes, hands[SIZE])
    _category_axis(axes, "Clinician's rating", list(range(max(4, int(hands.clinician_rating.max())) + 1)))
    return _finish(figure)


def confusion(hands: pd.DataFrame) -> Markup:
    figure, axes = new_figure()
    confusion_matrix(axes, rating_counts(hands), RATINGS)
    axes.set(xlabel="Measured rating", ylabel="Clinician's rating")
    return svg(figure)


def size_against_truth(hands: pd.DataFrame) -> Markup:
    figure, axes = new_figure()
    true = hands[f"true_{SIZE}"]
    _dots(axes, hands, true, hands[SIZE], hands.scale_source)
    _equal_axes(
        axes, pd.concat([true, hands[SIZE]]), "Drawn peak amplitude (cm)", "Measured peak amplitude (cm)"
    )
    return _finish(figure)


def frequency_against_truth(hands: pd.DataFrame) -> Markup:
    figure, axes = new_figure()
    error = hands.frequency_hz - hands.true_frequency_hz
    _dots(axes, hands, hands.true_frequency_hz, error, hands.hand)
    reach = max(0.25, 1.15 * error.abs().max())
    axes.axhline(0, color=GREY, linewidth=1, zorder=0.9)
    axes.set(xlabel="Drawn frequency (Hz)", ylabel="Measured − drawn (Hz)", ylim=(-reach, reach))
    return _finish(figure)


def _dots(
    axes: Axes, rows: pd.DataFrame, x: pd.Series, y: pd.Series, groups: pd.Series, **style: Any
) -> None:
    """A colour and a shape for each group. Rows without tremor are hollow."""
    style["s"] = 34 if len(rows) < _CROWD else 12
    x, y = (values.clip(SMALLEST_CM) if SIZE in str(values.name) else values for values in (x, y))
    tips = rows.tip if "tip" in rows else pd.Series(map(_tip, rows.itertuples()), rows.index)
    for name, colour, marker in zip(sorted(groups.unique()), cycle(_GROUP_COLOURS), cycle("osD^vPX")):
        colour = SIDE_COLOURS[name] if groups.name == "hand" else colour
        axes.scatter([], [], color=colour, marker=marker, s=26, label=name)
        hollow = {"facecolors": "white", "edgecolors": colour, "linewidths": 1}
        for tremor, look in (False, hollow | style), (True, {"facecolors": colour} | style):
            chosen = (groups == name) & (rows.tremor == tremor)
            if chosen.any():
                linked_dots(
                    axes, x[chosen], y[chosen], rows.page[chosen], tips[chosen], marker=marker, **look
                )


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


def _size_axis(axes: Axes, sizes: pd.Series) -> None:
    """Amplitude upwards, with the MDS-UPDRS rating of a tremor of that size on the right."""
    _log_scale(axes, "y", sizes)
    axes.set_ylabel("Peak amplitude (cm)")
    edges = [axes.get_ylim()[0], *THRESHOLDS_CM, axes.get_ylim()[1]]
    for rating, (low, high) in enumerate(pairwise(edges), 1):
        axes.axhspan(low, high, color=GREY, alpha=0.045 * (rating - 1), linewidth=0, zorder=0)
        place = 1.015, np.sqrt(low * high)
        axes.annotate(
            f"rated {rating}", place, xycoords=("axes fraction", "data"), color=GREY, size=8, va="center"
        )


def _equal_axes(axes: Axes, sizes: pd.Series, x_label: str, y_label: str) -> None:
    _log_scale(axes, "x", sizes)
    _log_scale(axes, "y", sizes)
    axes.plot(axes.get_xlim(), axes.get_xlim(), color=GREY, linewidth=1, zorder=0.9)
    axes.set(xlabel=x_label, ylabel=y_label)


def _category_axis(axes: Axes, label: str, names: list) -> None:
    crowded = sum(len(str(name)) + 2 for name in names) > 44
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if crowded else {}
    axes.set_xticks(range(len(names)), [str(name)[:20] for name in names], **slant)
    axes.set(xlabel=label, xlim=(-0.5, len(names) - 0.5))
    axes.grid(False, axis="x")


def _finish(figure: Figure) -> Markup:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    fitting = max(1, 66 // (5 + max(map(len, labels), default=0)))
    figure.legend(
        handles, labels, loc="outside upper center", ncols=fitting, handletextpad=0, columnspacing=1
    )
    return svg(figure)
