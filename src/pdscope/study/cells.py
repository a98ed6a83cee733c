"""The values of a sheet's cells, as people type them. Each ValueError is worded for users."""

import datetime
import re
from collections.abc import Iterable, Mapping
from typing import TypeVar

from dateutil import parser

from pdscope.study.tables import Table, column_key

T = TypeVar("T")

_YES = ("yes", "y", "true", "t", "1", "1_0", "x")
_NO = ("no", "n", "false", "f", "0", "0_0")
YES_NO = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
ON_OFF = {"on": "on", "off": "off"}  # a yes could mean that the person takes medication at all
SIDES = {"left": "left", "l": "left", "right": "right", "r": "right"}
DIAGNOSES = {name.lower(): name for name in ("PT", "ET", "DT", "FT", "NT", "other")}

_YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b")


def choice(text: str, choices: Mapping[str, T], allowed: str) -> T:
    """The meaning of a word, in any letter case."""
    if column_key(text) not in choices or text.startswith("-"):
        raise ValueError(f"{text!r} should be {allowed}")
    return choices[column_key(text)]


def seconds(text: str, table: Table) -> float:
    """A time as `12`, `12.5 s`, `0:12` or `0:00:12`."""
    clock = re.fullmatch(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)", text)
    if clock:
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    return quantity(text, table, "s|secs?|seconds?")


def quantity(text: str, table: Table, unit: str) -> float:
    """A number, with or without its unit."""
    return table.number(re.sub(rf"(?i)(?<=\d)\s*({unit})$", "", text))


def box(text: str) -> tuple[float, ...]:
    """Four numbers, with any of the usual separators and brackets."""
    parts = re.split(r"[\s,;]+", text.strip("()[] "))
    if len(parts) != 4 or not all(re.fullmatch(r"\d+(\.\d+)?", part) for part in parts):
        raise ValueError(f"{text!r} should be four numbers of pixels: x y width height")
    return tuple(map(float, parts))


def day_comes_first(column: Iterable[str]) -> bool | None:
    """The order of day and month, where a column's own dates prove it."""
    found = [match for text in column if (match := _YEAR_LAST.match(text))]
    day_first, month_first = (any(int(match[group]) > 12 for match in found) for group in (1, 3))
    return day_first if day_first != month_first else None


def date(text: str, day_first: bool | None) -> datetime.date:
    """A date in any common spelling. One that could be two different days is refused."""
    numeric = _YEAR_LAST.match(text)
    if numeric and day_first is None:
        first, second = int(numeric[1]), int(numeric[3])
        if first != second and max(first, second) <= 12:
            raise ValueError(f"{text!r} could be day/month or month/day; write dates as YYYY-MM-DD")
    try:
        # A part that the text leaves out is taken from the default, so two defaults expose it.
        (day,) = {
            parser.parse(text, default=default, dayfirst=bool(numeric and day_first), ignoretz=True).date()
            for default in (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3))
        }
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{text!r} is not a whole date; write it as YYYY-MM-DD") from error
    return day
