"""Confidence intervals by participant. A person's hands and visits are alike, so they are drawn together."""

from dataclasses import dataclass

import numpy as np

FEWEST_PARTICIPANTS = 5  # for an interval
_LEAST_DEFINED = 0.9  # the share of draws in which a statistic must exist


@dataclass(frozen=True)
class Estimate:
    """A statistic and its 95% interval. What the data cannot give is None."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, draws: np.ndarray) -> "Estimate":
        """From a statistic under each row of `resamples`, with NaN where it is undefined."""
        if not np.isfinite(draws[0]):
            return cls()
        defined = draws[1:][np.isfinite(draws[1:])]
        if len(defined) < max(_LEAST_DEFINED * (len(draws) - 1), 1) or np.ptp(defined) < 1e-12:
            return cls(float(draws[0]))  # draws that all agree show too little data, not certainty
        low, high = np.percentile(defined, [2.5, 97.5]).tolist()
        return cls(float(draws[0]), low, high)


def resamples(participants: np.ndarray, draws: int, seed: int = 0) -> np.ndarray:
    """How often each example counts, as (1 + draws, examples). The first row is the data as they are."""
    people, person = np.unique(participants, return_inverse=True)
    if len(people) < FEWEST_PARTICIPANTS:
        return np.ones((1, len(participants)))
    counts = np.random.default_rng(seed).multinomial(len(people), [1 / len(people)] * len(people), draws)
    return np.vstack([np.ones(len(people)), counts])[:, person]


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """A quotient that is NaN where there is nothing to divide by."""
    return numerator / np.where(denominator > 0, denominator, np.nan)
