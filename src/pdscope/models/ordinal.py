"""Proportional-odds regression: a handful of parameters, so that dozens of participants are enough."""

from typing import Self

import numpy as np
from pydantic import Field

from pdscope.models.estimator import Estimator, Validation


class OrdinalRegression(Estimator):
    """Slopes, and the cut below each class but the first. A class that does not occur gets no probability."""

    # On the squared slopes of standardised features: it keeps a separable sample finite.
    penalty: float = Field(default=0.1, exclude=True)

    def fit(self, X: np.ndarray, y: np.ndarray, validation: Validation = None) -> Self:
        from scipy.optimize import minimize
        from scipy.special import expit

        mean, std = X.mean(0), np.where(X.std(0) > 1e-9, X.std(0), 1)
        scaled, width = (X - mean) / std, X.shape[1]
        present, ranks = np.unique(y, return_inverse=True)

        def edges(values: np.ndarray) -> np.ndarray:
            cuts = np.cumsum([*values[width : width + 1], *np.logaddexp(0, values[width + 1 :])])
            return np.array([-np.inf, *cuts, np.inf])

        def loss(values: np.ndarray) -> float:
            level, cuts = scaled @ values[:width], edges(values)
            nll = -np.log(expit(cuts[ranks + 1] - level) - expit(cuts[ranks] - level) + 1e-300).sum()
            return (self.penalty * values[:width] @ values[:width] + nll) / len(ranks)

        best = minimize(loss, np.zeros(width + len(present) - 1), method="BFGS", options={"gtol": 1e-6}).x
        slopes = best[:width] / std
        cuts = edges(best)[np.searchsorted(present, range(1, self.n_classes))] + mean @ slopes
        self.weights = {"slopes": slopes, "cuts": cuts}
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        from scipy.special import expit

        below = expit(self.weights["cuts"] - (X @ self.weights["slopes"])[:, None])
        return np.diff(below, axis=1, prepend=0, append=1)

    @staticmethod
    def choose(proba: np.ndarray) -> np.ndarray:
        """The median class."""
        return (proba.cumsum(1) < 0.5).sum(1)
