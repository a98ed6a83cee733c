"""Age, sex, stage and cohort, from the rating table itself or from a download's other tables."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pdscope.core.tables import column_key
from pdscope.scales import visits
from pdscope.scales.dataset import Visits
from pdscope.scales.table import RatingTable

_PERSONAL = ("born", "age", "first_age", "sex", "cohort")


def describe_visits(
    exams: list[RatingTable],
    people: list[RatingTable],
    keys: list[tuple[str, str]],
    states: list[str],
    warnings: list[str],
) -> Visits:
    """The facts about each key's assessment. The first keys are the rows of `exams`."""

    def fact(role: str, read: Callable[[RatingTable, str], Any] = RatingTable.numbers) -> np.ndarray:
        """Values from the rating tables. The tables of `people` fill the gaps in what describes a person."""
        text = role in ("sex", "cohort")
        unknown = "" if text else np.nan
        found = np.full(len(keys), unknown, object if text else float)
        own = [value for table in exams for value in read(table, role)]
        found[: len(own)] = own
        for table in people:
            if role in _PERSONAL and role in table.roles:
                width = 2 if role == "age" and "visit" in table.roles else 1
                theirs = (key[:width] for key in visits.visit_keys(table))
                known = dict(zip(theirs, read(table, role), strict=True))
                gaps = np.flatnonzero(found == "" if text else np.isnan(found))
                found[gaps] = [known.get(keys[row][:width], unknown) for row in gaps]
        return found

    dated, born = fact("date", _months), fact("born", _months)
    if unread := sum(bool(cell) for table in exams for cell in table.text("date")) - np.isfinite(dated).sum():
        advice = "Write dates as 2024-03-31."
        warnings.append(f"{unread:,} dates are unclear, so visit names give their order. {advice}")
    elapsed, stage = fact("month"), fact("stage")
    # The remainder corrects a year of birth that was cut to two digits.
    ages = [fact("age"), (dated - born) / 12 % 100, fact("first_age") + np.nan_to_num(elapsed) / 12]
    cohort = fact("cohort", lambda table, _: visits.cohorts(table))
    registers = [table for table in people if any(visits.cohorts(table))]
    _require_agreement(registers)
    if any(column_key(table.path.stem) != "participants" for table in registers):
        cohort[cohort == ""] = "not listed"
    return Visits(
        participant=np.array([participant for participant, _ in keys], object),
        visit=np.array([visit for _, visit in keys], object),
        state=np.array(states, object),
        month=dated if np.isfinite(dated).any() else elapsed,
        age=np.select([np.isfinite(age) for age in ages], ages, np.nan),
        sex=fact("sex", lambda table, _: visits.sexes(table)),
        stage=np.where(stage <= 5, stage, np.nan),
        cohort=cohort,
        row=np.zeros(len(keys), int),
    )


def _months(table: RatingTable, role: str) -> np.ndarray:
    return visits.months(table.text(role))


def _require_agreement(registers: list[RatingTable]) -> None:
    seen: dict[str, tuple[bool, str]] = {}
    for table in registers:
        listed = zip(table.text("participant"), visits.cohorts(table), strict=True)
        for row, (person, cohort) in enumerate(listed):
            if cohort and seen.setdefault(person, (cohort == "pd", table.path.name))[0] != (cohort == "pd"):
                message = f"gives another cohort for this participant than {seen[person][1]}; keep one"
                raise table.error(message, row, table.roles["cohort"])
