"""A data set and a user's constraints, made into the arrays and spaces that searches take."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pdscope.analyses.shortform.forms import Form, fit_line
from pdscope.analyses.shortform.moments import Moments
from pdscope.analyses.shortform.search import Progress, Ranking, core_seconds, require_feasible, search
from pdscope.analyses.shortform.settings import SearchOptions
from pdscope.analyses.shortform.space import Quota, Space
from pdscope.core.errors import InputError
from pdscope.scales import items as scale
from pdscope.scales.dataset import Dataset
from pdscope.scales.names import select

FEWEST_ROWS = 3
ROWS_PER_ITEM = 10  # with fewer, the best subset is largely luck


@dataclass(frozen=True)
class Task:
    data: Dataset
    options: SearchOptions

    def __post_init__(self) -> None:
        require_rows(self.data)
        if self.options.length > len(self.data.items):
            raise InputError(
                f"A form of {self.options.length} cannot be chosen from {len(self.data.items)} items."
            )
        if both := set(
            self._indices(self.options.include, "include") & self._indices(self.options.exclude, "exclude")
        ):
            raise InputError(f"{', '.join(self.names(sorted(both)))} cannot be both included and excluded.")
        require_feasible(self.spaces["any_item"], self.options.weights)
        _ = self.moments

    @cached_property
    def values(self) -> np.ndarray:
        return self.data.of(self.data.items)[self.data.used]

    @cached_property
    def total(self) -> np.ndarray:
        return self.data.total()[self.data.used]

    @cached_property
    def moments(self) -> Moments:
        return Moments.of(self.values, self.total)

    @property
    def free(self) -> bool:
        return self.options.weights == "free"

    @cached_property
    def spaces(self) -> dict[str, Space]:
        """`any_item`, and `remote` where the scale has such a rule and the constraints allow it."""
        return self.spaces_of_length(self.options.length)

    def spaces_of_length(self, length: int) -> dict[str, Space]:
        options = self.options
        quotas = tuple(
            Quota(self._indices(group.split(","), "quota"), *counts)
            for group, counts in options.quotas.items()
        )
        forced, barred = self._indices(options.include, "include"), self._indices(options.exclude, "exclude")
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
        if len(self.total) < ROWS_PER_ITEM * self.options.length:
            warnings.append(
                f"With only {len(self.total)} rows, the best of so many subsets fits them far better than it "
                "will fit new ones. Go by the nested estimate, which the report and --validate give."
            )
        return warnings

    def rankings(
        self, patience: float, threads: int | None = None, progress: Progress | None = None
    ) -> dict[str, Ranking]:
        """The ranking in each space. Every subset is scored if one core can do so in `patience` seconds."""
        options, space = self.options, self.spaces["any_item"]
        common: dict[str, Any] = {"weights": options.weights, "threads": threads, "progress": progress}
        remote = (
            search(self.moments, self.spaces["remote"], keep=options.top, **common)
            if "remote" in self.spaces
            else None
        )
        every = core_seconds(space, options.weights) <= patience
        keep = max(options.keep, options.top) if every else options.top
        any_item = search(self.moments, space, keep=keep, distribution=every, rivals=remote, **common)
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
            missing=self.options.missing,
            range=self.options.range,
        )

    def published(self) -> dict[str, Form]:
        """The paper's subsets as plain sums, with lines fitted here, where the data has their items."""
        if not self.data.mds_updrs:
            return {}
        plain = replace(self, options=self.options.model_copy(update={"weights": "sum"}))
        return {
            kind: plain.form([self.data.items.index(item) for item in items])
            for kind, items in scale.PUBLISHED_ITEMS.items()
            if set(items) <= set(self.data.items)
        }

    def names(self, subset: Iterable[int]) -> list[str]:
        return [self.data.items[at] for at in subset]

    def _indices(self, selectors: Iterable[str], purpose: str) -> frozenset[int]:
        chosen = select([s.strip() for s in selectors], self.data.items, self.data.mds_updrs, purpose)
        return frozenset(map(self.data.items.index, chosen))


def require_rows(data: Dataset, before: str = "", after: str = "") -> None:
    if (used := data.used.sum()) < FEWEST_ROWS:
        causes = "".join(f"; {count:,} dropped ({cause})" for cause, count in data.dropped().items())
        raise InputError(
            f"{before}Only {used} of {len(data.used):,} rows can be used, which is too few{causes}.{after}"
        )


def estimates(form: Form, data: Dataset) -> np.ndarray:
    """The form's estimate for each used row."""
    return form.estimate(data.of(form.items)[data.used])


def summarise(task: Task, rankings: dict[str, Ranking]) -> dict[str, Any]:
    """What `pdscope shortform search --json` prints."""
    data, any_item = task.data, rankings["any_item"]

    def entry(form: Form, evs: float) -> dict[str, Any]:
        weights = {} if form.weights is None else {"weights": form.weights}
        return {
            "items": form.items,
            "evs": float(evs),
            "slope": form.slope,
            "intercept": form.intercept,
        } | weights

    def entries(ranking: Ranking) -> list[dict[str, Any]]:
        best = zip(ranking.subsets[: task.options.top], ranking.scores, strict=False)
        return [entry(task.form(subset), evs) for subset, evs in best]

    summary: dict[str, Any] = {
        "rows_read": len(data.used),
        "rows_used": len(task.total),
        "rows_dropped": data.dropped(),
        "participants": int(data.people().max()) + 1,
        "total_items": data.total_items,
        "subsets_scored": task.spaces["any_item"].size,
        "pruned": any_item.distribution is None,
        "best": entries(any_item),
    }
    if data.mds_updrs:
        remote = entries(rankings["remote"]) if "remote" in rankings else []
        ranks = [] if any_item.rival_ranks is None else any_item.rival_ranks.tolist()
        summary["remote"] = [form | {"rank": rank} for form, rank in zip(remote, ranks, strict=True)]
        summary["remote_subsets"] = task.spaces["remote"].size if remote else 0
        summary["published"] = {
            kind: entry(form, 1 - np.var(task.total - estimates(form, data)) / np.var(task.total))
            for kind, form in task.published().items()
        }
    if any_item.distribution is not None:
        # In a small space the ranking may hold every subset, and so every item equally often.
        leading = any_item.subsets[: min(task.options.keep, max(summary["subsets_scored"] // 10, 1))]
        shares = np.bincount(leading.ravel(), minlength=len(data.items)) / len(leading)
        summary["distribution"] = {
            "evs": any_item.distribution.summary(),
            "pearson": any_item.distribution.root().summary(),
        }
        summary["item_frequency"] = {
            "among_best": len(leading),
            "share": dict(zip(data.items, shares.tolist(), strict=True)),
        }
    return summary | {"warnings": task.warnings()}
