"""Age, sex, stage and cohort, from the rating table itself or from a download's other tables."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pdscope.core.problems import Problems
from pdscope.core.tables import column_key
from pdscope.scales import visits
from pdscope.scales.dataset import Visits
from pdscope.scales.sheet import Sheet


def describe(
    leads: list[Sheet],
    people: list[Sheet],
    keys: list[tuple[str, str]],
    states: list[str],
    warnings: list[str],
) -> tuple[Visits, np.ndarray]:
    """The facts about each key's assessment, and its cohort. The first keys are the rows of `leads`."""

    def fact(role: str, read: Callable[[Sheet], Any], unknown: Any, by_visit: bool = False) -> np.ndarray:
        found = np.full(len(keys), unknown, object if unknown == "" else float)
        own = [value for sheet in leads for value in read(sheet)]
        found[: len(own)] = own
        for sheet in people:
            if role in sheet.roles and (not by_visit or "visit" in sheet.roles or role == "age"):
                width = 2 if by_visit and "visit" in sheet.roles else 1
                told = dict(zip((key[:width] for key in visits.visit_keys(sheet)), read(sheet), strict=True))
                gaps = np.flatnonzero((found == "") if unknown == "" else np.isnan(found))
                found[gaps] = [told.get(keys[row][:width], unknown) for row in gaps]
        return found

    def number(role: str, by_visit: bool = False) -> np.ndarray:
        return fact(role, lambda sheet: sheet.numbers(role), np.nan, by_visit)

    dated = fact("", lambda sheet: visits.months(sheet.text("date")), np.nan)
    if unread := sum(bool(cell) for sheet in leads for cell in sheet.text("date")) - np.isfinite(dated).sum():
        warnings.append(
            f"{unread:,} dates are unclear, so visit names give their order. Write dates as 2024-03-31."
        )
    born = fact("born", lambda sheet: visits.months(sheet.text("born")), np.nan)
    elapsed = fact("", lambda sheet: sheet.numbers("month"), np.nan)
    # The remainder mends a year of birth that was cut to two digits.
    ages = [
        number("age", by_visit=True),
        (dated - born) / 12 % 100,
        number("first_age") + np.nan_to_num(elapsed) / 12,
    ]
    stage = fact("", lambda sheet: sheet.numbers("stage"), np.nan)
    cohort = fact("cohort", visits.cohorts, "")
    if registers := [sheet for sheet in people if any(visits.cohorts(sheet))]:
        _require_agreement(registers)
        if any(column_key(sheet.path.stem) != "participants" for sheet in registers):
            cohort[cohort == ""] = "not listed"
    return Visits(
        participant=np.array([participant for participant, _ in keys], object),
        visit=np.array([visit for _, visit in keys], object),
        state=np.array(states, object),
        month=dated if np.isfinite(dated).any() else elapsed,
        age=_first_known(ages),
        sex=fact("sex", visits.sexes, ""),
        stage=np.where(stage <= 5, stage, np.nan),
        row=np.zeros(len(keys), int),
    ), cohort


def _first_known(choices: Sequence[np.ndarray]) -> np.ndarray:
    return np.select([np.isfinite(choice) for choice in choices], choices, np.nan)


def _require_agreement(registers: list[Sheet]) -> None:
    seen: dict[str, tuple[bool, Sheet]] = {}
    for sheet in registers:
        for row, (person, cohort) in enumerate(
            zip(sheet.text("participant"), visits.cohorts(sheet), strict=True)
        ):
            if cohort and seen.setdefault(person, (cohort == "pd", sheet))[0] != (cohort == "pd"):
                message = (
                    f"gives another cohort for this participant than {seen[person][1].path.name}; keep one"
                )
                raise Problems([sheet.problem(message, row, sheet.roles["cohort"])])
