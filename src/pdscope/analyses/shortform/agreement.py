"""How well estimates agree with totals, with intervals from a Bayesian bootstrap over participants."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from pdscope.scales.dataset import Dataset
from pdscope.scales.visits import visit_order

CREDIBLE = (2.5, 97.5)
_DRAWS_AT_ONCE = 100


@dataclass(frozen=True)
class Bootstrap:
    """Flat Dirichlet weights over participants. A participant's rows share one, since visits repeat."""

    people: np.ndarray  # a number from 0 for each row
    draws: int
    seed: int

    def weights(self) -> Iterator[np.ndarray]:
        """Blocks of draws by participants, unnormalised. They are the same on every call."""
        random = np.random.default_rng(self.seed)
        for done in range(0, self.draws, _DRAWS_AT_ONCE):
            yield random.standard_exponential((min(_DRAWS_AT_ONCE, self.draws - done), self.people.max() + 1))

    def means(self, *columns: np.ndarray) -> np.ndarray:
        """Each column's mean over rows: first the plain one, then one for each draw."""
        sums = np.column_stack([np.bincount(self.people, column) for column in (None, *columns)])
        weighted = np.vstack([sums.sum(axis=0), *(block @ sums for block in self.weights())])
        return (weighted[:, 1:] / weighted[:, :1]).T

    def figure(self, values: np.ndarray) -> dict[str, float | None]:
        """A plain value followed by its draws, as that value with its credible interval."""
        draws = values[1:][np.isfinite(values[1:])]
        low, high = np.percentile(draws, CREDIBLE) if len(draws) and self.people.max() else (np.nan, np.nan)
        return {"value": known(values[0]), "low": known(low), "high": known(high)}


def known(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def moment_metrics(actual: np.ndarray, estimate: np.ndarray, bootstrap: Bootstrap) -> dict[str, np.ndarray]:
    """Plain and bootstrapped metrics of estimates whose line stays as it is."""
    y, x, error = actual - actual[0], estimate - estimate[0], actual - estimate
    my, mx, yy, xx, xy, bias, squared, size = bootstrap.means(
        y, x, y * y, x * x, x * y, error, error**2, abs(error)
    )
    variance = np.where(yy - my**2 > 0, yy - my**2, np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "evs": 1 - (squared - bias**2) / variance,
            "r2": 1 - squared / variance,
            "pearson": (xy - mx * my) / np.sqrt(variance * (xx - mx**2)),
            "mean_residual": bias,
            "mean_absolute_error": size,
        }


def agreement(actual: np.ndarray, estimate: np.ndarray, bootstrap: Bootstrap) -> dict[str, Any]:
    """Every metric with its credible interval, and Bland and Altman's limits."""
    metrics = moment_metrics(actual, estimate, bootstrap) | {
        "spearman": _spearman(actual, estimate, bootstrap)
    }
    error = actual - estimate
    reach = 1.96 * error.std(ddof=1)
    varied = np.ptp(actual) > 0 and np.ptp(estimate) > 0
    return {name: bootstrap.figure(values) for name, values in metrics.items()} | {
        "rows": len(actual),
        "participants": len(np.unique(bootstrap.people)),
        "limits": [float(error.mean() - reach), float(error.mean() + reach)],
        # As in the paper, these take rows as independent.
        "pearson_p": known(stats.pearsonr(actual, estimate).pvalue) if varied else None,
        "spearman_p": known(stats.spearmanr(actual, estimate).pvalue) if varied else None,
    }


def _spearman(actual: np.ndarray, estimate: np.ndarray, bootstrap: Bootstrap) -> np.ndarray:
    levels = [np.unique(column.round(9), return_inverse=True)[1] for column in (actual, estimate)]

    def weighted(weights: np.ndarray) -> float:
        ranks, spread = [], 1.0
        for level in levels:
            mass = np.bincount(level, weights)
            rank = mass.cumsum() - (mass + mass.sum()) / 2
            ranks.append(rank[level])
            spread *= (mass * rank**2).sum()
        return (weights * ranks[0] * ranks[1]).sum() / np.sqrt(spread) if spread else np.nan

    draws = (weighted(draw[bootstrap.people]) for block in bootstrap.weights() for draw in block)
    return np.array([weighted(np.ones(len(actual))), *draws])


def contrast(values: np.ndarray, second: np.ndarray, bootstrap: Bootstrap) -> dict[str, Any] | None:
    """One measure in two groups of rows, or None unless both have it."""
    groups = [np.isfinite(values) & ~second, np.isfinite(values) & second]
    if not all(group.any() for group in groups):
        return None
    first_sum, second_sum, first_share, second_share = bootstrap.means(
        *(np.where(group, values, 0) for group in groups), *groups
    )
    test = stats.mannwhitneyu(*(values[group] for group in groups))
    return {
        "rows": [int(group.sum()) for group in groups],
        "mean": [float(values[group].mean()) for group in groups],
        "quartiles": [np.percentile(values[group], [25, 50, 75]).tolist() for group in groups],
        "difference": bootstrap.figure(second_sum / second_share - first_sum / first_share),
        "u": float(test.statistic),
        "p": known(test.pvalue),
    }


def successive_visits(data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Pairs (earlier, later) among the used rows: one participant's successive visits in one state.

    They go by date where all of the participant's are dated, else by the visit's name, else by row.
    """
    facts, people = data.visits[data.used], data.people()
    undated = np.bincount(people, np.isnan(facts.month)) > 0
    month = np.where(undated[people], 0, facts.month)
    rows = sorted(
        range(len(people)), key=lambda r: (people[r], facts.state[r], month[r], visit_order(facts.visit[r]))
    )
    earlier, later = np.array(rows[:-1], int), np.array(rows[1:], int)
    paired = (people[earlier] == people[later]) & (facts.state[earlier] == facts.state[later])
    paired &= (facts.visit[earlier] != facts.visit[later]) | (facts.visit[later] == "")
    return earlier[paired], later[paired]
