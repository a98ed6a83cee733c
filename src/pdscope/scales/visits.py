"""What a table says of each row besides its ratings: who, when, and in which state."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache

import numpy as np

from pdscope.core.cells import Labels, day_comes_first
from pdscope.core.cells import date as whole_date
from pdscope.core.tables import column_key
from pdscope.scales.table import RatingTable

UNTREATED = "untreated"
_MONTH_FORMATS = ("%m/%Y", "%Y-%m", "%b-%y", "%b-%Y", "%b %Y", "%b %y", "%m.%Y", "%Y")
_COHORTS = {
    "pd": "pd parkinson_s_disease parkinsons_disease parkinson_disease parkinson_s parkinsons parkinson case "
    "genpd regpd",
    "control": "control controls healthy_control healthy_controls healthy hc",
    "prodromal": "prodromal",
    "swedd": "swedd",
}
_COHORT_OF = {word: cohort for cohort, words in _COHORTS.items() for word in words.split()}


def is_download(table: RatingTable) -> bool:
    """Whether the table has PPMI's or AMP-PD's keys."""
    return table.has("patno", "event_id") or table.has("participant_id", "visit_name")


def visit_keys(table: RatingTable) -> list[tuple[str, str]]:
    """Participant and visit. AMP-PD marks a further entry at a visit with `#`."""
    visits = table.text("visit")
    if is_download(table):
        visits = [visit.partition("#")[0].upper() for visit in visits]
    else:
        visits = list(map(Labels(), visits))
    return list(zip(table.text("participant"), visits, strict=True))


def states(table: RatingTable) -> tuple[list[str], int]:
    """ON, OFF, untreated or "" for each exam, and the number of untreated exams that claim a state."""
    stated = {"ON": "ON", "OFF": "OFF"} | ({"1": "ON", "3": "OFF"} if table.has("pdstate") else {})
    keys = ("state", "pag_name", "on_off_dose")
    found, contradictions = [], 0
    for state, page, dose, unmedicated in zip(*map(table.text, keys), untreated(table), strict=True):
        state = (
            stated.get(state.upper())
            or {"NUPDR3ON": "ON", "NUPDR3OF": "OFF"}.get(page.upper())
            or {"2": "ON", "1": "OFF"}.get(dose)
            or {"NUPDRS3A": "ON"}.get(page.upper(), "")
        )
        contradictions += state == "ON" and unmedicated
        found.append(state or (UNTREATED if unmedicated else ""))
    return found, contradictions


def untreated(table: RatingTable) -> list[bool]:
    keys = ("pdtrtmnt", "pd_med_use", "pdmedyn", "dbsyn", "dbs_status", "upd23a_medication_for_pd")
    return [
        treated == "0"
        or (treated != "1" and "1" not in dbs and ("0" in (use, drug) or amp_pd.casefold() == "no"))
        for treated, use, drug, *dbs, amp_pd in zip(*map(table.text, keys), strict=True)
    ]


def months(texts: Sequence[str]) -> np.ndarray:
    """Dates as months since the year 0. One that could be read two ways is unknown."""
    distinct = set(texts) - {""}
    day_first = day_comes_first(distinct)
    if day_first is None:  # a spreadsheet turns PPMI's month into its first day
        day_first = next((order for order in (False, True) if _all_firsts(distinct, order)), None)
    dates = {text: day for text in distinct if (day := _date(text, day_first))}
    value = {text: day.year * 12 + day.month - 1 + (day.day - 1) / 31 for text, day in dates.items()}
    return np.array([value.get(text, np.nan) for text in texts])


def _all_firsts(texts: set[str], day_first: bool) -> bool:
    return all(day.day == 1 for text in texts if (day := _date(text, day_first)))


@lru_cache(maxsize=2**14)
def _date(text: str, day_first: bool | None) -> date | None:
    """A whole date as in a recordings sheet; or a month, a year or a spreadsheet's count of days."""
    if re.fullmatch(r"\d{5}", text):
        return date(1899, 12, 30) + timedelta(int(text))
    for pattern in _MONTH_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(text, pattern).date()
    with suppress(ValueError):
        return whole_date(text, day_first)
    return None


def sexes(table: RatingTable) -> list[str]:
    words = {"f": "female", "m": "male", "woman": "female", "man": "male"}
    if table.has("patno", "sex"):
        words |= {"0": "female", "1": "male"}
    return [words.get(cell.casefold(), cell.casefold()) for cell in table.text("sex")]


def cohorts(table: RatingTable) -> list[str]:
    """`pd`, `control` and so on. Where a table's own groups are not diagnoses (sites, arms), they are ""."""
    words = _COHORT_OF
    column = column_key(table.roles.get("cohort", ""))
    official = column.startswith(("cohort_def", "enroll_cat", "case_control"))
    if table.has("patno", "cohort") and not official:
        words, official = words | {"1": "pd", "2": "control", "3": "swedd", "4": "prodromal"}, True
    cells = table.text("cohort")
    named = {cell: words.get(column_key(cell), cell.casefold() if official else "") for cell in set(cells)}
    diagnoses = official or "pd" in named.values()  # beside `treated`, `control` is an arm of a trial
    return [named[cell] if diagnoses else "" for cell in cells]


def cohort_named(name: str) -> str:
    return _COHORT_OF.get(column_key(name), name.casefold())


def visit_order(visit: str) -> tuple:
    """Sorts screening, baseline, then the rest by the numbers in their names."""
    start = {"sc": 0, "screening": 0, "bl": 1, "baseline": 1, "pre": 1}.get(visit.casefold(), 2)
    return start, [int(number) for number in re.findall(r"\d+", visit)]
