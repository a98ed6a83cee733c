"""Best-subset selection: exhaustive enumeration, or branch and bound, on any number of threads."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Lock, local
from typing import TypeVar

import numpy as np

from pdscope.analyses.shortform import bounds
from pdscope.analyses.shortform.distribution import Distribution
from pdscope.analyses.shortform.kernel import BINS, BinFilter, Workspace, walk
from pdscope.analyses.shortform.moments import Moments, build_tree
from pdscope.analyses.shortform.settings import Weights
from pdscope.analyses.shortform.space import Space
from pdscope.core.errors import InputError
from pdscope.core.progress import Progress

Job = TypeVar("Job")
Done = TypeVar("Done")

SUBSETS_A_SECOND = {"sum": 1.5e9, "free": 2.5e8}  # on one core, without pruning
MOST_CORE_HOURS = 6  # at those speeds; an older core could need days
CHUNK_SECONDS = 0.02
MOST_CHUNKS = 20_000
FEW_ITEMS = 100
SPARE = 2**20  # subsets held beyond those to keep, at most
REPORTED_AT_ONCE = 2**16  # subsets that a thread reports before the cutoff is raised


@dataclass(frozen=True)
class Ranking:
    """The best subsets, best first, with ties in item order."""

    subsets: np.ndarray  # a sorted row of item indices for each
    scores: np.ndarray
    distribution: Distribution | None = None  # None where branches were pruned
    query_ranks: np.ndarray | None = None  # of the `queries` given to `search`


def core_seconds(space: Space, weights: Weights) -> float:
    """Roughly how long one core takes to score every subset."""
    return min(space.span, 10**100) / SUBSETS_A_SECOND[weights]


def duration(hours: float) -> str:
    return f"{hours:,.0f} hours or more" if hours < 48 else f"{hours / 24:,.0f} days or more"


def require_feasible(space: Space, weights: Weights) -> None:
    """Refuse a search that has no subsets, or so many that it could take days."""
    if not space.size:
        raise InputError(
            f"No form of {space.length} items meets the constraints: {len(space.include)} of the "
            f"{space.n_items} items are forced and {len(space.exclude)} barred, with {len(space.quotas)} "
            "quota(s). Change the length, or relax a constraint."
        )
    if (hours := core_seconds(space, weights) / 3600) > MOST_CORE_HOURS:
        raise InputError(
            f"Choosing {space.choose} of {len(space.candidates)} items means {space.span:,} subsets, which "
            f"could take one core {duration(hours)}. Shorten the form, force the items you are sure of "
            "(include), or bar those you would not use (exclude)."
        )


def search(
    moments: Moments,
    space: Space,
    weights: Weights = "sum",
    *,
    keep: int = 1,
    distribution: bool = False,
    queries: Ranking | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Ranking:
    """Rank the `keep` best subsets of a space.

    With `distribution` every subset is scored and counted. Without it, branches that provably hold none of
    the best are skipped. `queries` rank part of this space; their ranks in all of it are returned.
    """
    require_feasible(space, weights)
    enumerator = _Enumerator(moments, space, weights == "free", keep, not distribution, queries)
    step = int(SUBSETS_A_SECOND[weights] * CHUNK_SECONDS) * (1 if distribution else 10)
    step = max(step, space.span // MOST_CHUNKS)
    chunks = [range(start, min(start + step, space.span)) for start in range(0, space.span, step)]
    for chunk in in_threads(enumerator.run, chunks, threads):
        if progress:
            progress(chunk.stop, space.span)
    return enumerator.ranking()


def in_threads(work: Callable[[Job], Done], jobs: Sequence[Job], threads: int | None) -> Iterable[Done]:
    """Results in order. An interruption drops the jobs that have not begun."""
    if threads is None:
        threads = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    if threads == 1 or len(jobs) <= 1:
        yield from map(work, jobs)
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(work, jobs)


class _Enumerator:
    """Runs the kernel from any number of threads, and keeps the best of what they report."""

    def __init__(
        self, moments: Moments, space: Space, free: bool, keep: int, prune: bool, queries: Ranking | None
    ) -> None:
        self.space, self.keep, self.prune, self.queries = space, keep, prune, queries
        self.order = bounds.pruning_order(moments, space) if prune else np.array(space.candidates)
        self.tree = build_tree(space, self.order, longest_tail=2 if free or prune else 3)
        self.sums = None if free else moments.sums(space, self.order, self.tree)
        self.free = moments.free(space, self.order, self.tree) if free else None
        self.cutoff = bounds.initial_cutoff(moments, space, free, keep) if prune else 0.0
        self.bound = bounds.NO_BOUND
        # A bound takes an eigenvalue problem for each item: among hundreds, more than a short form's search.
        self.bounded = prune and (self.tree.n <= FEW_ITEMS or space.span > self.tree.n**4 / 10)
        self.best = [(np.empty(0), np.empty(0, np.int64))]  # batches of scores and positions
        self.workspaces: list[Workspace] = []
        self.lock, self.thread = Lock(), local()

        # A query's rank is the count of higher bins, plus the subsets near it that beat it one by one.
        self.watched = np.zeros(BINS + 1, bool)
        if queries is not None:
            self.query_bins = (queries.scores * BINS).astype(int)
            self.watched[np.clip(self.query_bins[:, None] + [-1, 0, 1], 0, BINS)] = True
            self.query_keys = space.positions_of(queries.subsets)
            self.ahead = np.zeros(len(queries.scores), np.int64)
        self.lowest_watched = int(min(np.flatnonzero(self.watched), default=BINS))

    def run(self, chunk: range) -> range:
        if not hasattr(self.thread, "state"):
            self.thread.state = self._thread_state()
        sums, free, work = self.thread.state
        position = chunk.start
        while position < chunk.stop:
            with self.lock:
                self._tighten_bound()
                report_from = max(int((self.cutoff - bounds.SLACK) * BINS), 0)
            wanted = BinFilter(report_from, self.watched, min(report_from, self.lowest_watched))
            position, found = walk(self.tree, sums, free, wanted, self.bound, work, position, chunk.stop)
            if found:
                with self.lock:
                    self._take(work.scores[:found], work.positions[:found])
        return chunk

    def ranking(self) -> Ranking:
        scores, positions = self._trim()
        best = np.lexsort([self._keys(positions), -scores])
        counts = sum((work.histogram[: BINS + 1] for work in self.workspaces), np.zeros(BINS + 1, np.int64))
        ranks = None
        if self.queries is not None:
            unseen = counts - sum(work.reported for work in self.workspaces)
            ranks = 1 + self.ahead + unseen[::-1].cumsum()[::-1][self.query_bins]
        subsets = self.space.subsets_at(positions[best], self.order if self.prune else None)
        return Ranking(subsets, scores[best], None if self.prune else Distribution.even(counts), ranks)

    def _thread_state(self) -> tuple:
        suffixes, length = len(self.tree.suffix_quota), self.space.choose
        room = suffixes + min(REPORTED_AT_ONCE, 4 * self.keep + 1000)
        work = Workspace(
            path=np.full(length + 1, -1),
            held=np.zeros(length + 1, np.int64),
            bins=np.empty(suffixes, np.int32),
            picked=np.empty(length, np.int64),
            cost=np.empty(self.tree.n),
            mx=np.empty(self.tree.n),
            slope=np.empty(self.tree.n),
            histogram=np.zeros(2**16, np.int64),  # subsets that miss a quota land in the last bin
            reported=np.zeros(BINS + 1, np.int64),
            scores=np.empty(room),
            positions=np.empty(room, np.int64),
        )
        self.workspaces.append(work)
        sums, free = self.sums, self.free
        if sums is not None:
            running = ("cov", "var", "item_var", "suffix_var")
            sums = sums._replace(**{name: getattr(sums, name).copy() for name in running})
        if free is not None:
            free = free._replace(residual=free.residual.copy(), scores=free.scores.copy())
        return sums, free, work

    def _tighten_bound(self) -> None:
        cutoff = min(self.cutoff, self.lowest_watched / BINS)
        if not self.bounded or cutoff - self.bound.cutoff <= 0.01 * (1 - cutoff) + 2 * bounds.SLACK:
            return
        if self.sums is not None:
            self.bound = bounds.sum_bound(self.sums, cutoff)
        if self.free is not None:
            self.bound = bounds.free_bound(self.free, cutoff)

    def _take(self, scores: np.ndarray, positions: np.ndarray) -> None:
        if self.queries is not None:
            self._count_ahead(self.queries.scores, scores, positions)
        # Counting by bin raises the cutoff for far less than sorting would.
        from_top = np.sum([work.reported for work in self.workspaces], axis=0)[::-1].cumsum()
        last_bin = BINS - int(np.searchsorted(from_top, self.keep))
        self.cutoff = max(self.cutoff, last_bin / BINS - bounds.SLACK)
        good = scores >= self.cutoff
        self.best.append((scores[good], positions[good]))
        if sum(len(batch) for batch, _ in self.best) >= self.keep + min(10 * self.keep, SPARE):
            self._trim()

    def _count_ahead(self, query_scores: np.ndarray, scores: np.ndarray, positions: np.ndarray) -> None:
        near = scores >= query_scores.min(initial=1)
        scores, positions = scores[near], positions[near]
        keys, tied = np.zeros(len(scores)), np.isin(scores, query_scores)
        keys[tied] = self._keys(positions[tied])
        # Complex numbers sort by one part and then the other, and a feasible search's keys fit a float.
        queries, reported = -query_scores + 1j * self.query_keys, -scores + 1j * keys
        first_beaten = np.searchsorted(queries, reported, side="right")
        self.ahead += np.bincount(first_beaten, minlength=len(self.ahead) + 1).cumsum()[:-1]

    def _trim(self) -> tuple[np.ndarray, np.ndarray]:
        good = [np.flatnonzero(scores >= self.cutoff) for scores, _ in self.best]
        scores, positions = (
            np.concatenate([batch[rows] for batch, rows in zip(batches, good, strict=True)])
            for batches in zip(*self.best, strict=True)
        )
        if len(scores) >= self.keep:
            self.cutoff = np.partition(scores, -self.keep)[-self.keep]
            kept, tied = scores > self.cutoff, np.flatnonzero(scores == self.cutoff)
            places = self.keep - kept.sum()
            kept[tied[np.argpartition(self._keys(positions[tied]), places - 1)[:places]]] = True
            scores, positions = scores[kept], positions[kept]
        self.best = [(scores, positions)]
        return scores, positions

    def _keys(self, positions: np.ndarray) -> np.ndarray:
        """Numbers that sort in item order."""
        if (np.diff(self.order) > 0).all():
            return positions
        return self.space.positions_of(self.space.subsets_at(positions, self.order))
