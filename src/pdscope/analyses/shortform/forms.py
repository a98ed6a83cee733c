"""A short form: its items, the line that converts their score to a total, and its prediction interval."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import Literal, Self

import numpy as np
import scipy
from pydantic import Field, ValidationError, model_validator

from pdscope.core.errors import InputError
from pdscope.core.files import write_text
from pdscope.core.problems import explain
from pdscope.core.settings import Strict
from pdscope.scales import items as scale
from pdscope.scales.dataset import Dataset
from pdscope.scales.names import parts_named

COVERAGE = 0.95
ENOUGH_FOR_QUANTILES = 200  # rows; with fewer, the errors are taken as normal and of one size


class PredictionInterval(Strict):
    """A prediction interval: the estimate plus `lower` or `upper` times a spread that grows with it."""

    coverage: float = COVERAGE
    lower: float
    upper: float
    spread_at: tuple[float, float] = (0, 1)  # two estimates; the spread is level beyond them
    spread: tuple[float, float] = (1, 1)

    @classmethod
    def of_errors(cls, estimate: np.ndarray, actual: np.ndarray, people: int) -> "PredictionInterval":
        """From out-of-fold estimates: a conformal interval, or with few rows a t interval."""
        error, tail = actual - estimate, (1 - COVERAGE) / 2
        if len(error) < ENOUGH_FOR_QUANTILES or not np.ptp(estimate) or not error.any():
            half = scipy.stats.t.isf(tail, people - 1) * np.sqrt(np.mean(error**2) * (1 + 1 / people))
            return cls(lower=-half, upper=half)
        ends, size = (estimate.min(), estimate.max()), np.abs(error)
        spread = np.maximum(np.polyval(np.polyfit(estimate, size, 1), ends), size.mean() / 4)
        scaled = np.sort(error / np.interp(estimate, ends, spread))
        outside = int((len(scaled) + 1) * tail)  # the conformal rank
        return cls(lower=scaled[outside - 1], upper=scaled[-outside], spread_at=ends, spread=tuple(spread))

    def around(self, estimate: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        spread = np.interp(estimate, self.spread_at, self.spread)
        return estimate + self.lower * spread, estimate + self.upper * spread


class Form(Strict):
    """estimate = slope * score + intercept. The score is the items' sum, weighted if there are weights."""

    version: Literal[1] = 1
    mds_updrs: bool
    items: list[str] = Field(min_length=1)
    total_items: list[str]
    weights: list[float] | None = None
    slope: float
    intercept: float
    interval: PredictionInterval | None = None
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
            advice = "Give `remote`, the published form, or a saved form's path."
            raise InputError(f"{name}: no such form. {advice}")
        try:
            return cls.model_validate_json(Path(name).read_bytes().removeprefix(BOM_UTF8))
        except ValidationError as invalid:
            error = invalid.errors()[0]
        fault = "it is not JSON" if error["type"] == "json_invalid" else explain(error)[:200]
        where = "".join(f"{field}: " for field in error["loc"])
        raise InputError(f"{name} is not a short form that this version can read: {where}{fault}")

    def save(self, path: Path | str) -> None:
        write_text(path, self.model_dump_json(indent=1))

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

    def predict(self, data: Dataset) -> np.ndarray:
        """The estimated total of each used row."""
        return self.estimate(data.used_values(self.items))

    def explained_variance(self, data: Dataset) -> float | None:
        """None where the totals are all equal."""
        total = data.used_total()
        return float(1 - np.var(total - self.predict(data)) / total.var()) if total.var() else None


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
