"""Templates, in which every value is escaped, and the colours that all figures share."""

import functools
import math
from typing import Any

import jinja2

from pdscope.core.signal import BAND_HZ

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00")
BLUE, ORANGE, GREEN, PINK, SKY, YELLOW = PALETTE
INK, GREY, FAINT = "#1c2733", "#66727f", "#e3e8ed"
SIDE_COLOURS = {"left": BLUE, "right": ORANGE}


def number(value: float | None, digits: int = 2) -> str:
    """A number for a reader, or a dash for what is missing."""
    return "–" if value is None or math.isnan(value) else f"{value:,.{digits}f}"


def percent(value: float | None, digits: int = 0) -> str:
    """A share as a percentage, or a dash for what is missing."""
    return "–" if value is None or math.isnan(value) else f"{value:.{digits}%}"


def signed(value: float | None, digits: int = 2) -> str:
    """The same as `number`, with a true minus sign, and none before a zero."""
    return number(None if value is None else round(value, digits) + 0.0, digits).replace("-", "−")


def interval(estimate: Any, digits: int = 2) -> str:
    """`0.52 (0.41 to 0.60)`, or as much of it as there is."""
    parts = estimate if isinstance(estimate, dict) else vars(estimate)
    value, low, high = (signed(parts[name], digits) for name in ("value", "low", "high"))
    return value if parts["low"] is None else f"{value} ({low} to {high})"


def p_value(p: float | None) -> str:
    return "< 0.0001" if p is not None and p < 1e-4 else number(p, 4)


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
    environment.filters |= {
        each.__name__: each for each in (number, percent, signed, interval, p_value, counted, sentence)
    }
    environment.globals |= {"SIDE_COLOURS": SIDE_COLOURS, "BAND_HZ": BAND_HZ}
    return environment


def render(template: str, **values: object) -> str:
    """Fill one of the files in templates/."""
    return _environment().get_template(template).render(values)
