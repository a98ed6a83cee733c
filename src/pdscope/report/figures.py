"""Matplotlib in the report's one style, as SVG that stands inside the page."""

import io
import re
from collections.abc import Sequence
from typing import Any

import matplotlib.style
from cycler import cycler
from markupsafe import Markup, escape
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure

from pdscope.report.html import FAINT, GREY, INK, PALETTE

HALF, FULL = (4.8, 3.5), (9.6, 3.5)  # inches: half the page's width, and all of it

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


def svg(figure: Figure) -> Markup:
    """The figure as markup for the `figure` macro. Draw thousands of unlinked points `rasterized`."""
    text = io.StringIO()
    figure.savefig(text, format="svg", dpi=160, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    markup = text.getvalue()
    markup = re.sub(r"<defs>\s*<style.*?</style>\s*</defs>", "", markup[markup.index("<svg") :], flags=re.S)
    markup = re.sub(r'<g id="[^"]*"', "<g", markup)  # these ids would repeat from figure to figure
    return Markup(re.sub(r'<a xlink:href="([^"#]*)#([0-9a-f]*)"[^>]*>', _link_with_tip, markup))


def _link_with_tip(link: re.Match[str]) -> str:
    return f'<a href="{link[1]}"><title>{escape(bytes.fromhex(link[2]).decode())}</title>'
