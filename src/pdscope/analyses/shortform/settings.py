"""What to search for. The command's options and params.yaml fill the same models."""

import re
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt

from pdscope.core.settings import Strict
from pdscope.evaluation.bootstrap import BayesianBootstrap
from pdscope.scales.options import Names, TableOptions

Weights = Literal["sum", "free"]
Group = TypeVar("Group", bound=Strict)
LONGEST_CURVE = 12
LONGEST = 127  # a quota's count fits a byte whose top bit is kept free


def _counts(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return value
    if not (match := re.fullmatch(r"(\d+)|(\d*)\.\.(\d*)", str(value).replace(" ", ""))):
        advice = "write 2 (exactly), 1..3, 1.. (at least) or ..3 (at most)"
        raise ValueError(f"{value!r} is not a quota; {advice}")
    return int(match[1] or match[2] or 0), int(match[1] or match[3] or LONGEST)


Counts = Annotated[tuple[NonNegativeInt, NonNegativeInt], BeforeValidator(_counts)]


class Constraints(Strict):
    """Which forms compete."""

    length: int = Field(default=8, ge=1, le=LONGEST)
    weights: Weights = "sum"
    include: Names = ()
    exclude: Names = ()
    quotas: dict[str, Counts] = {}


class SearchOptions(Constraints):
    """How many forms are ranked, and how they are validated."""

    top: int = Field(default=40, ge=1, le=100_000)
    keep: int = Field(default=100_000, ge=1, le=2_000_000)  # the ranking in which items are counted
    folds: int = Field(default=10, ge=2)
    draws: int = Field(default=1000, ge=100)  # of the Bayesian bootstrap
    seed: NonNegativeInt = 1

    def bootstrap(self, participants: np.ndarray) -> BayesianBootstrap:
        return BayesianBootstrap(participants, self.draws, self.seed)


class CommandOptions(SearchOptions, TableOptions):
    """The options of `pdscope shortform search` and of `search_short_form`."""

    curve: int = Field(default=0, ge=0, le=LONGEST_CURVE)
    threads: PositiveInt | None = None


class AnalysisOptions(SearchOptions):
    """What a study adds to the search."""

    curve_length: int = Field(default=8, ge=1, le=LONGEST_CURVE)
    spearman_sample: PositiveInt = 20_000


class ShortFormSettings(AnalysisOptions, TableOptions):
    """The `shortform` section of params.yaml."""

    training: str | None = Field(default=None, min_length=1)
    validation: str | None = Field(default=None, min_length=1)
    validation_id: str | None = None  # where it differs from `id`
    same_ids: bool = True  # an id found in both data sets is one person, who is left out of validation
    bootstraps: NonNegativeInt = 200
    spearman_shards: NonNegativeInt = 0  # 0 skips the full pass

    def only(self, group: type[Group]) -> Group:
        """The settings that belong to one of the base classes."""
        return group(**{name: getattr(self, name) for name in group.model_fields})
