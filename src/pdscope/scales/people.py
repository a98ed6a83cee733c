"""Age, sex, stage and cohort, from the rating table itself or from a download's other tables."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pdscope.core.problems import Problems
from pdscope.core.tables import column_key
from pdscope.scales import visits
from pdscope.scales.dataset import Visits
from pdscope.scales.table import RatingTable


def describe_visits(
    leads: list[RatingTable],
    people: list[RatingTable],
    keys: list[tuple[str, str]],
    states: list[str],
    warnings: list[str],
) -> tuple[Visits, np.ndarray]:
    """The facts about each key's assessment, and its cohort. The first keys are the rows of `leads`."""

    def fact(
        role: str, read: Callable[[RatingTable], Any], unknown: Any, by_visit: bool = False
    ) -> np.ndarray:
        """Values from the rating tables, with gaps filled from the tables of `people` that have `role`."""
        found = np.full(len(keys), unknown, object if unknown == "" else float)
        own = [value for table in leads for value in read(table)]
        found[: len(own)] = own
        for table in people:
            if role in table.roles and (not by_visit or "visit" in table.roles or role == "age"):
                width = 2 if by_visit and "visit" in table.roles else 1
                known = dict(zip((key[:width] for key in visits.visit_keys(table)), read(table), strict=True))
                gaps = np.flatnonzero((found == "") if unknown == "" else np.isnan(found))
                found[gaps] = [known.get(keys[row][:width], unknown) for row in gaps]
        return found

    def number(role: str, by_visit: bool = False) -> np.ndarray:
        return fact(role, lambda table: table.numbers(role), np.nan, by_visit)

    dated = fact("", lambda table: visits.months(table.text("date")), np.nan)
    if unread := sum(bool(cell) for table in leads for cell in table.text("date")) - np.isfinite(dated).sum():
        warnings.append(
            f"{unread:,} dates are unclear, so visit names give their order. Write dates as 2024-03-31."
        )
    born = fact("born", lambda table: visits.months(table.text("born")), np.nan)
    elapsed = fact("", lambda table: table.numbers("month"), np.nan)
    # The remainder mends a year of birth that was cut to two digits.
    ages = [
        number("age", by_visit=True),
        (dated - born) / 12 % 100,
        number("first_age") + np.nan_to_num(elapsed) / 12,
    ]
    stage = fact("", lambda table: table.numbers("stage"), np.nan)
    cohort = fact("cohort", visits.cohorts, "")
    if cohort_tables := [table for table in people if any(visits.cohorts(table))]:
        _require_agreement(cohort_tables)
        if any(column_key(table.path.stem) != "participants" for table in cohort_tables):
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


def _require_agreement(cohort_tables: list[RatingTable]) -> None:
    seen: dict[str, tuple[bool, RatingTable]] = {}
    for table in cohort_tables:
        for row, (person, cohort) in enumerate(
            zip(table.text("participant"), visits.cohorts(table), strict=True)
        ):
            if cohort and seen.setdefault(person, (cohort == "pd", table))[0] != (cohort == "pd"):
                message = (
                    f"gives another cohort for this participant than {seen[person][1].path.name}; keep one"
                )
                raise Problems([table.problem(message, row, table.roles["cohort"])])
