"""Calibration of predicted probabilities: a reliability curve, its expected error and the Brier score."""

from dataclasses import dataclass

import numpy as np

from pdscope.evaluation.bootstrap import Estimate, ratio, resamples

_BINS = 5


@dataclass(frozen=True)
class Calibration:
    """Every class's probability for every example, in bins of equal width, without the empty ones."""

    stated: list[float]
    observed: list[float]
    counts: list[int]
    error: float  # the mean gap between stated and observed; it has no interval, since resampling inflates it
    brier: Estimate  # the squared error of the probabilities, summed over classes


def calibration(truth: np.ndarray, probabilities: np.ndarray, groups: np.ndarray, draws: int) -> Calibration:
    weights, happened = resamples(groups, draws), np.eye(probabilities.shape[1])[truth]
    # A probability on an edge, as a forest's often is, goes up a bin. sklearn's calibration_curve differs.
    bins = np.minimum(probabilities * _BINS, _BINS - 1).astype(int).ravel()
    counts = np.bincount(bins)
    stated, observed = (np.bincount(bins, values.ravel()) for values in (probabilities, happened))
    filled = counts > 0
    return Calibration(
        stated=(stated[filled] / counts[filled]).tolist(),
        observed=(observed[filled] / counts[filled]).tolist(),
        counts=counts[filled].tolist(),
        error=float(np.abs(stated - observed).sum() / counts.sum()),
        brier=Estimate.of(ratio(weights @ ((probabilities - happened) ** 2).sum(1), weights.sum(1))),
    )
