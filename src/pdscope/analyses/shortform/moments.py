"""The search's sufficient statistics: the covariance matrix, laid out for the kernel."""

from dataclasses import dataclass
from functools import lru_cache
from math import comb

import numpy as np

from pdscope.analyses.shortform.kernel import COLLINEAR, FLAGS, RegressionState, SubsetTree, SumState
from pdscope.analyses.shortform.settings import LONGEST
from pdscope.analyses.shortform.space import Space, binomials, unrank
from pdscope.core.errors import InputError

LARGEST_TABLE = 4_000_000  # entries of the item-by-suffix table, which decides the suffix's length


@dataclass(frozen=True)
class Moments:
    """Covariances of the items and, last, the total, in a unit that makes them whole numbers.

    Any sum of them is then exact in floating point, so a score does not depend on the order of the
    additions. For whole-number ratings the covariances themselves are exact too.
    """

    matrix: np.ndarray

    @classmethod
    def of(cls, items: np.ndarray, total: np.ndarray, repeats: np.ndarray | None = None) -> "Moments":
        """`repeats` says how often each row counts, as in a fold or a bootstrap sample."""
        rows = np.column_stack([items, total]).astype(float)
        if repeats is not None:
            rows, repeats = rows[repeats > 0], repeats[repeats > 0]
        if len(rows) < 2 or not np.ptp(rows[:, -1]):
            raise InputError("The total is the same in every row, so there is no variance to explain.")
        rows -= rows[0]  # keeps the products small, and a constant item at exactly zero
        weighted = rows if repeats is None else rows * repeats[:, None]
        sums = weighted.sum(axis=0)
        count = len(rows) if repeats is None else repeats.sum()
        matrix = count * (weighted.T @ rows) - np.outer(sums, sums)
        return cls(np.rint(np.ldexp(matrix, 52 - np.frexp(np.abs(matrix).sum())[1])))

    def explained(self, subsets: np.ndarray, free: bool) -> np.ndarray:
        """The explained variance of a few given subsets, to about nine decimals."""
        matrix = self.correlations(list(range(len(self.matrix) - 1))) if free else self.matrix
        gram, cov = matrix[subsets[:, :, None], subsets[:, None, :]], matrix[subsets, -1]
        if not free:
            return cov.sum(axis=1) ** 2 / np.maximum(gram.sum(axis=(1, 2)), 1) / matrix[-1, -1]
        ridge = 10 * COLLINEAR * np.eye(subsets.shape[1])
        return (cov * np.linalg.solve(gram + ridge, cov[..., None])[..., 0]).sum(axis=1)

    def sums(self, space: Space, order: np.ndarray, tree: SubsetTree) -> SumState:
        gram, item_cov = self.matrix[np.ix_(order, order)], self.matrix[order, -1]
        beside_forced = 2 * self.matrix[np.ix_(order, np.array(space.forced, int))].sum(axis=1)
        suffixes = _suffixes(tree.n, tree.tail)
        # The last row stays zero: it is the last item of an empty prefix.
        cross = np.zeros((tree.n + 1, len(suffixes[0])))
        for member in suffixes if tree.depth else ():
            cross[:-1] += (2 * gram).take(member, axis=1)
        depths = tree.depth + 1
        suffix_var = sum(beside_forced[i] + sum(gram[i, j] for j in suffixes) for i in suffixes)
        return SumState(
            total_var=self.matrix[-1, -1],
            item_cov=item_cov,
            gram=gram,
            suffix_cov=item_cov[suffixes].sum(axis=0),
            cross=cross,
            cov=np.full(depths, self.matrix[space.forced, -1].sum()),
            var=np.full(depths, self.matrix[np.ix_(space.forced, space.forced)].sum()),
            item_var=np.tile(gram.diagonal() + beside_forced, (depths, 1)),
            suffix_var=np.tile(suffix_var, (depths, 1)),
        )

    def free(self, space: Space, order: np.ndarray, tree: SubsetTree) -> RegressionState:
        residual, forced = self.correlations([*space.forced, *order]), len(space.forced)
        for item in range(forced):
            residual = partial_out(residual, item)
        at_each_depth = np.tile(residual[forced:, forced:], (tree.depth + 1, 1, 1))
        return RegressionState(at_each_depth, scores=np.empty(len(tree.suffix_quota)))

    def correlations(self, items: list[int]) -> np.ndarray:
        matrix = self.matrix[np.ix_([*items, -1], [*items, -1])]
        spread = np.sqrt(np.maximum(matrix.diagonal(), 1))
        return matrix / np.outer(spread, spread)


def build_tree(space: Space, order: np.ndarray, longest_tail: int) -> SubsetTree:
    """The tree of subsets of the candidates, taken in this order."""
    n, tail = len(order), min(space.choose, longest_tail)
    while tail > 1 and n * comb(n, tail) > LARGEST_TABLE:
        tail -= 1
    item_quota, enough, excess = np.zeros(n, np.int64), FLAGS, 0
    for byte, quota in enumerate(space.quotas):
        forced = len(quota.members & set(space.forced))
        item_quota += np.isin(order, list(quota.members)).astype(np.int64) << 8 * byte
        enough -= max(quota.least - forced, 0) << 8 * byte
        excess += LONGEST - min(quota.most - forced, LONGEST) << 8 * byte
    suffix_quota = item_quota[_suffixes(n, tail)].sum(axis=0)
    depth, binomial = space.choose - tail, binomials(n, space.choose)
    return SubsetTree(n, depth, tail, binomial, item_quota, suffix_quota, enough, excess)


@lru_cache(maxsize=8)
def _suffixes(n: int, tail: int) -> np.ndarray:
    return unrank(np.arange(comb(n, tail)), n, tail).T.astype(np.intp, order="C")


def partial_out(matrix: np.ndarray, item: int) -> np.ndarray:
    """The covariances that are left after regressing on one item."""
    if matrix[item, item] <= COLLINEAR:
        return matrix
    return matrix - np.outer(matrix[item], matrix[item]) / matrix[item, item]
