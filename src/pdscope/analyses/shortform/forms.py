"""A short form with its conversion line: fitting one, storing one, and scoring new visits with one."""

from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from pdscope.analyses.shortform.settings import TableOptions
from pdscope.core.errors import InputError
from pdscope.core.problems import explain
from pdscope.scales import items as scale
from pdscope.scales.dataset import EMPTY, REPEAT, Dataset
from pdscope.scales.load import load_ratings
from pdscope.scales.names import parts_named

COVERAGE = 0.95
ENOUGH_FOR_QUANTILES = 200  # rows; with fewer, the errors are taken as normal and of one size


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Interval(_Stored):
    """A prediction interval: the estimate plus `lower` or `upper` times a spread that grows with it."""

    coverage: float = COVERAGE
    lower: float
    upper: float
    spread_at: tuple[float, float] = (0, 1)  # two estimates; the spread is level beyond them
    spread: tuple[float, float] = (1, 1)

    @classmethod
    def of_errors(cls, estimate: np.ndarray, actual: np.ndarray, people: int) -> "Interval":
        """From estimates that were made without the participants whom they concern."""
        error, tail = actual - estimate, (1 - COVERAGE) / 2
        if len(error) < ENOUGH_FOR_QUANTILES or not np.ptp(estimate) or not error.any():
            from scipy import stats

            half = stats.t.isf(tail, people - 1) * np.sqrt(np.mean(error**2) * (1 + 1 / people))
            return cls(lower=-half, upper=half)
        ends, size = (estimate.min(), estimate.max()), np.abs(error)
        spread = np.maximum(np.polyval(np.polyfit(estimate, size, 1), ends), size.mean() / 4)
        scaled = np.sort(error / np.interp(estimate, ends, spread))
        outside = int((len(scaled) + 1) * tail)  # the conformal rank
        return cls(lower=scaled[outside - 1], upper=scaled[-outside], spread_at=ends, spread=tuple(spread))

    def around(self, estimate: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        spread = np.interp(estimate, self.spread_at, self.spread)
        return estimate + self.lower * spread, estimate + self.upper * spread


class Form(_Stored):
    """estimate = slope * score + intercept. The score is the items' sum, weighted if there are weights."""

    version: Literal[1] = 1
    mds_updrs: bool
    items: list[str] = Field(min_length=1)
    total_items: list[str]
    weights: list[float] | None = None
    slope: float
    intercept: float
    interval: Interval | None = None
    # The codes for no answer, and the answers' range, in the data that it came from.
    missing: tuple[str, ...] = ()
    range: tuple[float, float] | None = None
    note: str = ""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.weights is not None and len(self.weights) != len(self.items):
            raise ValueError("needs one weight for each item")
        if self.mds_updrs and (unknown := {*self.items, *self.total_items} - set(scale.ITEMS)):
            raise ValueError(f"{min(unknown)} is not an item of the MDS-UPDRS")
        return self

    @classmethod
    def load(cls, name: str | Path) -> "Form":
        """A saved form, or `remote` for the published one."""
        if name == "remote":
            return PUBLISHED_REMOTE
        if not Path(name).is_file():
            raise InputError(
                f"{name}: no such form. Give `remote`, the published form, or a saved form's path."
            )
        try:
            return cls.model_validate_json(Path(name).read_text(encoding="utf-8-sig", errors="replace"))
        except ValidationError as invalid:
            error = invalid.errors()[0]
            fault = "it is not JSON" if error["type"] == "json_invalid" else explain(error)[:200]
            where = "".join(f"{field}: " for field in error["loc"])
            raise InputError(
                f"{name} is not a short form that this version can read: {where}{fault}"
            ) from None

    def notes(self) -> list[str]:
        """What a user of its estimates must know."""
        notes = [self.note] if self.note else []
        if self.mds_updrs and len(self.total_items) < len(scale.ITEMS):
            parts = parts_named(self.total_items)
            notes.append(f"The total estimated is that of {len(self.total_items)} items of {parts}.")
        if not self.interval:
            notes.append("This form has no prediction intervals. One fitted to your own data would.")
        return notes

    def score(self, values: np.ndarray) -> np.ndarray:
        """The score of each row of the form's items. It is missing where any of them is."""
        return (values if self.weights is None else values * self.weights).sum(axis=1)

    def estimate(self, values: np.ndarray) -> np.ndarray:
        return self.slope * self.score(values) + self.intercept


PUBLISHED_REMOTE = Form(
    mds_updrs=True,
    items=list(scale.PUBLISHED_ITEMS["remote"]),
    total_items=list(scale.ITEMS),
    slope=scale.PUBLISHED_SLOPE,
    intercept=scale.PUBLISHED_INTERCEPT,
    note=scale.PUBLISHED_CAVEAT,
)


def fit_line(values: np.ndarray, total: np.ndarray, free: bool) -> tuple[np.ndarray, float]:
    """Least squares of the total on the items (`free`) or on their sum: coefficients and intercept."""
    predictors = values if free else values.sum(axis=1, keepdims=True)
    centred = predictors - predictors.mean(axis=0)
    centred[:, np.ptp(predictors, axis=0) == 0] = 0
    coefficients = np.linalg.lstsq(centred.T @ centred, centred.T @ total, rcond=1e-11)[0]
    return coefficients, float(total.mean() - predictors.mean(axis=0) @ coefficients)


def score_visits(
    source: Path, form: Form, options: TableOptions
) -> tuple[list[dict[str, object]], list[str]]:
    """A record for each visit in a table or folder, and warnings. Only the form's items need be there."""
    reading = {
        "items": tuple(form.items),
        "scale": "mds-updrs" if form.mds_updrs else "other",
        "cohort": ("all",),
        "missing": options.missing or form.missing,
        "range": options.range or form.range,
    }
    data = load_ratings(source, options.model_copy(update=reading))
    values = data.of(_as_spelled(form.items, data))
    estimate = form.estimate(values)
    lower, upper = form.interval.around(estimate) if form.interval else [np.full_like(estimate, np.nan)] * 2
    if form.mds_updrs:
        highest = sum(scale.ITEMS[item].highest for item in form.total_items)
        estimate, lower, upper = (figure.clip(0, highest) for figure in (estimate, lower, upper))
    facts = {name: getattr(data.visits, name) for name in ("row", "participant", "visit", "state")}
    figures = {"score": form.score(values), "estimate": estimate, "lower": lower, "upper": upper}
    records = []
    for row in np.flatnonzero((data.cause != REPEAT) & (data.cause != EMPTY)):
        lacking = [item for item, value in zip(form.items, values[row], strict=True) if np.isnan(value)]
        records.append(
            {name: column.item(row) or None for name, column in facts.items()}
            | {
                name: None if np.isnan(column[row]) else round(column.item(row), 4)
                for name, column in figures.items()
            }
            | {"reason": f"missing {', '.join(lacking)}" if lacking else None}
        )
    repeats = [
        f"Left out {count:,} rows: {cause}."
        for cause, count in data.dropped().items()
        if cause in (REPEAT, EMPTY)
    ]
    return records, [*data.warnings, *repeats, *form.notes()]


def _as_spelled(items: list[str], data: Dataset) -> list[str]:
    spelled = {name.casefold(): name for name in data.names}
    return [item if item in data.names else spelled[item.casefold()] for item in items]
