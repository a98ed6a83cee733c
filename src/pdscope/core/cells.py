"""The values of a sheet's cells, as people type them. Each ValueError is worded for users."""

import datetime
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import TypeVar

from pdscope.core.tables import Table, column_key

T = TypeVar("T")

_YES = ("yes", "y", "true", "t", "1", "1_0", "x")
_NO = ("no", "n", "false", "f", "0", "0_0")
YES_NO = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
ON_OFF = {"on": "on", "off": "off"}  # a yes could mean that the person takes medication at all
SIDES = {"left": "left", "l": "left", "right": "right", "r": "right"}
UNABLE_TO_RATE = ("101", "UR")
_SPELLINGS = {
    "PT": "pt pd parkinsons parkinson_s parkinsons_disease parkinson_s_disease parkinsonian_tremor",
    "ET": "et essential_tremor",
    "DT": "dt dystonic_tremor",
    "FT": "ft functional_tremor",
    "NT": "nt no_tremor",
    "other": "other",
}
DIAGNOSES = {word: code for code, words in _SPELLINGS.items() for word in words.split()}

_YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b")
_YEAR_AT_EITHER_END = re.compile(r"\d{6}$|[1-3]\d-\d\d-([0-2]\d|3[01])\b")  # 240305 and 24-03-05


def label(text: str) -> str:
    """An id or a visit, with `2.0` as `2`: pandas saves whole numbers so in a column that has gaps."""
    return re.sub(r"^(\d+)[.,]0$", r"\1", text)


class Labels(dict[str, str]):
    """Gives each visit or site as it was first spelt, so that `Baseline` and `baseline` are one."""

    def __call__(self, text: str) -> str:
        plain = " ".join(unicodedata.normalize("NFKC", label(text)).casefold().split()).removesuffix(".")
        return self.setdefault(plain, label(text))


def person(participant: str) -> str:
    """What two spellings of one id share: `P 01` and `p1`, or `007` and a spreadsheet's `7`."""
    return re.sub(r"\s|(?<!\d)0+(?=\d)", "", participant.casefold())


class People:
    """The ids met so far. One person spelt two ways would be in two folds, and would not be joined."""

    def __init__(self) -> None:
        self._first: dict[str, tuple[str, str]] = {}

    def fault(self, participant: str, place: str) -> str | None:
        spelling, first_place = self._first.setdefault(person(participant), (participant, place))
        if re.fullmatch(r"\d[.,]\d+E\+\d+", participant):
            return f"{participant!r} is an id that a spreadsheet has rounded; format the column as text"
        return None if spelling == participant else f"{participant!r} is spelt {spelling!r} in {first_place}"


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
    from dateutil import parser

    orders = [False] if re.match(r"\D*\d{4}", text) else [False, True] if day_first is None else [day_first]
    try:
        # A part that the text leaves out is taken from the default, so two defaults expose it.
        days, others = (
            {parser.parse(text, default=default, dayfirst=order, ignoretz=True).date() for order in orders}
            for default in (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3))
        )
        if days != others or min(days).year < 1900:
            raise ValueError
    except (ValueError, ArithmeticError) as error:
        raise ValueError(f"{text!r} is not a whole date; write it as YYYY-MM-DD") from error
    if len(days) > 1:
        raise ValueError(f"{text!r} could be day/month or month/day; write dates as YYYY-MM-DD")
    if _YEAR_AT_EITHER_END.match(text):
        raise ValueError(f"{text!r} could have its year first or last; write dates as YYYY-MM-DD")
    return days.pop()
