"""MDS-UPDRS tables joined into assessments: each exam, with the questionnaires of its visit."""

from collections import Counter
from collections.abc import Iterator, Sequence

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


def join(
    exams: list[RatingTable],
    others: list[RatingTable],
    people: list[RatingTable],
    names: list[str],
    warnings: list[str],
) -> tuple[np.ndarray, Visits, np.ndarray]:
    """Each row of `exams` with its visit's row in each of `others`: a row for each assessment.

    Returns the values of the items, the facts about each visit, and why a row is dropped as a duplicate.
    """
    items, filled = {}, {}
    for table in exams + others:
        items[table], filled[table] = table.item_values(names)
        warnings += _check_stated_totals(table, items[table], names)
    keys = [key for table in exams for key in visits.visit_keys(table)]
    stated = [visits.states(table) for table in exams]
    states = [state for found, _ in stated for state in found]
    if contradictions := sum(count for _, count in stated):
        warnings.append(f"{contradictions:,} exams are marked both ON and untreated; they are taken as ON.")

    # A user's own wide table may tell its rows apart by a column that we do not know.
    cause = [""] * len(keys)
    if others or (visits.is_download(exams[0]) and len({ITEM_OF[r].part for r in exams[0].ratings}) == 1):
        cause = _duplicate_causes(exams, keys, states, np.concatenate([filled[table] for table in exams]))
    elif "visit" in exams[0].roles and (repeats := len(keys) - len(set(zip(keys, states, strict=True)))):
        warnings.append(f"{repeats:,} rows have the participant, visit and state of another. All are kept.")

    # A visit that has questionnaires and no exam is an assessment too, though not a complete one.
    rows_of = {table: _best_rows([table], visits.visit_keys(table), filled[table]) for table in others}
    unexamined = sorted({key for rows in rows_of.values() for key in rows} - set(keys))
    keys, blanks = keys + unexamined, [""] * len(unexamined)
    values = np.concatenate([*(items[table] for table in exams), np.full((len(blanks), len(names)), np.nan)])
    facts = describe_visits(exams, people, keys, states + blanks, warnings)
    if len(exams + others) == 1:
        facts.row[:] = exams[0].raw.row_numbers
    for table, rows in rows_of.items():
        at = np.array([rows.get(key, -1) for key in keys], int)
        held = np.isin(names, [ITEM_OF[rating].number for rating in table.ratings])
        values[np.ix_(at >= 0, held)] = items[table][np.ix_(at[at >= 0], held)]
        warnings += [f"{table.path.name}: {doubt}" for doubt in _doubts(table, len(rows), at, facts.month)]
    return values, facts, np.array(cause + blanks, object)


def _duplicate_causes(exams: list[RatingTable], keys: list, states: list, filled: np.ndarray) -> list[str]:
    """Why each exam is dropped for another of the same visit, or "" if it is kept."""
    best = set(_best_rows(exams, list(zip(keys, states, strict=True)), filled).values())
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


def _check_stated_totals(table: RatingTable, values: np.ndarray, names: list[str]) -> Iterator[str]:
    order = list(ITEMS)
    for key, (first, last) in _STATED_TOTALS.items():
        covered = order[order.index(first) : order.index(last) + 1]
        if table.has(key) and set(covered) <= set(names):
            total = values[:, np.isin(names, covered)].sum(axis=1)
            gap = np.where(np.isinf(total), np.nan, total) - table.numbers(key)
            if len(wrong := np.flatnonzero(np.abs(gap) > 0)):
                message = f"differs from the sum of the ratings, which is used ({len(wrong):,} rows in all)."
                yield str(table.problem(message, wrong[0], key.upper()))


def _doubts(table: RatingTable, distinct: int, at: np.ndarray, month: np.ndarray) -> Iterator[str]:
    """About the joining of a table, whose rows `at` belong to assessments in these months."""
    if repeats := len(table) - distinct:
        yield f"{repeats:,} rows repeat a visit; the most complete, then latest, is used."
    if apart := (np.abs(np.append(visits.months(table.text("date")), np.nan)[at] - month) > 1).sum():
        yield f"{apart:,} rows are dated over a month from the rest of their visit."
