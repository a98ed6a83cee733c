"""How a score is spread over subsets, to four decimals."""

from dataclasses import dataclass
from typing import Any

import numpy as np

QUANTILES = {"min": 0, "q025": 0.025, "q25": 0.25, "median": 0.5, "q75": 0.75, "q975": 0.975, "max": 1}


@dataclass(frozen=True)
class Distribution:
    """`counts[i]` subsets scored in [edges[i], edges[i + 1]). The last bin holds a score of exactly 1."""

    counts: np.ndarray
    edges: np.ndarray

    @classmethod
    def even(cls, counts: np.ndarray, lowest: float = 0) -> "Distribution":
        return cls(counts, np.append(np.linspace(lowest, 1, len(counts)), 1))

    def root(self) -> "Distribution":
        """Pearson's r, from explained variance."""
        return Distribution(self.counts, np.sqrt(self.edges))

    def summary(self) -> dict[str, float]:
        centres, total = (self.edges[:-1] + self.edges[1:]) / 2, int(self.counts.sum())
        mean = np.average(centres, weights=self.counts)
        spread = np.sqrt(np.average((centres - mean) ** 2, weights=self.counts))
        at = np.searchsorted(self.counts.cumsum(), [max(q * total, 1) for q in QUANTILES.values()])
        figures = {"mean": mean, "sd": spread, **dict(zip(QUANTILES, centres[at], strict=True))}
        return {"subsets": total, **{name: round(float(value), 4) for name, value in figures.items()}}

    def histogram(self) -> dict[str, Any]:
        """The summary, with a coarser histogram of the occupied range, for a figure."""
        occupied, bars = np.flatnonzero(self.counts), int(np.clip(np.sqrt(self.counts.sum()) / 2, 8, 100))
        first, stop = occupied[0], min(occupied[-1] + 1, len(self.counts) - 1)
        cuts = np.unique([*range(min(first, stop - 1), stop, max((stop - first) // bars, 1)), stop])
        return self.summary() | {
            "edges": self.edges[cuts].tolist(),
            "counts": np.add.reduceat(self.counts, cuts[:-1]).tolist(),
        }
