"""Proportional-odds regression: a handful of parameters, so that dozens of participants are enough."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from pdscope.models.bundle import Weights

_PENALTY = 0.1  # on the squared slopes of standardised features: it keeps a separable sample finite


def fit(features: np.ndarray, labels: np.ndarray, classes: int, penalty: float = _PENALTY) -> Weights:
    """Slopes, and the cut below each class but the first. A class that does not occur gets no probability."""
    centre, spread = features.mean(0), np.where(features.std(0) > 1e-9, features.std(0), 1)
    scaled, width = (features - centre) / spread, features.shape[1]
    present, ranks = np.unique(labels, return_inverse=True)

    def edges(values: np.ndarray) -> np.ndarray:
        cuts = np.cumsum([*values[width : width + 1], *np.logaddexp(0, values[width + 1 :])])
        return np.array([-np.inf, *cuts, np.inf])

    def cost(values: np.ndarray) -> float:
        level, cuts = scaled @ values[:width], edges(values)
        likelihood = expit(cuts[ranks + 1] - level) - expit(cuts[ranks] - level)
        return (penalty * values[:width] @ values[:width] - np.log(likelihood + 1e-300).sum()) / len(ranks)

    best = minimize(cost, np.zeros(width + len(present) - 1), method="BFGS", options={"gtol": 1e-6}).x
    slopes = best[:width] / spread
    return {
        "slopes": slopes,
        "cuts": edges(best)[np.searchsorted(present, range(1, classes))] + centre @ slopes,
    }


def probabilities(weights: Weights, features: np.ndarray) -> np.ndarray:
    below = expit(weights["cuts"] - (features @ weights["slopes"])[:, None])
    return np.diff(below, axis=1, prepend=0, append=1)
