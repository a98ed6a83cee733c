"""Agreement between two sets of ordered classes. Each function takes a stack of bootstrap draws at once."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pdscope.evaluation.bootstrap import Estimate, ratio, resamples


def confusion(truth: np.ndarray, predicted: np.ndarray, classes: int, weights: np.ndarray) -> np.ndarray:
    """Counts as (draws, true class, predicted class)."""
    return (weights @ np.eye(classes**2)[truth * classes + predicted]).reshape(-1, classes, classes)


def linear_kappa(counts: np.ndarray) -> np.ndarray:
    """Cohen's kappa with linear weights. NaN where the truth has one class, and so can show nothing."""
    distance = np.abs(np.subtract.outer(*[np.arange(counts.shape[-1])] * 2))
    true, predicted = counts.sum(-1), counts.sum(-2)
    by_chance = np.einsum("...i,ij,...j", true, distance, predicted) * ((true > 0).sum(-1) > 1)
    return 1 - ratio((counts * distance).sum((-1, -2)) * true.sum(-1), by_chance)


def balanced_accuracy(counts: np.ndarray) -> np.ndarray:
    """The mean recall of the classes that occur, if two or more do."""
    present = (counts.sum(-1) > 0).sum(-1)
    recalls = ratio(np.einsum("...ii->...i", counts), counts.sum(-1))
    return ratio(np.nansum(recalls, -1), present * (present > 1))


@dataclass(frozen=True)
class Agreement:
    count: int
    confusion: list[list[int]]  # true class, then predicted
    kappa: Estimate
    balanced_accuracy: Estimate
    within_one: float | None  # the share that is at most one class out


def agreement(
    truth: np.ndarray, predicted: np.ndarray, groups: np.ndarray, classes: int, draws: int
) -> Agreement:
    counts = confusion(truth, predicted, classes, resamples(groups, draws))
    return Agreement(
        count=len(truth),
        confusion=counts[0].astype(int).tolist(),
        kappa=Estimate.of(linear_kappa(counts)),
        balanced_accuracy=Estimate.of(balanced_accuracy(counts)),
        within_one=float(np.mean(np.abs(truth - predicted) <= 1)) if len(truth) else None,
    )


@dataclass(frozen=True)
class Difference:
    """One model's scores less another's, on the same examples and the same draws."""

    count: int
    kappa: Estimate
    balanced_accuracy: Estimate


def difference(
    truth: np.ndarray, first: np.ndarray, second: np.ndarray, groups: np.ndarray, classes: int, draws: int
) -> Difference:
    weights = resamples(groups, draws)
    ours, theirs = (confusion(truth, predicted, classes, weights) for predicted in (first, second))
    gaps = (Estimate.of(score(ours) - score(theirs)) for score in (linear_kappa, balanced_accuracy))
    return Difference(len(truth), *gaps)


@dataclass(frozen=True)
class Wins:
    """The one-sided binomial test that one model beats another in more than half of the folds."""

    won: int
    decided: int  # folds in which both have a score, and the scores differ
    p_value: float | None


def wins(first: list[float | None], second: list[float | None]) -> Wins:
    from scipy.stats import binomtest

    gaps = [a - b for a, b in zip(first, second, strict=True) if a is not None and b is not None]
    won, decided = sum(gap > 1e-9 for gap in gaps), sum(abs(gap) > 1e-9 for gap in gaps)
    p_value = float(binomtest(won, decided, alternative="greater").pvalue) if decided else None
    return Wins(won, decided, p_value)


def spearman(first: np.ndarray, second: np.ndarray, groups: np.ndarray, draws: int) -> Estimate:
    """Rank correlation, for two scales whose classes are not the same."""
    if not len(first):
        return Estimate()
    return Estimate.of(weighted_spearman(first, second, resamples(groups, draws)))


def weighted_spearman(first: np.ndarray, second: np.ndarray, draws: Iterable[np.ndarray]) -> np.ndarray:
    """Spearman's rho, with mid-ranks for ties, under each draw of row weights. NaN where one is constant."""
    levels = [np.unique(column, return_inverse=True)[1] for column in (first, second)]

    def rho(weights: np.ndarray) -> float:
        ranks, spread = [], 1.0
        for level in levels:
            mass = np.bincount(level, weights)
            rank = mass.cumsum() - (mass + mass.sum()) / 2
            ranks.append(rank[level])
            spread *= (mass * rank**2).sum()
        return (weights * ranks[0] * ranks[1]).sum() / np.sqrt(spread) if spread else np.nan

    return np.array([rho(weights) for weights in draws])
