"""The Estimator contract, after scikit-learn's, and the one cross-validation."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from pdscope.core.errors import InputError
from pdscope.core.problems import did_you_mean
from pdscope.models.bundle import Weights
from pdscope.models.folds import Fold

T = TypeVar("T")
Validation = tuple[np.ndarray, np.ndarray] | None  # X and y


class Estimator(BaseModel):
    """A classifier. Its fields are its parameters, and all that it learns is in `weights`.

    Those are plain arrays, so a model is saved and loaded without pickle.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)
    fewest_classes: ClassVar[int] = 2  # to be fitted

    n_classes: int = Field(default=0, exclude=True)  # y runs from 0 up to this; 0 for as many as a fold has
    weights: Weights = Field(default={}, exclude=True, repr=False)
    # For a model that is trained in epochs:
    history: list[Any] = Field(default=[], exclude=True, repr=False)
    checkpoint: Path | None = Field(default=None, exclude=True)
    progress: Callable[[Any], None] = Field(default=lambda epoch: None, exclude=True, repr=False)

    @abstractmethod
    def fit(self, X: np.ndarray, y: np.ndarray, validation: Validation = None) -> Self:
        """Set `weights`. The validation samples may steer a schedule or choose an epoch."""

    @abstractmethod
    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """(samples, classes)."""

    @staticmethod
    def choose(proba: np.ndarray) -> np.ndarray:
        """The class that each row of probabilities predicts."""
        return proba.argmax(1)

    def explain(self, X: np.ndarray) -> np.ndarray | None:
        """A network's embedding of each sample, or its attention."""
        return None


@dataclass(frozen=True)
class FitResult:
    """One fold's model, and its probabilities for the test samples. Neither, if too little was labelled."""

    fold: Fold
    train_idx: np.ndarray
    test_idx: np.ndarray
    estimator: Estimator | None = None
    proba: np.ndarray | None = None  # (test samples, all classes)


def cross_validate(
    estimator: Estimator, X: np.ndarray, y: np.ndarray, groups: np.ndarray, folds: list[Fold], n_classes: int
) -> Iterator[FitResult]:
    """Fit a copy of the estimator in each fold. `groups` are participants, and a y of -1 is no label."""
    for fold in folds:
        train_idx, validation_idx, test_idx = fold.rows(groups)
        train_idx = train_idx[y[train_idx] >= 0]
        # The loss on a class that is not in training only grows, and would make the first epoch the best.
        validation_idx = validation_idx[np.isin(y[validation_idx], y[train_idx])]
        present = np.unique(y[train_idx])
        if len(train_idx) < 2 or len(present) < estimator.fewest_classes:
            yield FitResult(fold, train_idx, test_idx)
            continue
        classes = np.arange(estimator.n_classes) if estimator.n_classes else present
        codes = np.searchsorted(classes, y)
        validation = (X[validation_idx], codes[validation_idx]) if len(validation_idx) else None
        fitted = estimator.model_copy(update={"n_classes": len(classes)})
        fitted.fit(X[train_idx], codes[train_idx], validation)
        proba = np.zeros((len(test_idx), n_classes))
        if len(test_idx):
            proba[:, classes] = fitted.predict_proba(X[test_idx])
        yield FitResult(fold, train_idx, test_idx, fitted, proba)


def in_table_order(names: Iterable[str], table: Mapping[str, Any]) -> tuple[str, ...]:
    """For settings that list models. Raises ValueError for a name that is not in the table."""
    for name in names:
        if name not in table:
            raise ValueError(f"{name!r} is not one of {', '.join(table)}{did_you_mean(name, table)}")
    return tuple(name for name in table if name in names)


def saved_kind(name: str, table: Mapping[str, T | None]) -> T:
    """The class of a model file."""
    if (kind := table.get(name)) is None:
        raise InputError(f"this pdscope cannot apply a model of the kind {name!r}: upgrade to use it")
    return kind
