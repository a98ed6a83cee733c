"""MDS-UPDRS tables joined into assessments: each exam, with the questionnaires of its visit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pdscope.scales import visits
from pdscope.scales.dataset import EMPTY, REPEAT, Visits
from pdscope.scales.items import ITEM_OF, ITEMS
from pdscope.scales.people import describe_visits
from pdscope.scales.table import RatingTable

# Columns in which tables state a total, and the first and last item that it covers.
_STATED_TOTALS = {
    "np1rtot": ("1.1", "1.6"), "np1ptot": ("1.7", "1.13"), "np2ptot": ("2.1", "2.13"),
    "np3tot": ("3.1", "3.18"), "np4tot": ("4.1", "4.6"),
    "mds_updrs_part_i_summary_score": ("1.1", "1.13"), "mds_updrs_part_ii_summary_score": ("2.1", "2.13"),
    "mds_updrs_part_iii_summary_score": ("3.1", "3.18"), "mds_updrs_part_iv_summary_score": ("4.1", "4.6"),
}  # fmt: skip


@dataclass(frozen=True)
class _ItemValues:
    """A table's rows by the items in use. Items that other tables hold are NaN."""

    table: RatingTable
    holds: np.ndarray
    values: np.ndarray
    unable: np.ndarray
    filled: np.ndarray  # the number of ratings given in each row

    @classmethod
    def of(cls, table: RatingTable, names: list[str]) -> "_ItemValues":
        ratings = [rating for rating in table.ratings if ITEM_OF[rating].number in names]
        cells, unable_cells = table.rating_values(ratings)
        values, unable = np.full((len(table), len(names)), np.nan), np.zeros((len(table), len(names)), bool)
        owner = np.array([names.index(ITEM_OF[rating].number) for rating in ratings], int)
        for item in set(owner):
            values[:, item] = cells[:, owner == item].sum(axis=1)
            unable[:, item] = unable_cells[:, owner == item].any(axis=1)
        holds = np.isin(np.arange(len(names)), owner)
        return cls(table, holds, values, unable, (~np.isnan(cells)).sum(axis=1))


@dataclass(frozen=True)
class Joined:
    """A row for each assessment."""

    values: np.ndarray
    unable: np.ndarray  # where a value is missing because it could not be rated
    facts: Visits
    cohort: np.ndarray
    cause: np.ndarray  # why a row is dropped as a duplicate, or ""


def join(
    leads: list[RatingTable],
    others: list[RatingTable],
    people: list[RatingTable],
    names: list[str],
    warnings: list[str],
) -> Joined:
    """Each row of `leads` with its visit's row in each of `others`."""
    exams, forms = (
        [_ItemValues.of(table, names) for table in leads],
        [_ItemValues.of(table, names) for table in others],
    )
    for rated in exams + forms:
        warnings += _check_stated_totals(rated, names)
    keys = [key for table in leads for key in visits.visit_keys(table)]
    stated = [visits.states(table) for table in leads]
    states = [state for found, _ in stated for state in found]
    if contradictions := sum(count for _, count in stated):
        warnings.append(f"{contradictions:,} exams are marked both ON and untreated; they are taken as ON.")

    # A user's own wide table may tell its rows apart by a column that we do not know.
    cause = [""] * len(keys)
    if others or (visits.is_download(leads[0]) and len({ITEM_OF[r].part for r in leads[0].ratings}) == 1):
        cause = _duplicate_causes(exams, keys, states)
    elif "visit" in leads[0].roles and (repeats := len(keys) - len(set(zip(keys, states, strict=True)))):
        warnings.append(f"{repeats:,} rows have the participant, visit and state of another. All are kept.")

    # A visit that has questionnaires and no exam is an assessment too, though not a complete one.
    rows_of = [_best_rows([form.table], visits.visit_keys(form.table), form.filled) for form in forms]
    unexamined = sorted({key for rows in rows_of for key in rows} - set(keys))
    keys, blanks, shape = keys + unexamined, [""] * len(unexamined), (len(unexamined), len(names))
    values = np.concatenate([*(exam.values for exam in exams), np.full(shape, np.nan)])
    unable = np.concatenate([*(exam.unable for exam in exams), np.zeros(shape, bool)])
    facts, cohort = describe_visits(leads, people, keys, states + blanks, warnings)
    if len(leads + others) == 1:
        facts.row[:] = leads[0].raw.row_numbers
    for form, rows in zip(forms, rows_of, strict=True):
        at = np.array([rows.get(key, -1) for key in keys], int)
        target, source = np.ix_(at >= 0, form.holds), np.ix_(at[at >= 0], form.holds)
        values[target], unable[target] = form.values[source], form.unable[source]
        warnings += _check_join(form.table, len(rows), at, facts.month)
    return Joined(values, unable, facts, cohort, np.array(cause + blanks, object))


def _duplicate_causes(exams: list[_ItemValues], keys: list[tuple[str, str]], states: list[str]) -> list[str]:
    """Why each exam is dropped for another of the same visit, or "" if it is kept."""
    filled = np.concatenate([exam.filled for exam in exams])
    best = set(_best_rows([e.table for e in exams], list(zip(keys, states, strict=True)), filled).values())
    examined = {key for key, count in zip(keys, filled, strict=True) if count}
    return [
        EMPTY if not filled[row] and key in examined else "" if row in best else REPEAT
        for row, key in enumerate(keys)
    ]


def _best_rows(tables: Sequence[RatingTable], keys: Sequence[tuple], filled: np.ndarray) -> dict[tuple, int]:
    """For each key, its most complete row, and among those the last to be updated."""
    counts = Counter(keys)
    stamps = [stamp for table in tables for stamp in table.text("last_update")]
    stamps = [stamp if counts[key] > 1 else "" for key, stamp in zip(keys, stamps, strict=True)]
    clock = [stamp.partition(" ")[2].partition(":") for stamp in stamps]
    times = np.array([hour.zfill(2) + rest for hour, _, rest in clock], str)
    order = np.lexsort([times, np.nan_to_num(visits.months(stamps)), filled])
    return {keys[row]: row for row in order.tolist()}


def _check_stated_totals(rated: _ItemValues, names: list[str]) -> list[str]:
    warnings, order = [], list(ITEMS)
    for key, (first, last) in _STATED_TOTALS.items():
        covered = order[order.index(first) : order.index(last) + 1]
        if rated.table.has(key) and set(covered) <= set(names):
            gap = rated.values[:, np.isin(names, covered)].sum(axis=1) - rated.table.numbers(key)
            if len(wrong := np.flatnonzero(np.abs(gap) > 0)):
                message = f"differs from the sum of the ratings, which is used ({len(wrong):,} rows in all)."
                warnings.append(str(rated.table.problem(message, wrong[0], key.upper())))
    return warnings


def _check_join(table: RatingTable, distinct: int, at: np.ndarray, month: np.ndarray) -> list[str]:
    warnings = []
    if repeats := len(table) - distinct:
        warnings.append(
            f"{table.path.name}: {repeats:,} rows repeat a visit; the most complete, then latest, is used."
        )
    if apart := (np.abs(np.append(visits.months(table.text("date")), np.nan)[at] - month) > 1).sum():
        warnings.append(
            f"{table.path.name}: {apart:,} rows are dated over a month from the rest of their visit."
        )
    return warnings
