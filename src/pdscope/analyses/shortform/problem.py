"""A data set and a user's constraints, made into the arrays and spaces that searches take."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from pdscope.analyses.shortform.forms import Form, fit_line
from pdscope.analyses.shortform.moments import Moments
from pdscope.analyses.shortform.search import Ranking, core_seconds, require_feasible, search
from pdscope.analyses.shortform.settings import Constraints, SearchOptions
from pdscope.analyses.shortform.space import Quota, Space
from pdscope.core.errors import InputError
from pdscope.core.progress import Progress
from pdscope.scales import items as scale
from pdscope.scales.dataset import Dataset
from pdscope.scales.names import select

FEWEST_ROWS = 3
ROWS_PER_ITEM = 10  # with fewer, the best subset is largely luck


@dataclass(frozen=True)
class SearchProblem:
    """Raises InputError unless the search is possible."""

    data: Dataset
    constraints: Constraints

    def __post_init__(self) -> None:
        require_rows(self.data)
        if self.constraints.length > len(self.data.items):
            raise InputError(
                f"A form of {self.constraints.length} cannot be chosen from {len(self.data.items)} items."
            )
        if both := self.spaces["any_item"].include & self.spaces["any_item"].exclude:
            raise InputError(f"{', '.join(self.names(sorted(both)))} cannot be both included and excluded.")
        require_feasible(self.spaces["any_item"], self.constraints.weights)
        _ = self.moments

    @cached_property
    def values(self) -> np.ndarray:
        return self.data.used_values(self.data.items)

    @cached_property
    def total(self) -> np.ndarray:
        return self.data.used_total()

    @cached_property
    def moments(self) -> Moments:
        return Moments.of(self.values, self.total)

    @property
    def free(self) -> bool:
        return self.constraints.weights == "free"

    @cached_property
    def spaces(self) -> dict[str, Space]:
        """`any_item`, and `remote` where the scale has such a rule and the constraints allow it."""
        return self.spaces_of_length(self.constraints.length)

    def spaces_of_length(self, length: int) -> dict[str, Space]:
        given = self.constraints
        quotas = tuple(
            Quota(self._indices(group.split(","), "quota"), *n) for group, n in given.quotas.items()
        )
        forced, barred = self._indices(given.include, "include"), self._indices(given.exclude, "exclude")
        any_item = Space(len(self.data.items), length, forced, barred, quotas)
        remote = any_item.barring(
            frozenset(at for at, item in enumerate(self.data.items) if item in scale.IN_PERSON)
        )
        return {"any_item": any_item} | ({"remote": remote} if self.data.mds_updrs and remote.size else {})

    def warnings(self) -> list[str]:
        warnings = list(self.data.warnings)
        if self.data.mds_updrs and "remote" not in self.spaces:
            warnings.append(
                "No remote form meets the constraints, since it cannot hold items rated in person."
            )
        if len(self.total) < ROWS_PER_ITEM * self.constraints.length:
            warnings.append(
                f"With only {len(self.total)} rows, the best of so many subsets fits them far better than it "
                "will fit new ones. Go by the nested estimate, which the report and --validate give."
            )
        return warnings

    def rankings(
        self,
        options: SearchOptions,
        budget_s: float,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> dict[str, Ranking]:
        """The ranking in each space. Every subset is scored if one core can do so in `budget_s` seconds."""
        space, weights = self.spaces["any_item"], self.constraints.weights
        find = partial(search, self.moments, weights=weights, threads=threads, progress=progress)
        remote = find(self.spaces["remote"], keep=options.top) if "remote" in self.spaces else None
        every = core_seconds(space, weights) <= budget_s
        keep = max(options.keep, options.top) if every else options.top
        any_item = find(space, keep=keep, distribution=every, queries=remote)
        return {"any_item": any_item} | ({"remote": remote} if remote else {})

    def form(self, subset: Sequence[int] | np.ndarray, rows: np.ndarray | slice = slice(None)) -> Form:
        """These items, with their line fitted on these rows."""
        coefficients, intercept = fit_line(self.values[:, subset][rows], self.total[rows], self.free)
        return Form(
            mds_updrs=self.data.mds_updrs,
            items=self.names(subset),
            total_items=self.data.total_items,
            weights=coefficients.tolist() if self.free else None,
            slope=1.0 if self.free else coefficients[0],
            intercept=intercept,
            missing=self.data.options.missing,
            range=self.data.options.range,
        )

    def published(self) -> dict[str, Form]:
        """The paper's subsets as plain sums, with lines fitted here, where the data has their items."""
        if not self.data.mds_updrs:
            return {}
        plain = replace(self, constraints=self.constraints.model_copy(update={"weights": "sum"}))
        return {
            kind: plain.form([self.data.items.index(item) for item in items])
            for kind, items in scale.PUBLISHED_ITEMS.items()
            if set(items) <= set(self.data.items)
        }

    def names(self, subset: Iterable[int]) -> list[str]:
        return [self.data.items[at] for at in subset]

    def item_shares(self, subsets: np.ndarray) -> dict[str, float]:
        """The share of these subsets that hold each item."""
        shares = np.bincount(subsets.ravel(), minlength=len(self.data.items)) / len(subsets)
        return dict(zip(self.data.items, shares.tolist(), strict=True))

    def _indices(self, selectors: Iterable[str], purpose: str) -> frozenset[int]:
        chosen = select([s.strip() for s in selectors], self.data.items, self.data.mds_updrs, purpose)
        return frozenset(map(self.data.items.index, chosen))


def require_rows(data: Dataset, before: str = "", after: str = "") -> None:
    if (used := data.used.sum()) < FEWEST_ROWS:
        causes = "".join(f"; {count:,} dropped ({cause})" for cause, count in data.dropped().items())
        raise InputError(
            f"{before}Only {used} of {len(data.used):,} rows can be used, which is too few{causes}.{after}"
        )
