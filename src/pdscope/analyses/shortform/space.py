"""Which subsets a search covers, and how subsets are numbered."""

from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property
from math import comb

import numpy as np

from pdscope.analyses.shortform.settings import LONGEST
from pdscope.core.errors import InputError

MOST_QUOTAS = 7  # each is counted in a byte of one 64-bit word


@dataclass(frozen=True)
class Quota:
    """A form holds between `least` and `most` of these items."""

    members: frozenset[int]
    least: int = 0
    most: int = LONGEST


@dataclass(frozen=True)
class Space:
    """Every subset of `length` of the items 0..n_items-1 that meets the constraints."""

    n_items: int
    length: int
    include: frozenset[int] = frozenset()
    exclude: frozenset[int] = frozenset()
    quotas: tuple[Quota, ...] = ()

    def __post_init__(self) -> None:
        if not 1 <= self.length <= LONGEST:
            raise InputError(f"A form's length must be between 1 and {LONGEST}, not {self.length}.")
        if len(self.quotas) > MOST_QUOTAS:
            raise InputError(f"A search takes at most {MOST_QUOTAS} quotas, not {len(self.quotas)}.")

    @cached_property
    def forced(self) -> list[int]:
        """Items in every subset. One is left to be 'chosen' where the whole form is forced."""
        return sorted(self.include)[: self.length - 1]

    @cached_property
    def candidates(self) -> list[int]:
        pool = self.include if len(self.include) >= self.length else range(self.n_items)
        return sorted(set(pool) - self.exclude - set(self.forced))

    @property
    def choose(self) -> int:
        return self.length - len(self.forced)

    @property
    def span(self) -> int:
        """The number of ways to choose among the candidates, whether or not they meet the quotas."""
        return comb(len(self.candidates), self.choose)

    @cached_property
    def size(self) -> int:
        """The number of subsets. It is 0 where the constraints contradict each other."""
        if self.include & self.exclude or len(self.include) > self.length:
            return 0
        # Items that belong to the same quotas are interchangeable, so count by kind of item.
        kinds = Counter(tuple(item in quota.members for quota in self.quotas) for item in self.candidates)
        ways = Counter({(0, tuple(len(quota.members & set(self.forced)) for quota in self.quotas)): 1})
        for kind, available in kinds.items():
            before, ways = ways, Counter()
            for (taken, held), count in before.items():
                for more in range(min(available, self.choose - taken) + 1):
                    now = tuple(had + more * member for had, member in zip(held, kind, strict=True))
                    ways[taken + more, now] += count * comb(available, more)
        return sum(
            count
            for (taken, held), count in ways.items()
            if taken == self.choose
            and all(quota.least <= had <= quota.most for quota, had in zip(self.quotas, held, strict=True))
        )

    def subsets_at(self, positions: np.ndarray, order: np.ndarray | None = None) -> np.ndarray:
        """The subsets, as sorted rows of items, at these positions of a walk over the candidates."""
        pool = np.array(self.candidates) if order is None else order
        subsets = np.empty((len(positions), self.length), np.int16)
        subsets[:, : self.choose] = pool[unrank(positions, len(pool), self.choose)]
        subsets[:, self.choose :] = self.forced
        if self.forced or order is not None:
            subsets.sort(axis=1)
        return subsets

    def positions_of(self, subsets: np.ndarray) -> np.ndarray:
        """Where sorted subsets stand in item order: the inverse of `subsets_at`."""
        chosen = subsets[~np.isin(subsets, self.forced)].reshape(len(subsets), self.choose)
        n = len(self.candidates)
        later = n - 1 - np.searchsorted(self.candidates, chosen)
        return self.span - 1 - binomials(n, self.choose)[later, np.arange(self.choose, 0, -1)].sum(axis=1)

    def quota_misses(self, subsets: np.ndarray) -> np.ndarray:
        """By how many items each subset misses the quotas."""
        misses = np.zeros(len(subsets), int)
        for quota in self.quotas:
            held = np.isin(subsets, list(quota.members)).sum(axis=1)
            misses += np.abs(held - held.clip(quota.least, quota.most))
        return misses


@cache
def binomials(n: int, k: int) -> np.ndarray:
    """C(i, j) for i <= n and j <= k. Entries too large for 64 bits are never reached, and are capped."""
    return np.array([[min(comb(i, j), 2**62) for j in range(k + 1)] for i in range(n + 1)], np.int64)


def unrank(positions: np.ndarray, n: int, k: int) -> np.ndarray:
    """The k-subsets of range(n) at these positions of the lexicographic order."""
    table = binomials(n, k)
    behind = comb(n, k) - 1 - np.asarray(positions, np.int64)
    subsets = np.empty((len(behind), k), np.int16)
    for place in range(k):
        column = table[:, k - place]
        later = np.searchsorted(column, behind, side="right") - 1
        subsets[:, place] = n - 1 - later
        behind = behind - column[later]
    return subsets
