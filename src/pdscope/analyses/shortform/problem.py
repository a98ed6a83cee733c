"""A data set and a user's constraints, made into the arrays and spaces that searches take."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pdscope.analyses.shortform.forms import Form, fit_line
from pdscope.analyses.shortform.moments import Moments
from pdscope.analyses.shortform.search import Ranking, core_seconds, require_feasible, search
from pdscope.analyses.shortform.settings import SearchOptions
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
    """A search, with the threads that it runs on. Raises InputError unless it is possible."""

    data: Dataset
    options: SearchOptions
    threads: int | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        require_rows(self.data)
        if (length := self.options.length) > len(self.data.items):
            raise InputError(f"A form of {length} cannot be chosen from {len(self.data.items)} items.")
        if both := self.space.include & self.space.exclude:
            raise InputError(f"{', '.join(self.names(sorted(both)))} cannot be both included and excluded.")
        require_feasible(self.space, self.options.weights)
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
        return self.options.weights == "free"

    @property
    def space(self) -> Space:
        return self.spaces["any_item"]

    @property
    def core_seconds(self) -> float:
        return core_seconds(self.space, self.options.weights)

    @cached_property
    def spaces(self) -> dict[str, Space]:
        return self.spaces_of_length(self.options.length)

    def spaces_of_length(self, length: int) -> dict[str, Space]:
        """`any_item`, and `remote` where the scale has such a rule and the constraints allow it."""
        given, items = self.options, self.data.items
        quotas = [Quota(self._indices(group.split(","), "quota"), *n) for group, n in given.quotas.items()]
        forced, barred = self._indices(given.include, "include"), self._indices(given.exclude, "exclude")
        any_item = Space(len(items), length, forced, barred, tuple(quotas))
        in_person = {at for at, item in enumerate(items) if item in scale.IN_PERSON}
        remote = replace(any_item, exclude=barred | in_person)
        return {"any_item": any_item} | ({"remote": remote} if self.data.mds_updrs and remote.size else {})

    def warnings(self) -> list[str]:
        warnings = list(self.data.warnings)
        if self.data.mds_updrs and "remote" not in self.spaces:
            warnings.append(
                "No remote form meets the constraints, since it cannot hold items rated in person."
            )
        if len(self.total) < ROWS_PER_ITEM * self.options.length:
            warnings.append(
                f"With only {len(self.total)} rows, the best of so many subsets fits them far better than it "
                "will fit new ones. Go by the nested estimate, which the report and --validate give."
            )
        return warnings

    def search(self, space: Space, **how: Any) -> Ranking:
        weights = self.options.weights
        return search(self.moments, space, weights, threads=self.threads, progress=self.progress, **how)

    def rankings(self, budget_s: float) -> dict[str, Ranking]:
        """The ranking in each space. Every subset is scored if one core can do so in `budget_s` seconds."""
        top, every = self.options.top, self.core_seconds <= budget_s
        remote = self.search(self.spaces["remote"], keep=top) if "remote" in self.spaces else None
        keep = max(self.options.keep, top) if every else top
        any_item = self.search(self.space, keep=keep, distribution=every, queries=remote)
        return {"any_item": any_item} | ({"remote": remote} if remote else {})

    def form(self, items: list[str], rows: np.ndarray | slice = slice(None), plain: bool = False) -> Form:
        """These items, with their line fitted on these rows. A `plain` form is a sum in any search."""
        free, subset = self.free and not plain, list(map(self.data.items.index, items))
        coefficients, intercept = fit_line(self.values[:, subset][rows], self.total[rows], free)
        return Form(
            mds_updrs=self.data.mds_updrs,
            items=items,
            total_items=self.data.total_items,
            weights=coefficients.tolist() if free else None,
            slope=1.0 if free else coefficients[0],
            intercept=intercept,
            missing=self.data.options.missing,
            range=self.data.options.range,
        )

    def published(self) -> dict[str, Form]:
        """The paper's subsets as plain sums, with lines fitted here, where the data has their items."""
        return {
            kind: self.form(list(items), plain=True)
            for kind, items in scale.PUBLISHED_ITEMS.items()
            if self.data.mds_updrs and set(items) <= set(self.data.items)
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
