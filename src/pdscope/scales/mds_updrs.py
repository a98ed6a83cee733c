"""MDS-UPDRS tables as a Dataset: which items and tables are in use, and why a row is dropped."""

from itertools import combinations, filterfalse

import numpy as np

from pdscope.core.errors import InputError
from pdscope.core.problems import Problems
from pdscope.core.tables import column_key
from pdscope.scales import visits
from pdscope.scales.dataset import NO_ID, Dataset
from pdscope.scales.items import ITEM_OF, ITEMS, PARTS
from pdscope.scales.join import join
from pdscope.scales.names import LOST_ZERO, parts_named, refusal, select
from pdscope.scales.options import TableOptions
from pdscope.scales.table import RatingTable


def assemble(tables: list[RatingTable], people: list[RatingTable], options: TableOptions) -> Dataset:
    """Join the tables, and mark the rows that cannot be used. `people` give age, sex and cohort."""
    warnings = [note for table in tables for note in table.notes]
    _refuse_overlapping_files(tables)
    items, total_items = _items_in_use(tables, options, warnings)
    names = [name for name in ITEMS if name in {*items, *total_items}]
    exams, others = _exams_and_others(tables, names)
    values, facts, cause = join(exams, others, people, names, warnings)
    unable = np.isinf(values)
    values[unable] = np.nan
    part_of = np.array([ITEMS[name].part for name in names])
    if options.untreated_part_iv == "zero":
        zeroed = (facts.state == visits.UNTREATED) & np.isnan(values[:, part_of == "IV"]).all(axis=1)
        values[np.ix_(zeroed, part_of == "IV")] = 0
        warnings.append(f"Part IV is taken as 0 at {zeroed.sum():,} untreated visits where it was not asked.")
    if "participant" in exams[0].roles:
        _set_drop_cause(cause, facts.participant == "", NO_ID)
    expected = bool(others) or visits.is_download(exams[0])
    _drop_other_cohorts(cause, facts.cohort, options, warnings, expected)
    eligible = cause == ""
    for part in [part for part in PARTS if part in part_of]:
        gaps, refused = np.isnan(values[:, part_of == part]), unable[:, part_of == part].any(axis=1)
        _set_drop_cause(cause, refused, f"Part {part}: unable to rate, 101 or UR")
        _set_drop_cause(cause, gaps.all(axis=1), f"Part {part}: absent or empty")
        _set_drop_cause(cause, gaps.any(axis=1), f"Part {part}: a rating is missing")
    dataset = Dataset(options, True, names, items, total_items, values, facts, cause, eligible, warnings)
    return dataset if options.exams == "both" else _prefer_state(dataset, options.exams.upper())


def _set_drop_cause(cause: np.ndarray, rows: np.ndarray, reason: str) -> None:
    """A row keeps the first cause that is found."""
    cause[rows & (cause == "")] = reason


def _items_in_use(
    tables: list[RatingTable], options: TableOptions, warnings: list[str]
) -> tuple[list[str], list[str]]:
    present = {rating for table in tables for rating in table.ratings}
    parts_present = {ITEM_OF[rating].part for rating in present}
    parts = parts_present if sum(not _is_post_dose(table) for table in tables) <= 1 else set(PARTS)
    items = select(options.items, list(ITEMS), True, "items") or [n for n in ITEMS if ITEMS[n].part in parts]
    total_items = select(options.total, list(ITEMS), True, "total") or items
    wanted = [ITEMS[name] for name in ITEMS if name in {*items, *total_items} and name not in present]
    if lacking := [(item, rating) for item in wanted for rating in item.ratings if rating not in present]:
        absent = {item.part for item, _ in lacking} - parts_present
        absent -= {item.part for item in ITEMS.values() if item not in wanted}
        listed = [f"Part {part}" for part in PARTS if part in absent]
        listed += [rating for item, rating in lacking if item.part not in absent]
        message = f"has no column for {', '.join(listed)}"
        if len(listed) <= 3 and any(rating.endswith(".10") for rating in listed):
            message += f" ({LOST_ZERO})"
        if len(tables) > 1 and {"1.1", "1.7"} & set(listed):
            message += " (PPMI has Part I in two files, and both are needed)"
        advice = "Add what is lacking, or give a column map (columns)"
        advice += "" if options.items else ", or search only the items that you have (items)"
        place = tables[0].path if len(tables) == 1 else tables[0].path.parent
        raise refusal(place, f"{message}. {advice}")
    if not options.items and not options.total and len(parts) < len(PARTS):
        warnings.append(f"The table holds only {parts_named(items)}, so that is the total to predict.")
    return items, total_items


def _is_post_dose(table: RatingTable) -> bool:
    """Early PPMI downloads keep the exams after a dose in a file of their own."""
    return "post_dose" in column_key(table.path.stem) or set(table.text("pag_name")) == {"NUPDRS3A"}


def _refuse_overlapping_files(tables: list[RatingTable]) -> None:
    for one, other in combinations(tables, 2):
        shared = {ITEM_OF[rating].number for rating in one.ratings.keys() & other.ratings.keys()}
        if shared and _is_post_dose(one) == _is_post_dose(other):
            advice = "Move one out of the folder, or name one file."
            raise InputError(f"Two files hold {parts_named(shared)}: {one.path} and {other.path}. {advice}")


def _exams_and_others(
    tables: list[RatingTable], names: list[str]
) -> tuple[list[RatingTable], list[RatingTable]]:
    """The table whose rows are the assessments, with its post-dose table if it has one, and the others."""
    tables = [table for table in tables if any(ITEM_OF[rating].number in names for rating in table.ratings)]
    post_dose, others = list(filter(_is_post_dose, tables)), list(filterfalse(_is_post_dose, tables))
    others.sort(key=lambda table: not any(rating.startswith("3") for rating in table.ratings))
    if len(tables) > 1:
        roles = ["participant", *(["visit"] if any("visit" in table.roles for table in tables) else [])]
        keyless = [
            table.problem(f"has no column for the {role}, so it cannot be joined to the other tables")
            for table in tables
            for role in roles
            if role not in table.roles
        ]
        if keyless:
            raise Problems(keyless)
    if post_dose and not any(rating.startswith("3") for table in others for rating in table.ratings):
        return post_dose, others
    return others[:1] + post_dose, others[1:]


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
        _set_drop_cause(cause, cohort == other, f"another cohort: {other}")


def _prefer_state(dataset: Dataset, state: str) -> Dataset:
    """Where a visit has a complete exam in this state, leave out its others."""
    keys = list(zip(dataset.visits.participant, dataset.visits.visit, strict=True))
    preferred = dataset.used & (dataset.visits.state == state)
    served = {key for key, chosen in zip(keys, preferred, strict=True) if chosen}
    rest = np.array([key in served for key in keys], bool) & (dataset.visits.state != state)
    return dataset.dropping(rest, f"the visit's {state} exam is used instead")
