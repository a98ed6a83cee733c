"""Cluster bootstraps by participant. A person's hands and visits are alike, so they are drawn together."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

FEWEST_PARTICIPANTS = 5  # for an interval
_LEAST_DEFINED = 0.9  # the share of draws in which a statistic must exist
_DRAWS_AT_ONCE = 100


@dataclass(frozen=True)
class Estimate:
    """A statistic and its 95% interval. What the data cannot give is None."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, draws: np.ndarray) -> "Estimate":
        """From a statistic under each row of `resamples`, with NaN where it is undefined."""
        defined = draws[1:][np.isfinite(draws[1:])]
        enough = np.isfinite(draws[0]) and len(defined) >= max(_LEAST_DEFINED * (len(draws) - 1), 1)
        # Draws that all agree show too little data, not certainty.
        return cls.percentile(draws if enough and np.ptp(defined) >= 1e-12 else draws[:1])

    @classmethod
    def percentile(cls, draws: np.ndarray) -> "Estimate":
        """The first value, with the percentile interval of those after it that are defined."""
        defined = draws[1:][np.isfinite(draws[1:])]
        interval = np.percentile(defined, [2.5, 97.5]).tolist() if len(defined) else []
        return cls(finite_or_none(draws[0]), *interval)


def resamples(participants: np.ndarray, draws: int, seed: int = 0) -> np.ndarray:
    """How often each example counts, as (1 + draws, examples). The first row is the data as they are."""
    people, person = np.unique(participants, return_inverse=True)
    if len(people) < FEWEST_PARTICIPANTS:
        return np.ones((1, len(participants)))
    counts = np.random.default_rng(seed).multinomial(len(people), [1 / len(people)] * len(people), draws)
    return np.vstack([np.ones(len(people)), counts])[:, person]


class BayesianBootstrap:
    """Flat Dirichlet weights over participants (Rubin 1981), drawn in blocks to keep memory small."""

    def __init__(self, participants: np.ndarray, draws: int, seed: int) -> None:
        people, self.person = np.unique(participants, return_inverse=True)
        self.participants, self.draws, self.seed = len(people), draws, seed

    def row_weights(self) -> Iterator[np.ndarray]:
        """How much each row counts: first in the data as they are, then in each draw."""
        yield np.ones(len(self.person))
        yield from (draw[self.person] for block in self._blocks() for draw in block)

    def means(self, *columns: np.ndarray) -> np.ndarray:
        """Each column's mean under each of `row_weights`, computed from the participants' sums."""
        sums = np.column_stack([np.bincount(self.person, column) for column in (None, *columns)])
        weighted = np.vstack([sums.sum(axis=0), *(block @ sums for block in self._blocks())])
        return (weighted[:, 1:] / weighted[:, :1]).T

    def estimate(self, draws: np.ndarray) -> Estimate:
        """A statistic under each of `row_weights`, as its value and credible interval."""
        return Estimate.percentile(draws if self.participants > 1 else draws[:1])

    def _blocks(self) -> Iterator[np.ndarray]:
        """Unnormalised weights as (draws, participants), the same on every call."""
        random = np.random.default_rng(self.seed)
        for done in range(0, self.draws, _DRAWS_AT_ONCE):
            yield random.standard_exponential((min(_DRAWS_AT_ONCE, self.draws - done), self.participants))


def finite_or_none(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """A quotient that is NaN where there is nothing to divide by."""
    return numerator / np.where(denominator > 0, denominator, np.nan)
