"""A test for leaks. With labels shuffled between participants, an honest model can only guess."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

_DRAWS = 999
_LEVEL = 0.01


@dataclass(frozen=True)
class LeakCheck:
    agreement: float  # Cohen's kappa with the shuffled labels, averaged over the shuffles
    p_value: float  # one-sided

    @property
    def leaks(self) -> bool:
        return self.p_value <= _LEVEL


def shuffle_between(labels: np.ndarray, participants: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give each participant the labels of a random one, so that one person's labels stay alike."""
    rows = [np.flatnonzero(participants == person) for person in np.unique(participants)]
    shuffled = labels.copy()
    for own, donor in zip(rows, rng.permutation(len(rows)), strict=True):
        shuffled[own] = np.resize(rng.permutation(labels[rows[donor]]), len(own))
    return shuffled


def check_for_leak(
    cross_validate: Callable[[np.ndarray], np.ndarray],
    labels: np.ndarray,
    participants: np.ndarray,
    shuffles: int = 3,
    seed: int = 0,
) -> LeakCheck:
    """Run a whole analysis on shuffled labels, and ask whether it beats chance.

    Labels are class numbers. `cross_validate` takes them, and gives each example's held-out prediction,
    or -1 where it has none. Chance is the agreement of the same predictions with further shuffles.
    """
    rng, labels, participants = np.random.default_rng(seed), np.asarray(labels), np.asarray(participants)
    agreement = np.zeros(1 + _DRAWS)
    for _ in range(shuffles):
        shuffled = shuffle_between(labels, participants, rng)
        predicted = np.asarray(cross_validate(shuffled))
        by_chance = [shuffle_between(labels, participants, rng) for _ in range(_DRAWS)]
        made = predicted >= 0
        agreement += [_kappa(each[made], predicted[made]) / shuffles for each in (shuffled, *by_chance)]
    return LeakCheck(float(agreement[0]), float(np.mean(agreement >= agreement[0])))


def _kappa(labels: np.ndarray, predicted: np.ndarray) -> float:
    classes = max(labels.max(), predicted.max()) + 1
    chance = (
        np.bincount(labels, minlength=classes) @ np.bincount(predicted, minlength=classes) / len(labels) ** 2
    )
    return float((np.mean(labels == predicted) - chance) / (1 - chance)) if chance < 1 else 0.0
