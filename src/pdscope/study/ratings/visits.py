"""What a table says of each row besides its ratings: who, when, and in which state."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np

from pdscope.study.ratings.sheet import Sheet
from pdscope.study.tables import column_key

UNTREATED = "untreated"
_DATE_FORMATS = (
    "%m/%Y", "%Y-%m-%d", "%Y-%m", "%Y/%m/%d", "%b-%y", "%b-%Y", "%b %Y", "%b %y", "%d-%b-%Y", "%d-%b-%y",
    "%d %b %Y", "%d.%m.%Y", "%m.%Y", "%Y",
)  # fmt: skip
_COHORTS = {
    "pd": "pd parkinson_s_disease parkinsons_disease parkinson_disease parkinson_s parkinsons parkinson case "
    "genpd regpd",
    "control": "control controls healthy_control healthy_controls healthy hc",
    "prodromal": "prodromal",
    "swedd": "swedd",
}
_COHORT_OF = {word: cohort for cohort, words in _COHORTS.items() for word in words.split()}


def is_download(sheet: Sheet) -> bool:
    """Whether the table has PPMI's or AMP-PD's keys."""
    return sheet.has("patno", "event_id") or sheet.has("participant_id", "visit_name")


def visit_keys(sheet: Sheet) -> list[tuple[str, str]]:
    """Participant and visit. AMP-PD marks a further entry at a visit with `#`."""
    visits = sheet.text("visit")
    if is_download(sheet):
        visits = [visit.partition("#")[0].upper() for visit in visits]
    return list(zip(sheet.text("participant"), visits, strict=True))


def states(sheet: Sheet) -> tuple[list[str], int]:
    """ON, OFF, untreated or "" for each exam, and the number of untreated exams that claim a state."""
    stated = {"ON": "ON", "OFF": "OFF"} | ({"1": "ON", "3": "OFF"} if sheet.has("pdstate") else {})
    keys = ("state", "pag_name", "on_off_dose")
    found, contradictions = [], 0
    for state, page, dose, unmedicated in zip(*map(sheet.text, keys), untreated(sheet), strict=True):
        state = (
            stated.get(state.upper())
            or {"NUPDR3ON": "ON", "NUPDR3OF": "OFF"}.get(page.upper())
            or {"2": "ON", "1": "OFF"}.get(dose)
            or {"NUPDRS3A": "ON"}.get(page.upper(), "")
        )
        contradictions += state == "ON" and unmedicated
        found.append(state or (UNTREATED if unmedicated else ""))
    return found, contradictions


def untreated(sheet: Sheet) -> list[bool]:
    keys = ("pdtrtmnt", "pd_med_use", "pdmedyn", "dbsyn", "dbs_status", "upd23a_medication_for_pd")
    return [
        treated == "0"
        or (treated != "1" and "1" not in dbs and ("0" in (use, drug) or amp_pd.casefold() == "no"))
        for treated, use, drug, *dbs, amp_pd in zip(*map(sheet.text, keys), strict=True)
    ]


def months(cells: Sequence[str]) -> np.ndarray:
    """Dates as months since the year 0. One that could be read two ways is unknown."""
    texts = {cell: re.sub(r"[ T]\d\d?:\d\d.*", "", cell) for cell in set(cells) if cell}
    dates = {cell: _date(text, _DATE_FORMATS) for cell, text in texts.items()}
    if slashed := [cell for cell, date in dates.items() if date is None and texts[cell].count("/") == 2]:
        readings = [
            [_date(texts[cell], (f"{order}/%Y", f"{order}/%y")) for cell in slashed]
            for order in ("%m/%d", "%d/%m")
        ]
        whole = [reading for reading in readings if all(reading)]
        # A spreadsheet turns PPMI's month into its first day.
        firsts = [reading for reading in whole if all(date and date.day == 1 for date in reading)]
        if firsts or len(whole) == 1:
            dates |= zip(slashed, (firsts or whole)[0], strict=True)
    value = {cell: d.year * 12 + d.month - 1 + (d.day - 1) / 31 for cell, d in dates.items() if d is not None}
    return np.array([value.get(cell, np.nan) for cell in cells])


def _date(text: str, formats: Sequence[str]) -> datetime | None:
    if re.fullmatch(r"\d{5}", text):  # a spreadsheet's count of days
        return datetime(1899, 12, 30) + timedelta(int(text))
    for pattern in formats:
        with suppress(ValueError):
            return datetime.strptime(text, pattern)
    return None


def sexes(sheet: Sheet) -> list[str]:
    words = {"f": "female", "m": "male", "woman": "female", "man": "male"}
    if sheet.has("patno", "sex"):
        words |= {"0": "female", "1": "male"}
    return [words.get(cell.casefold(), cell.casefold()) for cell in sheet.text("sex")]


def cohorts(sheet: Sheet) -> list[str]:
    """`pd`, `control` and so on. Where a table's own groups are not diagnoses (sites, arms), they are ""."""
    words = _COHORT_OF
    official = column_key(sheet.roles.get("cohort", "")).startswith(
        ("cohort_def", "enroll_cat", "case_control")
    )
    if sheet.has("patno", "cohort") and not official:
        words, official = words | {"1": "pd", "2": "control", "3": "swedd", "4": "prodromal"}, True
    cells = sheet.text("cohort")
    named = {cell: words.get(column_key(cell), cell.casefold() if official else "") for cell in set(cells)}
    diagnoses = official or "pd" in named.values()  # beside `treated`, `control` is an arm of a trial
    return [named[cell] if diagnoses else "" for cell in cells]


def cohort_named(name: str) -> str:
    return _COHORT_OF.get(column_key(name), name.casefold())


def visit_order(visit: str) -> tuple:
    """Sorts screening, baseline, then the rest by the numbers in their names."""
    start = {"sc": 0, "screening": 0, "bl": 1, "baseline": 1, "pre": 1}.get(visit.casefold(), 2)
    return start, [int(number) for number in re.findall(r"\d+", visit)]
