"""Estimating the totals of new visits with a short form."""

from pathlib import Path

import numpy as np

from pdscope.analyses.shortform.forms import Form
from pdscope.analyses.shortform.results import Json
from pdscope.scales.dataset import EMPTY, REPEAT
from pdscope.scales.items import ITEMS
from pdscope.scales.load import load_dataset
from pdscope.scales.options import TableOptions


def score_visits(source: Path, form: Form, options: TableOptions) -> tuple[list[Json], list[str]]:
    """A record for each visit in a table or folder, and warnings. Only the form's items need be there."""
    reading = {
        "items": tuple(form.items),
        "scale": "mds-updrs" if form.mds_updrs else "other",
        "cohort": ("all",),
        "missing": options.missing or form.missing,
        "range": options.range or form.range,
    }
    data = load_dataset(source, options.model_copy(update=reading))
    spelled = {name.casefold(): name for name in data.names}
    values = data.of([item if item in data.names else spelled[item.casefold()] for item in form.items])
    estimate = form.estimate(values)
    lower, upper = form.interval.around(estimate) if form.interval else [np.full_like(estimate, np.nan)] * 2
    if form.mds_updrs:
        highest = sum(ITEMS[item].highest for item in form.total_items)
        estimate, lower, upper = (figure.clip(0, highest) for figure in (estimate, lower, upper))
    facts = {name: getattr(data.visits, name) for name in ("row", "participant", "visit", "state")}
    figures = {"score": form.score(values), "estimate": estimate, "lower": lower, "upper": upper}
    records = []
    for row in np.flatnonzero((data.cause != REPEAT) & (data.cause != EMPTY)):
        record = {name: column.item(row) or None for name, column in facts.items()}
        for name, column in figures.items():
            record[name] = None if np.isnan(column[row]) else round(column.item(row), 4)
        lacking = [item for item, value in zip(form.items, values[row], strict=True) if np.isnan(value)]
        records.append(record | {"reason": f"missing {', '.join(lacking)}" if lacking else None})
    repeats = {cause: count for cause, count in data.dropped().items() if cause in (REPEAT, EMPTY)}
    left_out = [f"Left out {count:,} rows: {cause}." for cause, count in repeats.items()]
    return records, [*data.warnings, *left_out, *form.notes()]
