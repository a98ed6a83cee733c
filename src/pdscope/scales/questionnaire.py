"""Any other questionnaire: one table, with a column for each item."""

import re
from collections import Counter

import numpy as np

from pdscope.analyses.shortform.settings import TableOptions
from pdscope.core.problems import Problems
from pdscope.scales import visits
from pdscope.scales.dataset import NO_ID, Dataset
from pdscope.scales.names import is_total, select
from pdscope.scales.people import describe
from pdscope.scales.sheet import Sheet

MOST_ITEMS = 1000


def assemble(sheet: Sheet, options: TableOptions) -> Dataset:
    warnings = list(sheet.notes)
    items = _chosen(sheet, options.items, "items", warnings) or _evident_items(sheet, warnings)
    total_items = _chosen(sheet, options.total, "total", warnings) or items
    names = [name for name in sheet.table.columns if name in {*items, *total_items}]
    if len(names) > MOST_ITEMS:
        raise Problems(
            [sheet.problem(f"has {len(names):,} items, and the limit is {MOST_ITEMS:,}; name fewer (items)")]
        )
    values = sheet.answers(names)
    if len(values) > 5 and values[-1].any() and np.allclose(values[-1], np.nansum(values[:-1], axis=0)):
        raise Problems([sheet.problem("is the sum of the rows above it; remove it", len(values) - 1)])
    facts, _ = describe([sheet], [], visits.visit_keys(sheet), visits.states(sheet)[0], warnings)
    facts.row[:] = sheet.table.row_numbers
    nameless = (facts.participant == "") & ("participant" in sheet.roles)
    cause = np.select([nameless, np.isnan(values).any(axis=1)], [NO_ID, "an answer is missing"], "").astype(
        object
    )
    return Dataset(False, names, items, total_items, values, facts, cause, ~nameless, warnings)


def _chosen(sheet: Sheet, selectors: tuple[str, ...], purpose: str, warnings: list[str]) -> list[str]:
    names = select(
        selectors, [name for name in sheet.table.columns if name], False, f"{sheet.path}: {purpose}"
    )
    swept_in = [n for n in names if n not in selectors and (is_total(n) or n in sheet.roles.values())]
    if swept_in:
        warnings.append(f"Not taken as items: {', '.join(swept_in)}. Name a column in full to make it one.")
    return [name for name in names if name not in swept_in]


def _evident_items(sheet: Sheet, warnings: list[str]) -> list[str]:
    """Numbered runs of columns, such as SDS_1 to SDS_20; or, where there are none, all columns of numbers."""
    rest = [n for n in sheet.table.columns if n and n not in sheet.roles.values() and not is_total(n)]
    stems = {name: re.match(r"\D*", name.casefold()).group() for name in rest if re.search(r"\d", name)}  # type: ignore[union-attr]
    sizes = Counter(stems.values())
    numeric = [name for name in rest if _is_numeric(sheet, name)]
    runs = {stem for name, stem in stems.items() if sizes[stem] > 1 and name in numeric}
    items = [name for name in rest if stems.get(name) in runs] or numeric
    if len(items) < 2 or len(items) <= len(numeric) / 2:
        message = (
            "has no MDS-UPDRS ratings, and its items are not evident; name them (items), as in 'SDS_*,STAI_*'"
        )
        raise Problems([sheet.problem(message)])
    left_out = [name for name in sheet.table.columns if name and name not in items]
    warnings.append(
        f"Taking {len(items)} columns as the items, from {items[0]} to {items[-1]}"
        + (f", and not {', '.join(left_out)}." if left_out else ".")
    )
    return items


def _is_numeric(sheet: Sheet, name: str) -> bool:
    return any(np.isfinite(sheet.number_or_nan(cell)) for cell in set(sheet.column(name)))
