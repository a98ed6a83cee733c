"""Templates, in which every value is escaped, and the colours that all figures share."""

import functools
import math

import jinja2

from pdscope.core.signal import BAND_HZ

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, YELLOW = PALETTE = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#e69f00",
)
INK, GREY, FAINT = "#1c2733", "#66727f", "#e3e8ed"
SIDE_COLOURS = {"left": BLUE, "right": ORANGE}


def number(value: float | None, digits: int = 2) -> str:
    """A number for a reader, or a dash for what is missing."""
    return "–" if value is None or math.isnan(value) else f"{value:,.{digits}f}"


def percent(value: float | None, digits: int = 0) -> str:
    """A share as a percentage, or a dash for what is missing."""
    return "–" if value is None or math.isnan(value) else f"{value:.{digits}%}"


def sentence(text: str) -> str:
    """A reason or a warning, as a sentence."""
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def counted(count: int, noun: str) -> str:
    """`1 hand`, `2 hands`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pdscope.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "percent": percent, "counted": counted, "sentence": sentence}
    environment.globals |= {"SIDE_COLOURS": SIDE_COLOURS, "BAND_HZ": BAND_HZ}
    return environment


def render(template: str, **values: object) -> str:
    """Fill one of the files in templates/."""
    return _environment().get_template(template).render(values)
