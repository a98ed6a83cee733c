"""The results of a search and of a study's analysis. None holds a participant's data.

A `kind` of form is `any_item`, or `remote` for one without the items that must be rated in person.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, Field, PlainSerializer

from pdscope.analyses.shortform.forms import Form
from pdscope.evaluation.bootstrap import Estimate

if TYPE_CHECKING:
    import pandas as pd

Json = dict[str, Any]
KINDS = {"any_item": "any-item", "remote": "remote"}  # with their names for a reader


class Record(BaseModel, defer_build=True):
    """A result whose optional parts are left out of its JSON unless they were computed."""

    def as_json(self) -> Json:
        return self.model_dump(exclude_unset=True)


class RankedForm(Record):
    """A subset with its explained variance (EVS) and its line, on the training rows."""

    items: list[str]
    evs: float
    slope: float
    intercept: float
    weights: list[float] | None = None
    rank: int | None = None  # of a remote form among all subsets
    evs_low: float | None = None
    evs_high: float | None = None
    gap: Estimate | None = None  # in EVS, behind the best of its kind
    pearson: float | None = None
    spearman: float | None = None


class Fit(Record):
    """Agreement between estimates and totals, or between their changes, with credible intervals."""

    evs: Estimate
    r2: Estimate
    pearson: Estimate
    mean_residual: Estimate
    mean_absolute_error: Estimate
    spearman: Estimate
    rows: int
    participants: int
    limits: tuple[float, float]  # Bland and Altman's limits of agreement
    pearson_p: float | None
    spearman_p: float | None
    coverage: float | None = None  # of the prediction intervals, in validation
    fold_items: list[list[str]] | None = None  # the form that each fold chose, in nested cross-validation
    large_change: float | None = None  # one standard deviation of change in the total
    same_direction: float | None = None  # the share of large changes in which the estimate moved the same way


class CurvePoint(Record):
    """The best form of one length."""

    length: int
    items: list[str]
    evs: float
    validation_evs: float | None = None


class FormEvaluation(Record):
    """One form's fit in each data set, and in nested cross-validation."""

    form: Annotated[Form, PlainSerializer(lambda form: form.model_dump())]  # with its defaults
    change: dict[str, Fit] = {}  # between successive visits, by the names below
    training: Fit
    validation: Fit | None = None
    nested: Fit | None = None

    @property
    def fits(self) -> dict[str, Fit]:
        return {name: fit for name, fit in self if isinstance(fit, Fit)}


class SearchSummary(Record):
    """The rankings, and the rows and subsets behind them."""

    rows_read: int
    rows_used: int
    rows_dropped: dict[str, int]  # by cause
    participants: int
    total_items: list[str]
    subsets_scored: int
    pruned: bool  # by branch and bound, so that there is no `distribution` or `item_frequency`
    best: list[RankedForm]
    remote: list[RankedForm] = []
    remote_subsets: int = 0
    published: Mapping[str, Record] = {}
    distribution: Json = {}  # of EVS and Pearson's r over all subsets
    item_frequency: Json = {}
    warnings: list[str]

    def ranked(self) -> list[Json]:
        """A record for each listed form, with its kind and its rank among all subsets."""
        return [
            {"kind": kind, "rank": place} | form.as_json()
            for kind, forms in (("any_item", self.best), ("remote", self.remote))
            for place, form in enumerate(forms, 1)
        ]

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each listed form: its kind, rank, items, explained variance and line."""
        import pandas as pd

        return pd.json_normalize(self.ranked(), sep="_")


class SearchResult(SearchSummary):
    """What `search_short_form` finds. `as_json()` is what the command prints with `--json`."""

    published: dict[str, RankedForm] = {}  # the forms of Morinan et al., with lines fitted to these rows
    nested: dict[str, Fit] | None = None
    curve: dict[str, list[CurvePoint]] = {}
    forms: dict[str, Form] = Field(exclude=True)  # the best of each kind


class ShortFormResults(SearchSummary):
    """A study's analysis, as in results/shortform/analysis.json."""

    version: int
    generated: bool
    data: dict[str, Json]  # a description of `training` and of `validation`
    comparison: Json  # between those two
    forms: dict[str, FormEvaluation]
    published: dict[str, FormEvaluation]
    spread: dict[str, Json]  # each metric's histogram over subsets
    curve: dict[str, list[CurvePoint]]
    between_forms: Json = {}
    stability: Json = {}
