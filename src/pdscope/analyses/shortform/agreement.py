"""How well estimates agree with totals, with intervals from a Bayesian bootstrap over participants."""

from typing import Any

import numpy as np
import scipy  # its `stats` takes as long to import as a search, and is loaded on first use

from pdscope.analyses.shortform.results import Fit
from pdscope.evaluation.agreement import weighted_spearman
from pdscope.evaluation.bootstrap import BayesianBootstrap, finite_or_none
from pdscope.scales.dataset import Dataset
from pdscope.scales.visits import visit_order


def moment_metrics(
    actual: np.ndarray, estimate: np.ndarray, bootstrap: BayesianBootstrap
) -> dict[str, np.ndarray]:
    """Each metric in the data and then in each draw. The line is not refitted."""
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


def agreement(actual: np.ndarray, estimate: np.ndarray, bootstrap: BayesianBootstrap) -> Fit:
    """Every metric with its credible interval, and Bland and Altman's limits."""
    metrics = moment_metrics(actual, estimate, bootstrap)
    metrics["spearman"] = weighted_spearman(actual.round(9), estimate.round(9), bootstrap.row_weights())
    error = actual - estimate
    half_width = 1.96 * error.std(ddof=1)
    varied = np.ptp(actual) > 0 and np.ptp(estimate) > 0
    estimates: dict[str, Any] = {name: bootstrap.estimate(draws) for name, draws in metrics.items()}
    return Fit(
        **estimates,
        rows=len(actual),
        participants=bootstrap.participants,
        limits=(error.mean() - half_width, error.mean() + half_width),
        # As in the paper, these take rows as independent.
        pearson_p=finite_or_none(scipy.stats.pearsonr(actual, estimate).pvalue) if varied else None,
        spearman_p=finite_or_none(scipy.stats.spearmanr(actual, estimate).pvalue) if varied else None,
    )


def successive_visits(data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Pairs (earlier, later) among the used rows: one participant's successive visits in one state.

    They go by date where all of the participant's are dated, else by the visit's name, else by row.
    """
    facts, people = data.visits[data.used], data.people()
    undated = np.bincount(people, np.isnan(facts.month)) > 0
    month = np.where(undated[people], 0, facts.month)
    keys = list(zip(people, facts.state, month, map(visit_order, facts.visit), strict=True))
    rows = np.array(sorted(range(len(keys)), key=keys.__getitem__), int)
    earlier, later = rows[:-1], rows[1:]
    paired = (people[earlier] == people[later]) & (facts.state[earlier] == facts.state[later])
    paired &= (facts.visit[earlier] != facts.visit[later]) | (facts.visit[later] == "")
    return earlier[paired], later[paired]
