"""Branch and bound: a score that the best subsets are known to reach, and bounds on what a branch can.

A subset's sum explains a share `cutoff` of the total only if s'Hs <= 0, where s marks its items and
H = cutoff * var(total) * gram - cov cov'. Since s² = s, any diagonal can move from H into a linear term.
Moving as much as leaves the rest convex gives a relaxation that is tight for questionnaires, whose items
are a few common factors plus noise of their own. Free weights use the same split of the correlations.
"""

import numpy as np

from pdscope.analyses.shortform.kernel import COLLINEAR, Bound, RegressionState, SumState
from pdscope.analyses.shortform.moments import Moments, partial_out
from pdscope.analyses.shortform.space import Space

SLACK = 1e-7  # a branch must miss the cutoff by this much, so that rounding never prunes a tie
NO_BOUND = Bound(0.0, np.empty((0, 0)), np.empty((0, 0)), np.empty((0, 0)))


def pruning_order(moments: Moments, space: Space) -> np.ndarray:
    """Candidates by falling variance: bounds are tightest when the undecided items are the small ones."""
    candidates = np.array(space.candidates)
    return candidates[np.argsort(-moments.matrix.diagonal()[candidates], kind="stable")]


def initial_cutoff(moments: Moments, space: Space, free: bool, keep: int) -> float:
    """A score that `keep` subsets reach, found by local search over swaps; 0 if too few were met."""
    candidates = np.array(space.candidates)
    chosen = candidates[np.argsort(-moments.explained(candidates[:, None], False))[: space.choose]]
    best, cutoff = -np.inf, 0.0
    while True:
        others = np.setdiff1d(candidates, chosen)
        subset = np.concatenate([chosen, space.forced]).astype(int)
        swaps = np.tile(subset, (space.choose * len(others) + 1, 1))
        swap = np.arange(len(swaps) - 1)
        swaps[swap, swap % space.choose] = others[swap // space.choose]
        scores = moments.explained(swaps, free) - 2 * space.quota_misses(swaps)
        if len(scores) >= keep:
            cutoff = max(cutoff, np.sort(scores)[-keep] - SLACK)
        if scores.max() <= best + SLACK:
            return cutoff
        best, chosen = scores.max(), swaps[scores.argmax(), : space.choose]


def sum_bound(sums: SumState, cutoff: float) -> Bound:
    cutoff -= SLACK
    level, n = cutoff * sums.total_var, len(sums.gram)
    pairs = level * sums.gram - np.outer(sums.item_cov, sums.item_cov)
    unique = level * _unique_variances(sums.gram)
    own, row_means = np.zeros((n, n)), np.zeros((n, n))
    for first in range(n - 1):
        block = pairs[first:, first:]
        linear = _largest_diagonal(block, unique[first:], fixed_count=True)
        own[first, first:] = block.diagonal() - linear
        row_means[first, first:] = (block.sum(axis=1) - linear) / len(block)
    np.fill_diagonal(pairs, 0)
    return Bound(cutoff, pairs, own, row_means)


def free_bound(free: RegressionState, cutoff: float) -> Bound:
    gram = free.residual[0, :-1, :-1]
    unique, own = _unique_variances(gram), np.ones_like(gram)
    for first in range(len(gram)):
        diagonal = _largest_diagonal(gram[first:, first:], unique[first:], fixed_count=False)
        own[first, first:] = -np.maximum(diagonal, 1e-12)
        gram = partial_out(gram, first)  # any earlier item may be in the prefix
    return NO_BOUND._replace(cutoff=cutoff - SLACK, diagonal=own)


def _unique_variances(gram: np.ndarray) -> np.ndarray:
    """What is left of each item's variance once all the others are known."""
    ridge = 100 * COLLINEAR * max(gram.diagonal().max(), 1)
    return 1 / np.linalg.inv(gram + ridge * np.eye(len(gram))).diagonal()


def _largest_diagonal(matrix: np.ndarray, unique: np.ndarray, fixed_count: bool) -> np.ndarray:
    """About the largest multiple of `unique` whose removal leaves `matrix` convex.

    With `fixed_count`, it need only be convex in directions that keep the number of items.
    """
    # Starting from a half keeps constant and duplicate items, which allow no more, from forcing 0.
    start, scale = unique / 2, np.sqrt(unique + 1e-3 * unique.mean())
    scaled = (matrix - np.diag(start)) / np.outer(scale, scale)
    if fixed_count:
        count = 1 / scale / np.linalg.norm(1 / scale)
        along = np.outer(count, count)
        across = np.eye(len(count)) - along
        scaled = across @ scaled @ across + along
    eigenvalues = np.linalg.eigvalsh(scaled)
    return start + (eigenvalues[0] - 1e-9 * np.abs(eigenvalues).max()) * scale**2
