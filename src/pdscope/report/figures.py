"""Matplotlib in the report's one style, as SVG that stands inside the page."""

import io
import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import matplotlib.style
import numpy as np
from cycler import cycler
from markupsafe import Markup, escape
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from pdscope.report.html import FAINT, GREY, INK, PALETTE

HALF, FULL = (4.8, 3.5), (9.6, 3.5)  # inches: half the page's width, and all of it
_SHADES = LinearSegmentedColormap.from_list("shades", ["#f5f7f9", "#5aa2cd", "#00466e"])
_DOT = re.compile(r'<a xlink:href="([^"#]*)#([0-9a-f]*)"[^>]*>\s*<([^>]*?) style="([^"]*)"/>\s*</a>\s*')

matplotlib.style.use(
    {
        "axes.axisbelow": True,
        "axes.edgecolor": GREY,
        "axes.grid": True,
        "axes.labelcolor": INK,
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": 10,
        "font.size": 10,
        "grid.color": FAINT,
        "image.cmap": "cividis",
        "legend.fontsize": 9,
        "legend.frameon": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "pdscope",  # the same figure gives the same bytes
        "text.color": INK,
        "text.parse_math": False,  # a user's `$` stays text
        "xtick.color": GREY,
        "ytick.color": GREY,
    }
)


def new_figure(size: tuple[float, float] = HALF, **subplots: Any) -> tuple[Figure, Any]:
    """A figure and its axes, as `pyplot.subplots` gives them."""
    figure = Figure(figsize=size, layout="constrained")
    return figure, figure.subplots(**subplots)


def linked_dots(
    axes: Axes, x: Any, y: Any, links: Sequence[str], tips: Sequence[str], **style: Any
) -> PathCollection:
    """A scatter plot whose dots show a tip under the pointer, and open a page."""
    style = {"s": 34, "alpha": 0.85, "linewidths": 0.5, "edgecolors": "white", **style}
    dots = axes.scatter(x, y, clip_on=False, in_layout=False, **style)  # browsers clip each dot slowly
    dots.set_urls([f"{link}#{tip.encode().hex()}" for link, tip in zip(links, tips, strict=True)])
    return dots


def confusion_matrix(axes: Axes, counts: Any, classes: Sequence[object]) -> None:
    """Counts with the true classes as rows, each shaded by its share of the row."""
    shares, places = counts / np.maximum(np.sum(counts, 1, keepdims=True), 1), range(len(classes))
    axes.pcolormesh(places, places, shares, cmap=_SHADES, vmin=0, vmax=1, edgecolors="white", linewidth=2)
    for (y, x), count in np.ndenumerate(counts):
        if count:
            axes.text(x, y, count, ha="center", va="center", color="white" if shares[y, x] > 0.6 else INK)
    axes.set(xticks=places, yticks=places, xticklabels=classes, yticklabels=classes)
    axes.set(aspect=1, ylim=(len(classes) - 0.5, -0.5))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(False)


def svg(figure: Figure) -> Markup:
    """The figure as markup for the `figure` macro. Draw thousands of unlinked points `rasterized`."""
    text = io.StringIO()
    figure.savefig(text, format="svg", dpi=160, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    markup = text.getvalue()
    markup = re.sub(r"<defs>\s*<style.*?</style>\s*</defs>", "", markup[markup.index("<svg") :], flags=re.S)
    markup = re.sub(r'<g id="[^"]*"', "<g", markup)  # these ids would repeat from figure to figure
    markers = dict(re.findall(r'<path id="([^"]*)" d="([^"]*)"', markup))
    return Markup(re.sub(rf"(?:{_DOT.pattern})+", lambda run: _lighter(run[0], markers), markup))


def _lighter(dots: str, markers: dict[str, str]) -> str:
    """Linked dots with their tips, as plain shapes that share a style, which a browser opens faster."""
    parts = []
    for style, run in groupby(_DOT.findall(dots), key=lambda dot: dot[-1]):
        parts.append(f'<g style="{style}">')
        for link, tip, shape, _ in run:
            title = escape(bytes.fromhex(tip).decode())
            parts.append(f'<a href="{link}"><title>{title}</title>{_plain(shape, markers)}</a>')
        parts.append("</g>")
    return "".join(parts)


def _plain(shape: str, markers: dict[str, str]) -> str:
    if copy := re.match(r'use xlink:href="#([^"]*)" x="([^"]*)" y="([^"]*)"', shape):
        outline, x, y = markers[copy[1]], copy[2], copy[3]
        shape = f'path transform="translate({x} {y})" d="{outline}"'
        if "C" in outline:  # the one curved marker, which starts on its vertical axis
            shape = f'circle cx="{x}" cy="{y}" r="{outline.split()[2].lstrip("-")}"'
    return "<{}/>".format(re.sub(r"(\.\d\d)\d+", r"\1", " ".join(shape.split())))
