"""MDS-UPDRS tables joined into assessments: each exam, with the questionnaires of its visit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, filterfalse

import numpy as np

from pdscope.errors import InputError
from pdscope.shortform.scale import ITEM_OF, ITEMS, PARTS
from pdscope.shortform.settings import TableOptions
from pdscope.study.problems import Problem, Problems
from pdscope.study.ratings import visits
from pdscope.study.ratings.dataset import EMPTY, NO_ID, REPEAT, Dataset
from pdscope.study.ratings.names import LOST_ZERO, parts_named, select
from pdscope.study.ratings.people import describe
from pdscope.study.ratings.sheet import Sheet
from pdscope.study.tables import column_key

# Columns in which tables state a total, and the first and last item that it covers.
_STATED_TOTALS = {
    "np1rtot": ("1.1", "1.6"), "np1ptot": ("1.7", "1.13"), "np2ptot": ("2.1", "2.13"),
    "np3tot": ("3.1", "3.18"), "np4tot": ("4.1", "4.6"),
    "mds_updrs_part_i_summary_score": ("1.1", "1.13"), "mds_updrs_part_ii_summary_score": ("2.1", "2.13"),
    "mds_updrs_part_iii_summary_score": ("3.1", "3.18"), "mds_updrs_part_iv_summary_score": ("4.1", "4.6"),
}  # fmt: skip


@dataclass(frozen=True)
class _Rated:
    """A table's rows by the items in use. Items that other tables hold are NaN."""

    sheet: Sheet
    holds: np.ndarray
    values: np.ndarray
    unable: np.ndarray
    filled: np.ndarray  # the number of ratings given in each row

    @classmethod
    def of(cls, sheet: Sheet, names: list[str]) -> "_Rated":
        ratings = [rating for rating in sheet.ratings if ITEM_OF[rating].number in names]
        cells, unable_cells = sheet.rating_values(ratings)
        values, unable = np.full((len(sheet), len(names)), np.nan), np.zeros((len(sheet), len(names)), bool)
        owner = np.array([names.index(ITEM_OF[rating].number) for rating in ratings], int)
        for item in set(owner):
            values[:, item] = cells[:, owner == item].sum(axis=1)
            unable[:, item] = unable_cells[:, owner == item].any(axis=1)
        holds = np.isin(np.arange(len(names)), owner)
        return cls(sheet, holds, values, unable, (~np.isnan(cells)).sum(axis=1))


def assemble(sheets: list[Sheet], people: list[Sheet], options: TableOptions) -> Dataset:
    warnings: list[str] = []
    _refuse_rival_files(sheets)
    items, total_items = _items_in_use(sheets, options, warnings)
    names = [name for name in ITEMS if name in {*items, *total_items}]
    leads, others = _arrange(sheets, names)
    exams, forms = [_Rated.of(sheet, names) for sheet in leads], [_Rated.of(sheet, names) for sheet in others]
    for rated in exams + forms:
        warnings += _check_stated_totals(rated, names)

    keys = [key for sheet in leads for key in visits.visit_keys(sheet)]
    stated = [visits.states(sheet) for sheet in leads]
    states = [state for found, _ in stated for state in found]
    if contradictions := sum(count for _, count in stated):
        warnings.append(f"{contradictions:,} exams are marked both ON and untreated; they are taken as ON.")
    filled = np.concatenate([exam.filled for exam in exams])
    cause = np.full(len(keys), "", object)
    if others or (visits.is_download(leads[0]) and len({ITEM_OF[r].part for r in leads[0].ratings}) == 1):
        cause[:] = REPEAT
        cause[list(_best_rows(leads, list(zip(keys, states, strict=True)), filled).values())] = ""
        examined = {key for key, count in zip(keys, filled, strict=True) if count}
        cause[[not count and key in examined for key, count in zip(keys, filled, strict=True)]] = EMPTY
    elif "visit" in leads[0].roles and (repeats := len(keys) - len(set(zip(keys, states, strict=True)))):
        warnings.append(f"{repeats:,} rows have the participant, visit and state of another. All are kept.")

    # A visit that has questionnaires and no exam is an assessment too, though not a complete one.
    rows_of = [_best_rows([form.sheet], visits.visit_keys(form.sheet), form.filled) for form in forms]
    unexamined = sorted({key for rows in rows_of for key in rows} - set(keys))
    keys, states = keys + unexamined, states + [""] * len(unexamined)
    cause = np.append(cause, [""] * len(unexamined)).astype(object)
    values, unable = np.full((len(keys), len(names)), np.nan), np.zeros((len(keys), len(names)), bool)
    values[: len(filled)] = np.concatenate([exam.values for exam in exams])
    unable[: len(filled)] = np.concatenate([exam.unable for exam in exams])
    facts, cohort = describe(leads, people, keys, states, warnings)
    for form, rows in zip(forms, rows_of, strict=True):
        at = np.array([rows.get(key, -1) for key in keys])
        place = np.ix_(at >= 0, form.holds)
        values[place], unable[place] = (
            form.values[at[at >= 0]][:, form.holds],
            form.unable[at[at >= 0]][:, form.holds],
        )
        warnings += _check_join(form.sheet, len(rows), at, facts.month)

    part_of = np.array([ITEMS[name].part for name in names])
    if options.untreated_part_iv == "zero":
        zeroed = (facts.state == visits.UNTREATED) & np.isnan(values[:, part_of == "IV"]).all(axis=1)
        values[np.ix_(zeroed, part_of == "IV")] = 0
        warnings.append(f"Part IV is taken as 0 at {zeroed.sum():,} untreated visits where it was not asked.")
    if "participant" in leads[0].roles:
        _blame(cause, facts.participant == "", NO_ID)
    _drop_other_cohorts(
        cause, cohort, options, warnings, expected=bool(others) or visits.is_download(leads[0])
    )
    eligible = cause == ""
    for part in [part for part in PARTS if part in part_of]:
        gaps, refused = np.isnan(values[:, part_of == part]), unable[:, part_of == part].any(axis=1)
        _blame(cause, refused, f"Part {part}: unable to rate, 101 or UR")
        _blame(cause, gaps.all(axis=1), f"Part {part}: absent or empty")
        _blame(cause, gaps.any(axis=1), f"Part {part}: a rating is missing")
    dataset = Dataset(True, names, items, total_items, values, facts, cause, eligible, warnings)
    return dataset if options.exams == "both" else _prefer(dataset, keys, options.exams.upper())


def _blame(cause: np.ndarray, rows: np.ndarray, reason: str) -> None:
    cause[rows & (cause == "")] = reason


def _items_in_use(
    sheets: list[Sheet], options: TableOptions, warnings: list[str]
) -> tuple[list[str], list[str]]:
    present = {rating for sheet in sheets for rating in sheet.ratings}
    parts = {ITEM_OF[rating].part for rating in present} if _one_table(sheets) else set(PARTS)
    items = select(options.items, list(ITEMS), True, "items") or [n for n in ITEMS if ITEMS[n].part in parts]
    total_items = select(options.total, list(ITEMS), True, "total") or items
    wanted = [ITEMS[name] for name in ITEMS if name in {*items, *total_items} and name not in present]
    if lacking := [(item, rating) for item in wanted for rating in item.ratings if rating not in present]:
        absent = {item.part for item, _ in lacking} - {ITEM_OF[rating].part for rating in present}
        listed = [f"Part {part}" for part in PARTS if part in absent]
        listed += [rating for item, rating in lacking if item.part not in absent]
        message = f"has no column for {', '.join(listed)}"
        if len(listed) <= 3 and any(rating.endswith(".10") for rating in listed):
            message += f" ({LOST_ZERO})"
        if len(sheets) > 1 and {"1.1", "1.7"} & set(listed):
            message += " (PPMI has Part I in two files, and both are needed)"
        advice = "Add what is lacking, give a column map (columns), or choose the items to use (items)"
        place = sheets[0].path if len(sheets) == 1 else sheets[0].path.parent
        raise Problems([Problem(place, f"{message}. {advice}")])
    if not options.items and not options.total and len(parts) < len(PARTS):
        warnings.append(f"The table holds only {parts_named(items)}, so that is the total to predict.")
    return items, total_items


def _is_post_dose(sheet: Sheet) -> bool:
    """Early PPMI downloads keep the exams after a dose in a file of their own."""
    return "post_dose" in column_key(sheet.path.stem) or set(sheet.text("pag_name")) == {"NUPDRS3A"}


def _one_table(sheets: list[Sheet]) -> bool:
    return sum(not _is_post_dose(sheet) for sheet in sheets) <= 1


def _refuse_rival_files(sheets: list[Sheet]) -> None:
    for one, other in combinations(sheets, 2):
        shared = {ITEM_OF[rating].number for rating in one.ratings.keys() & other.ratings.keys()}
        if shared and _is_post_dose(one) == _is_post_dose(other):
            raise InputError(
                f"Two files hold {parts_named(shared)}: {one.path} and {other.path}. "
                "Move one out of the folder, or name one file."
            )


def _arrange(sheets: list[Sheet], names: list[str]) -> tuple[list[Sheet], list[Sheet]]:
    """The table whose rows are the assessments, with its post-dose sequel if it has one, and the others."""
    sheets = [sheet for sheet in sheets if any(ITEM_OF[rating].number in names for rating in sheet.ratings)]
    sequels, firsts = list(filter(_is_post_dose, sheets)), list(filterfalse(_is_post_dose, sheets))
    firsts.sort(key=lambda sheet: not any(rating.startswith("3") for rating in sheet.ratings))
    if len(sheets) > 1:
        roles = ["participant", *(["visit"] if any("visit" in sheet.roles for sheet in sheets) else [])]
        keyless = [
            sheet.problem(f"has no column for the {role}, so it cannot be joined to the other tables")
            for sheet in sheets
            for role in roles
            if role not in sheet.roles
        ]
        if keyless:
            raise Problems(keyless)
    if sequels and not any(rating.startswith("3") for sheet in firsts for rating in sheet.ratings):
        return sequels, firsts
    return firsts[:1] + sequels, firsts[1:]


def _best_rows(sheets: Sequence[Sheet], keys: Sequence[tuple], filled: np.ndarray) -> dict[tuple, int]:
    """For each key, its most complete row, and among those the last to be updated."""
    counts = Counter(keys)
    stamps = [stamp for sheet in sheets for stamp in sheet.text("last_update")]
    stamps = [stamp if counts[key] > 1 else "" for key, stamp in zip(keys, stamps, strict=True)]
    clock = [stamp.partition(" ")[2].partition(":") for stamp in stamps]
    times = np.array([hour.zfill(2) + rest for hour, _, rest in clock], str)
    order = np.lexsort([times, np.nan_to_num(visits.months(stamps)), filled])
    return {keys[row]: row for row in order.tolist()}


def _check_stated_totals(rated: _Rated, names: list[str]) -> list[str]:
    warnings, order = [], list(ITEMS)
    for key, (first, last) in _STATED_TOTALS.items():
        covered = order[order.index(first) : order.index(last) + 1]
        if rated.sheet.has(key) and set(covered) <= set(names):
            gap = rated.values[:, np.isin(names, covered)].sum(axis=1) - rated.sheet.numbers(key)
            if len(wrong := np.flatnonzero(np.abs(gap) > 0)):
                message = f"differs from the sum of the ratings, which is used ({len(wrong):,} rows in all)."
                warnings.append(str(rated.sheet.problem(message, wrong[0], key.upper())))
    return warnings


def _check_join(sheet: Sheet, distinct: int, at: np.ndarray, month: np.ndarray) -> list[str]:
    warnings = []
    if repeats := len(sheet) - distinct:
        warnings.append(
            f"{sheet.path.name}: {repeats:,} rows repeat a visit; the most complete, then latest, is used."
        )
    if apart := (np.abs(np.append(visits.months(sheet.text("date")), np.nan)[at] - month) > 1).sum():
        warnings.append(
            f"{sheet.path.name}: {apart:,} rows are dated over a month from the rest of their visit."
        )
    return warnings


def _drop_other_cohorts(
    cause: np.ndarray, cohort: np.ndarray, options: TableOptions, warnings: list[str], expected: bool
) -> None:
    wanted, present = {visits.cohort_named(name) for name in options.cohort}, set(cohort) - {""}
    if "all" in wanted or not wanted:
        return
    if unknown := wanted - present - {"pd"}:
        known = f"the cohorts are {', '.join(sorted(present))}" if present else "the tables name no cohorts"
        raise InputError(f"cohort: nobody is in {min(unknown)!r}; {known}.")
    if not present and expected:
        warnings.append(
            "No table gives each participant's cohort, so any controls and prodromal people are included. "
            "Name a folder that also holds Participant_Status (PPMI) or amp_pd_case_control (AMP-PD)."
        )
    for other in sorted(present - wanted):
        _blame(cause, cohort == other, f"another cohort: {other}")


def _prefer(dataset: Dataset, keys: list[tuple[str, str]], state: str) -> Dataset:
    """Where a visit has a complete exam in this state, leave out its others."""
    preferred = dataset.used & (dataset.visits.state == state)
    served = {key for key, chosen in zip(keys, preferred, strict=True) if chosen}
    rest = np.array([key in served for key in keys], bool) & (dataset.visits.state != state)
    return dataset.dropping(rest, f"the visit's {state} exam is used instead")
