"""Whether a model's probabilities come true as often as they say."""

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
    error: Estimate  # the mean gap between stated and observed
    brier: Estimate  # the squared error of the probabilities, summed over classes


def calibration(
    truth: np.ndarray, probabilities: np.ndarray, participants: np.ndarray, draws: int
) -> Calibration:
    weights, happened = resamples(participants, draws), np.eye(probabilities.shape[1])[truth]
    bins = np.eye(_BINS)[np.minimum(probabilities * _BINS, _BINS - 1).astype(int)]
    counts, stated, observed = (
        weights @ (bins * values[..., None]).sum(1)
        for values in (np.ones_like(happened), probabilities, happened)
    )
    filled = counts[0] > 0
    return Calibration(
        stated=(stated[0, filled] / counts[0, filled]).tolist(),
        observed=(observed[0, filled] / counts[0, filled]).tolist(),
        counts=counts[0, filled].astype(int).tolist(),
        error=Estimate.of(ratio(np.abs(stated - observed).sum(1), counts.sum(1))),
        brier=Estimate.of(ratio(weights @ ((probabilities - happened) ** 2).sum(1), weights.sum(1))),
    )
