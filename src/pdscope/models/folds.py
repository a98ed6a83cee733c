"""Folds for cross-validation. A fold lists participants, so it cannot split one."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pdscope.core.errors import InputError

Column = Sequence | np.ndarray  # one value for each sample


@dataclass(frozen=True)
class Fold:
    """The training, validation and test participants of one fold."""

    name: str
    train: tuple[str, ...]
    validation: tuple[str, ...]
    test: tuple[str, ...]

    def __post_init__(self) -> None:
        everyone = [*self.train, *self.validation, *self.test]
        if len(set(everyone)) < len(everyone):
            raise ValueError(f"fold {self.name} has a participant in two of its parts")

    def rows(self, participants: Column) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The indices of the samples to train on, to validate on and to test on."""
        parts = (self.train, self.validation, self.test)
        train, validation, test = (np.flatnonzero(np.isin(participants, part)) for part in parts)
        return train, validation, test


def grouped_folds(
    labels: Column, participants: Column, count: int = 5, seed: int = 0, *, validate: bool = True
) -> list[Fold]:
    """Stratified group k-fold. Each split is tested once, the next one validates, and the rest train."""
    splits = _splits(labels, participants, count, seed)
    everyone = _people(participants)
    folds = []
    for number, test in enumerate(splits):
        validation = splits[(number + 1) % count] if validate else ()
        folds.append(Fold(str(number), _without(everyone, test, validation), validation, test))
    return folds


def leave_one_out(participants: Column) -> list[Fold]:
    """A fold for each participant. Nobody validates, so the last epoch's network is the one tested."""
    everyone = _people(participants)
    return [Fold(str(n), _without(everyone, (person,)), (), (person,)) for n, person in enumerate(everyone)]


def leave_site_out(labels: Column, participants: Column, at_site: Column, name: str, seed: int = 0) -> Fold:
    """Test everyone who was ever seen at a site. A quarter of the others validate."""
    labels, participants = np.asarray(labels), np.asarray(participants)
    test = _people(participants[np.asarray(at_site)])
    others = ~np.isin(participants, test)
    validation = _splits(labels[others], participants[others], 4, seed)[0]
    return Fold(name, _without(_people(participants), test, validation), validation, test)


def _splits(labels: Column, participants: Column, count: int, seed: int) -> list[tuple[str, ...]]:
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

    labels, participants = np.asarray(labels), np.asarray(participants)
    if (found := len(set(participants))) < count:
        raise InputError(f"{count} folds need at least {count} participants, and there are {found}")

    def split(kind: type) -> list[tuple[str, ...]]:
        pairs = kind(count, shuffle=True, random_state=seed).split(labels, labels, participants)
        return [_people(participants[test]) for _, test in pairs]

    # Stratifying is refused when every class is rare, and can leave a split empty when people are few.
    if np.unique(labels, return_counts=True)[1].max() >= count:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")
            if all(splits := split(StratifiedGroupKFold)):
                return splits
    return split(GroupKFold)


def _people(participants: Column) -> tuple[str, ...]:
    return tuple(sorted({str(person) for person in participants}))


def _without(everyone: tuple[str, ...], *parts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(set(everyone).difference(*parts)))
