"""The compiled walk over subsets. It is one file because numba's cache watches only one.

A subset is a prefix, grown one item at a time, and a suffix of its last few items. All suffixes that
can follow a prefix are adjacent in lexicographic order, so they are scored as one run of plain array
arithmetic. A subset's position is its number in that order, and a walk covers a range of positions.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

BINS = 10_000  # bin b holds explained variances in [b, b + 1) / BINS; bin BINS holds 1
COLLINEAR = 1e-10  # share of an item's variance below which the earlier items already hold it
PERFECT = 1 - 1e-8  # regressions that explain more differ only by rounding, and tie at 1
EPSILON = 1e-9  # of a bin, so that a score on an edge is not rounded into the bin below
WORTH_BOUNDING = 200  # fewer sums than this, or an eighth as many regressions, are scored sooner than bounded
BOUND_STEPS = 16
FLAGS = 0x0080808080808080  # the top bit of each quota's byte

# Nothing here allocates, so reference counting is off.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
compiled = njit(cache=True, nogil=True, **_OPTIONS)
inlined = njit(inline="always", **_OPTIONS)


class SubsetTree(NamedTuple):
    """The subsets of `n` candidates: `depth` items of prefix, then `tail` items of suffix."""

    n: int
    depth: int
    tail: int
    binomial: np.ndarray
    item_quota: np.ndarray  # a byte for each quota: 1 where the item counts towards it
    suffix_quota: np.ndarray
    enough: int  # added to the counts, sets the flag of each quota whose minimum is met
    excess: int  # added to the counts, sets the flag of each quota whose maximum is passed


class SumState(NamedTuple):
    """Moments for the regression on a subset's sum, and their running totals at each depth."""

    total_var: float
    item_cov: np.ndarray  # with the total
    gram: np.ndarray
    suffix_cov: np.ndarray
    cross: np.ndarray  # [item, suffix]: twice their covariance
    cov: np.ndarray  # [depth]: of the prefix with the total
    var: np.ndarray  # [depth]: of the prefix
    item_var: np.ndarray  # [depth, item]: what the item would add to the prefix's variance
    suffix_var: np.ndarray  # [depth, suffix]: the same for a suffix


class RegressionState(NamedTuple):
    """Correlations for multiple regression, with the prefix partialled out at each depth."""

    residual: np.ndarray  # [depth, item, item]; the total is the last item
    scores: np.ndarray


class BinFilter(NamedTuple):
    """Which subsets a walk reports."""

    report_from: int  # a bin
    watched: np.ndarray  # bins that are reported whatever their height
    lowest: int  # the lowest bin that is reported


class Bound(NamedTuple):
    """What proves that a branch cannot reach `cutoff`. See `bounds.py`. A cutoff of 0 skips nothing."""

    cutoff: float
    pairs: np.ndarray  # [item, item]: the quadratic form, without its diagonal
    diagonal: np.ndarray  # [first candidate, item]: the least that keeps it convex
    row_means: np.ndarray  # [first candidate, item]: of the convex form, over the candidates


class Workspace(NamedTuple):
    """One thread's place in the tree, its scratch arrays and its results."""

    path: np.ndarray  # [depth]: the prefix's items
    held: np.ndarray  # [depth]: the prefix's count towards each quota
    bins: np.ndarray  # of the run that is being scored
    picked: np.ndarray  # the items of Frank-Wolfe's vertex
    cost: np.ndarray  # its linear term
    mx: np.ndarray  # its matrix times its present point
    slope: np.ndarray  # its gradient
    histogram: np.ndarray
    reported: np.ndarray  # the part of the histogram that was reported
    scores: np.ndarray
    positions: np.ndarray


def _fused_multiply_add(_context: Any, a: Any, b: Any, c: Any) -> Any:
    return types.float64(a, b, c), lambda _context, builder, _signature, args: builder.fma(*args)


_fma: Any = intrinsic(_fused_multiply_add)


@inlined
def _squared_over(cov: float, var: float) -> float:
    """cov² / var with a single rounding, so that equal fractions give equal floats."""
    square = cov * cov
    rough = square / var
    return rough + (_fma(-rough, var, square) + _fma(cov, cov, -square)) / var


@inlined
def _sum_descend(sums: SumState, depth: int, item: int) -> None:
    sums.cov[depth + 1] = sums.cov[depth] + sums.item_cov[item]
    sums.var[depth + 1] = sums.var[depth] + sums.item_var[depth, item]
    after, before, row = sums.item_var[depth + 1], sums.item_var[depth], sums.gram[item]
    for j in range(len(row)):
        after[j] = before[j] + 2 * row[j]


@inlined
def _sum_run(sums: SumState, tree: SubsetTree, path: np.ndarray, fresh: int, bins: np.ndarray) -> None:
    """Bin every subset that completes the prefix. `suffix_var` is up to date down to depth `fresh`."""
    suffixes = len(sums.suffix_cov)
    for depth in range(fresh, tree.depth - 1):
        first = suffixes - tree.binomial[tree.n - path[depth] - 1, tree.tail]
        after, before = sums.suffix_var[depth + 1, first:], sums.suffix_var[depth, first:]
        added = sums.cross[path[depth], first:]
        for t in range(len(after)):
            after[t] = before[t] + added[t]
    first = suffixes - len(bins)
    earlier, last = sums.suffix_var[max(tree.depth - 1, 0), first:], sums.cross[path[tree.depth - 1], first:]
    suffix_cov = sums.suffix_cov[first:]
    prefix_cov, prefix_var, scale = sums.cov[tree.depth], sums.var[tree.depth], BINS / sums.total_var
    for t in range(len(bins)):
        cov = prefix_cov + suffix_cov[t]
        var = max(prefix_var + earlier[t] + last[t], 1.0)
        bins[t] = np.int32(min(cov * cov / var * scale + EPSILON, BINS))


@inlined
def _sum_score(sums: SumState, tree: SubsetTree, path: np.ndarray, suffix: int) -> float:
    added = sums.suffix_var[max(tree.depth - 1, 0), suffix] + sums.cross[path[tree.depth - 1], suffix]
    var = max(sums.var[tree.depth] + added, 1.0)
    return min(_squared_over(sums.cov[tree.depth] + sums.suffix_cov[suffix], var) / sums.total_var, 1.0)


@inlined
def _reciprocal(variance: float) -> float:
    return 1 / variance if variance > COLLINEAR else 0.0


@inlined
def _free_descend(free: RegressionState, depth: int, item: int) -> None:
    before, after = free.residual[depth], free.residual[depth + 1]
    inverse = _reciprocal(before[item, item])
    stop = np.uint64(len(before))
    for i in range(np.uint64(item + 1), stop):
        slope = before[item, i] * inverse
        for j in range(np.uint64(item + 1), stop):
            after[i, j] = before[i, j] - slope * before[item, j]


@inlined
def _free_run(free: RegressionState, tree: SubsetTree, first: int, bins: np.ndarray) -> None:
    matrix, scores, n = free.residual[tree.depth], free.scores, np.uint64(tree.n)
    t = one = np.uint64(1)
    for i in range(np.uint64(first), n):
        inverse = _reciprocal(matrix[i, i])
        explained = 1 - matrix[n, n] + matrix[i, n] ** 2 * inverse
        if tree.tail == 1:
            scores[t - one] = explained
            t += one
            continue
        for j in range(i + one, n):
            slope = matrix[i, j] * inverse
            cov = matrix[j, n] - slope * matrix[i, n]
            scores[t - one] = explained + cov * cov * _reciprocal(matrix[j, j] - slope * matrix[i, j])
            t += one
    for s in range(len(bins)):
        scores[s] = 1.0 if scores[s] > PERFECT else scores[s]
        bins[s] = np.int32(scores[s] * BINS + EPSILON)


@inlined
def _smallest(costs: np.ndarray, picked: np.ndarray) -> None:
    """Fill `picked` with the indices of the smallest costs."""
    for j in range(len(costs)):
        place = min(j, len(picked) - 1)
        if j >= len(picked) and costs[j] >= costs[picked[place]]:
            continue
        while place > 0 and costs[picked[place - 1]] > costs[j]:
            picked[place] = picked[place - 1]
            place -= 1
        picked[place] = j


@inlined
def _frank_wolfe(
    value: float,
    quadratic: float,
    pairs: np.ndarray,
    own: np.ndarray,
    work: Workspace,
    more: int,
    weighted: bool,
) -> bool:
    """Whether x'Mx + a cost for each of `more` items stays above zero, where M = pairs + diag(own) is convex.

    Frank-Wolfe steps descend the relaxation in which items may be taken in part. At each step the tangent
    plane, at its cheapest vertex, is a lower bound on every subset. On entry, `value` is the constant, and
    `work` holds each item's cost and Mx at the starting point, whose x'Mx is `quadratic`.
    """
    left, picked = len(own), work.picked[:more]
    first = len(work.cost) - left
    cost, mx, slope = work.cost[first:], work.mx[first:], work.slope[first:]
    linear = 0.0
    if not weighted:  # from an even share of every item; with weights, from none
        for j in range(left):
            linear += cost[j] * more / left
    for _ in range(BOUND_STEPS):
        if value + linear + quadratic <= 0:
            return False
        for j in range(left):
            slope[j] = (cost[j] / 2 + mx[j]) ** 2 / own[j] if weighted else cost[j] + 2 * mx[j]
        _smallest(slope, picked)
        lower_bound = value - quadratic
        for j in picked:
            lower_bound += slope[j]
        if lower_bound > 0:
            return True
        slope[:] = 0  # now M times the vertex
        vertex_linear = vertex_quadratic = mixed = 0.0
        for i in picked:
            weight = (cost[i] / 2 + mx[i]) / own[i] if weighted else 1.0
            vertex_linear += weight * (cost[i] - weight * own[i] if weighted else cost[i])
            mixed += weight * mx[i]
            vertex_quadratic += weight * (2 * slope[i] + weight * (pairs[first + i, first + i] + own[i]))
            row = pairs[first + i, first:]
            for j in range(left):
                slope[j] += weight * row[j]
            slope[i] += weight * own[i]
        descent = linear - vertex_linear + 2 * (quadratic - mixed)
        step = min(descent / (2 * (quadratic - 2 * mixed + vertex_quadratic)), 1.0)
        if not step > 0:
            return False
        linear += step * (vertex_linear - linear)
        quadratic = (1 - step) ** 2 * quadratic + 2 * step * (1 - step) * mixed + step**2 * vertex_quadratic
        for j in range(left):
            mx[j] += step * (slope[j] - mx[j])
    return False


@inlined
def _sum_can_prune(sums: SumState, bound: Bound, work: Workspace, depth: int, first: int, more: int) -> bool:
    """Whether cutoff * var(total) * var(sum) exceeds cov(sum, total)² however the prefix is finished."""
    level, cov, n = bound.cutoff * sums.total_var, sums.cov[depth], len(sums.item_cov)
    quadratic = 0.0
    for j in range(np.uint64(first), np.uint64(n)):
        alone = level * sums.item_var[depth, j] - (2 * cov + sums.item_cov[j]) * sums.item_cov[j]
        work.cost[j], work.mx[j] = alone - bound.diagonal[first, j], bound.row_means[first, j] * more
        quadratic += work.mx[j]
    value, own = level * sums.var[depth] - cov * cov, bound.diagonal[first, first:]
    return _frank_wolfe(value, quadratic * more / (n - first), bound.pairs, own, work, more, False)


@inlined
def _free_can_prune(
    free: RegressionState, bound: Bound, work: Workspace, depth: int, first: int, more: int
) -> bool:
    """Whether the unexplained variance exceeds 1 - cutoff however the prefix is finished and weighted."""
    matrix, n = free.residual[depth], len(work.cost)
    for j in range(np.uint64(first), np.uint64(n)):
        work.cost[j], work.mx[j] = -2 * matrix[n, j], 0.0
    value, own = matrix[n, n] - 1 + bound.cutoff, bound.diagonal[first, first:]
    return _frank_wolfe(value, 0.0, matrix, own, work, more, True)


@compiled
def walk(
    tree: SubsetTree,
    sums: SumState | None,
    free: RegressionState | None,
    wanted: BinFilter,
    bound: Bound,
    work: Workspace,
    start: int,
    stop: int,
) -> tuple[int, int]:
    """Score the runs that begin at positions [start, stop), with either `sums` or `free`.

    Returns the position reached, which is short of `stop` if `work` filled up, and the number reported.
    """
    path, held, histogram = work.path, work.held, work.histogram
    suffixes = len(tree.suffix_quota)
    position = depth = first = found = fresh = 0
    while depth >= 0 and position < stop:
        # The node: every way to finish the prefix path[:depth] with `more` items from `first` on.
        more = tree.depth + tree.tail - depth
        size = tree.binomial[tree.n - first, more]
        skip = size == 0 or position + size <= start or (held[depth] + tree.excess) & FLAGS != 0
        if not skip and bound.cutoff > 0:
            if sums is not None:
                skip = size >= WORTH_BOUNDING and _sum_can_prune(sums, bound, work, depth, first, more)
            if free is not None:
                skip = 8 * size >= WORTH_BOUNDING and _free_can_prune(free, bound, work, depth, first, more)

        if not skip and depth < tree.depth:
            branch = tree.binomial[tree.n - first - 1, more - 1]
            if position + branch <= start:
                position += branch
            else:
                path[depth], held[depth + 1] = first, held[depth] + tree.item_quota[first]
                if sums is not None:
                    _sum_descend(sums, depth, first)
                if free is not None:
                    _free_descend(free, depth, first)
                fresh = min(fresh, depth)
                depth += 1
            first += 1
            continue

        if not skip and position >= start:
            if found + size > len(work.scores):
                return position, found
            bins = work.bins[:size]
            if sums is not None:
                _sum_run(sums, tree, path, fresh, bins)
                fresh = depth
            if free is not None:
                _free_run(free, tree, first, bins)
            if tree.enough != FLAGS or tree.excess != 0:
                suffix_quota, prefix_quota = tree.suffix_quota[suffixes - size :], held[depth]
                for t in range(size):
                    counts = prefix_quota + suffix_quota[t]
                    met = (counts + tree.enough) & ~(counts + tree.excess) & FLAGS == FLAGS
                    bins[t] = bins[t] if met else -1
            highest = np.int32(-1)
            for t in range(size):
                highest = max(highest, bins[t])
            for t in range(size):
                histogram[np.uint16(bins[t])] += 1
            if highest >= wanted.lowest:
                for t in range(size):
                    b = bins[t]
                    if b >= wanted.lowest and (b >= wanted.report_from or wanted.watched[b]):
                        if sums is not None:
                            work.scores[found] = _sum_score(sums, tree, path, suffixes - size + t)
                        if free is not None:  # rounded, so that duplicate items tie
                            work.scores[found] = np.rint(free.scores[t] * 1e11) / 1e11
                        work.positions[found] = position + t
                        work.reported[b] += 1
                        found += 1
        position += size
        depth -= 1
        first = path[depth] + 1
    return stop, found
