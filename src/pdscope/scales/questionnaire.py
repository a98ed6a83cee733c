"""Any other questionnaire: one table, with a column for each item."""

import re
from collections import Counter

import numpy as np

from pdscope.scales import visits
from pdscope.scales.dataset import NO_ID, Dataset
from pdscope.scales.names import is_total, select
from pdscope.scales.options import Names, TableOptions
from pdscope.scales.people import describe_visits
from pdscope.scales.table import RatingTable

MOST_ITEMS = 1000


def assemble(table: RatingTable, options: TableOptions) -> Dataset:
    """Find the items, and mark the rows that lack an answer or an id."""
    warnings = list(table.notes)
    items = _named_items(table, options.items, "items", warnings) or _infer_items(table, warnings)
    total_items = _named_items(table, options.total, "total", warnings) or items
    names = [name for name in table.columns if name in {*items, *total_items}]
    if len(names) > MOST_ITEMS:
        raise table.error(f"has {len(names):,} items, and the limit is {MOST_ITEMS:,}; name fewer (items)")
    values = table.answers(names)
    if len(values) > 5 and values[-1].any() and np.allclose(values[-1], np.nansum(values[:-1], axis=0)):
        raise table.error("is the sum of the rows above it; remove it", len(values) - 1)
    facts = describe_visits([table], [], visits.visit_keys(table), visits.states(table)[0], warnings)
    facts.row[:] = table.raw.row_numbers
    nameless = (facts.participant == "") & ("participant" in table.roles)
    cause = np.select([nameless, np.isnan(values).any(axis=1)], [NO_ID, "an answer is missing"], "")
    cause = cause.astype(object)
    return Dataset(options, False, names, items, total_items, values, facts, cause, ~nameless, warnings)


def _named_items(table: RatingTable, selectors: Names, purpose: str, warnings: list[str]) -> list[str]:
    names = select(selectors, [name for name in table.columns if name], False, f"{table.path}: {purpose}")
    not_items = [n for n in names if n not in selectors and (is_total(n) or n in table.roles.values())]
    if not_items:
        warnings.append(f"Not taken as items: {', '.join(not_items)}. Name a column in full to make it one.")
    return [name for name in names if name not in not_items]


def _infer_items(table: RatingTable, warnings: list[str]) -> list[str]:
    """Numbered runs of columns, such as SDS_1 to SDS_20; or, where there are none, all columns of numbers."""
    rest = [n for n in table.columns if n and n not in table.roles.values() and not is_total(n)]
    stems = {name: match[1] for name in rest if (match := re.match(r"(\D*)\d", name.casefold()))}
    sizes = Counter(stems.values())
    numeric = [name for name in rest if _is_numeric(table, name)]
    runs = {stem for name, stem in stems.items() if sizes[stem] > 1 and name in numeric}
    items = [name for name in rest if stems.get(name) in runs] or numeric
    if len(items) < 2 or len(items) <= len(numeric) / 2:
        advice = "name them (items), as in 'SDS_*,STAI_*'"
        raise table.error(f"has no MDS-UPDRS ratings, and its items are not evident; {advice}")
    left_out = ", ".join(name for name in table.columns if name and name not in items)
    taken = f"Taking {len(items)} columns as the items, from {items[0]} to {items[-1]}"
    warnings.append(f"{taken}, and not {left_out}." if left_out else f"{taken}.")
    return items


def _is_numeric(table: RatingTable, name: str) -> bool:
    return any(np.isfinite(table.number_or_nan(cell)) for cell in set(table.cells[name]))
