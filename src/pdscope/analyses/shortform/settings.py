"""What to read and what to search for. The command's options and params.yaml fill the same models."""

import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, PositiveInt

Weights = Literal["sum", "free"]
LONGEST = 127  # a quota's count fits a byte whose top bit is kept free


def _names(value: Any) -> Any:
    """A list, or one text with commas."""
    names = value if isinstance(value, list | tuple) else [] if value is None else [value]
    if numbers := [name for name in names if not isinstance(name, str)]:
        raise ValueError(f"write {numbers[0]} in quotes, since without them 1.10 is read as 1.1")
    return tuple(part.strip() for name in names for part in name.split(",") if part.strip())


def _codes(value: Any) -> Any:
    return _names([str(code) for code in value] if isinstance(value, list | tuple) else str(value))


def _counts(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return value
    if not (match := re.fullmatch(r"(\d+)|(\d*)\.\.(\d*)", str(value).replace(" ", ""))):
        raise ValueError(
            f"{value!r} is not a quota; write 2 (exactly), 1..3, 1.. (at least) or ..3 (at most)"
        )
    return int(match[1] or match[2] or 0), int(match[1] or match[3] or LONGEST)


Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
Counts = Annotated[tuple[NonNegativeInt, NonNegativeInt], BeforeValidator(_counts)]


class TableOptions(BaseModel):
    """How rating tables are read. Items are named by number, part (`III`), column or pattern (`SDS_*`)."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    items: Names = ()  # those a form may hold; by default the whole scale
    total: Names = ()  # those whose sum is predicted; by default `items`
    id: str | None = None
    columns: str | None = None  # a table that says what each column is
    scale: Literal["auto", "mds-updrs", "other"] = "auto"
    cohort: Names = ("pd",)
    exams: Literal["both", "off", "on"] = "both"
    untreated_part_iv: Literal["missing", "zero"] = "missing"
    range: tuple[float, float] | None = None  # of another questionnaire's answers
    missing: Annotated[tuple[str, ...], BeforeValidator(_codes)] = ()


class SearchOptions(TableOptions):
    """Which forms compete."""

    length: int = Field(default=8, ge=1, le=LONGEST)
    weights: Weights = "sum"
    include: Names = ()
    exclude: Names = ()
    quotas: dict[str, Counts] = {}
    top: int = Field(default=40, ge=1, le=100_000)
    keep: int = Field(default=100_000, ge=1, le=2_000_000)  # the ranking in which items are counted
    folds: int = Field(default=10, ge=2)
    draws: int = Field(default=1000, ge=100)  # of the Bayesian bootstrap
    seed: NonNegativeInt = 1


class ShortFormSettings(SearchOptions):
    """The `shortform` section of params.yaml."""

    training: str | None = Field(default=None, min_length=1)
    validation: str | None = Field(default=None, min_length=1)
    validation_id: str | None = None  # where it differs from `id`
    same_ids: bool = True  # an id found in both data sets is one person, who is left out of validation
    curve_length: int = Field(default=8, ge=1, le=12)
    bootstraps: NonNegativeInt = 200
    spearman_sample: PositiveInt = 20_000
    spearman_shards: NonNegativeInt = 0  # 0 skips the full pass
