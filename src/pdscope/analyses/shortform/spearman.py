"""Spearman's correlation of subsets' estimates with the total. It needs the rows, not only their moments."""

from collections.abc import Iterable

import numpy as np
import scipy
from numba import njit

from pdscope.analyses.shortform.distribution import Distribution
from pdscope.analyses.shortform.forms import fit_line
from pdscope.analyses.shortform.kernel import BINS, EPSILON
from pdscope.analyses.shortform.problem import SearchProblem
from pdscope.analyses.shortform.results import Json
from pdscope.analyses.shortform.search import MOST_CORE_HOURS, duration, in_threads
from pdscope.analyses.shortform.space import Space
from pdscope.core.errors import InputError

BLOCK = 4096  # subsets
MOST_LEVELS = 255  # of one item, for a sum to be ranked by counting
SECONDS_A_ROW = {True: 5e-10, False: 1.5e-7}  # for one subset, by counting or by sorting
BUDGET_S = 5  # of one core, for the best subsets, and again for the sample


class Spearman:
    """Ranks sums by a counting sort where the items are small whole numbers, and otherwise by sorting."""

    def __init__(self, problem: SearchProblem) -> None:
        self.problem = problem
        self.ranks = _centred_ranks(problem.total)
        self.levels = None if problem.free else _levels(problem.values)
        self.seconds_each = len(problem.total) * SECONDS_A_ROW[self.levels is not None]

    def of(self, subsets: np.ndarray) -> np.ndarray:
        """The correlation for each row of `subsets`. It is 0 for one whose estimate is constant."""
        blocks = np.array_split(subsets, max(len(subsets) // BLOCK, 1))
        work = self._by_sorting if self.levels is None else self._by_counting
        projections = np.concatenate(list(in_threads(work, blocks, self.problem.threads)))
        return projections / np.linalg.norm(self.ranks)

    def within_budget(self, wanted: int) -> int:
        """As many subsets as are wanted, unless their sums must be sorted and that would be slow."""
        most = max(int(BUDGET_S / self.seconds_each), 1000)
        return min(wanted, most) if self.levels is None else wanted

    def shard(self, index: int, count: int) -> Json:
        """One of `count` even shares of all the subsets: its histogram's `counts`, and its `leader`."""
        space, counts, leaders = self.problem.space, bin_counts(np.empty(0)), []
        first, stop = space.span * index // count, space.span * (index + 1) // count
        for start in range(first, stop, 64 * BLOCK):
            subsets = space.subsets_at(np.arange(start, min(start + 64 * BLOCK, stop)))
            if len(subsets := subsets[space.quota_misses(subsets) == 0]):
                scores = self.of(subsets)
                counts += bin_counts(scores)
                leaders.append({"items": self.problem.names(subsets[scores.argmax()]), "best": scores.max()})
        return {"counts": counts.tolist(), "leader": _highest(leaders)}

    def require_feasible(self, shards: int) -> None:
        span = self.problem.space.span
        if (hours := span * self.seconds_each / 3600) > MOST_CORE_HOURS * shards:
            raise InputError(
                f"Spearman's correlation for all {span:,} subsets would take one core {duration(hours)}. "
                f"Set spearman_shards to {int(hours / MOST_CORE_HOURS) + 1:,} or more, "
                "or to 0 for a sample."
            )

    def _by_counting(self, subsets: np.ndarray) -> np.ndarray:
        assert self.levels is not None
        slopes = self.problem.moments.matrix[subsets, -1].sum(axis=1)
        # One addition counts a row, in the low bits, and adds its rank, in the high ones.
        shift = len(self.ranks).bit_length()
        packed_ranks = (self.ranks.astype(np.int64) << shift) + 1
        return np.sign(slopes) * _count(self.levels, packed_ranks, shift, subsets)

    def _by_sorting(self, subsets: np.ndarray) -> np.ndarray:
        projections = np.zeros(len(subsets))
        for at, subset in enumerate(subsets):
            values = self.problem.values[:, subset]
            estimate = (values * fit_line(values, self.problem.total, self.problem.free)[0]).sum(axis=1)
            ranks = _centred_ranks((estimate / self.problem.total.std()).round(9))
            projections[at] = (ranks * self.ranks).sum() / max(np.sqrt((ranks * ranks).sum()), 1)
        return projections


def bin_counts(scores: np.ndarray) -> np.ndarray:
    bins = np.clip((scores + 1) * BINS + EPSILON, 0, 2 * BINS).astype(int)
    return np.bincount(bins, minlength=2 * BINS + 1)


def histogram(counts: np.ndarray) -> Json:
    return Distribution.even(counts, lowest=-1).histogram()


def merge_shards(shards: list[Json]) -> Json:
    """The histogram over every subset, with the highest correlation and its items."""
    counts = np.sum([shard["counts"] for shard in shards], axis=0)
    return histogram(counts) | _highest(shard["leader"] for shard in shards)


def uniform_sample(space: Space, size: int, seed: int) -> np.ndarray:
    """Subsets drawn uniformly with replacement, or all of them if there are no more than `size`."""
    if space.span <= size:
        positions = np.arange(space.span)
    else:
        tries = min(size * space.span // space.size, max(size, 2_000_000))  # quotas reject some
        positions = np.random.default_rng(seed).integers(space.span, size=tries)
    subsets = space.subsets_at(positions)
    return subsets[space.quota_misses(subsets) == 0][:size]


def _highest(leaders: Iterable[Json]) -> Json:
    """Of equals, the first in item order. A shard without subsets has an empty leader."""
    return max(filter(None, leaders), key=lambda leader: leader["best"], default={})


def _centred_ranks(values: np.ndarray) -> np.ndarray:
    """Twice the mid-ranks less their mean, which makes them whole numbers."""
    return 2 * scipy.stats.rankdata(values) - (len(values) + 1)


def _levels(values: np.ndarray) -> np.ndarray | None:
    """Items by rows as small whole numbers whose sums keep their order, if there are such."""
    for unit in (1, 2, 4, 10):
        levels = (values - values.min(axis=0)) * unit
        if np.allclose(levels, levels.round(), rtol=0, atol=1e-9) and levels.max() <= MOST_LEVELS:
            return np.ascontiguousarray(levels.round().T, np.uint8) if len(values) < 2**20 else None
    return None


@njit(cache=True, nogil=True)
def _count(levels: np.ndarray, packed_ranks: np.ndarray, shift: int, subsets: np.ndarray) -> np.ndarray:
    """For each subset, the total's ranks projected on the unit vector of its sum's ranks."""
    rows = levels.shape[1]
    sums, projections = np.empty(rows, np.uint16), np.zeros(len(subsets))
    tallies = np.zeros((4, subsets.shape[1] * np.int64(levels.max()) + 1), np.int64)
    for at, subset in enumerate(subsets):
        sums[:] = 0
        for item in subset:
            ratings = levels[item]
            for row in range(rows):
                sums[row] += ratings[row]
        tallies[:] = 0
        for row in range(rows):  # four tallies in turn, so that equal sums need not wait for each other
            tallies[row & 3, sums[row]] += packed_ranks[row]
        below, product, norm = 0, 0.0, 0.0
        for level in range(tallies.shape[1]):
            packed = tallies[0, level] + tallies[1, level] + tallies[2, level] + tallies[3, level]
            count = packed & ((1 << shift) - 1)
            rank = float(2 * below + count - rows)
            product += rank * (packed >> shift)
            norm += rank * rank * count
            below += count
        projections[at] = product / np.sqrt(max(norm, 1.0))
    return projections
