import numpy as np
import pytest

from benchmarks.leakage import check_for_leak
from pdscope.models.folds import grouped_folds


@pytest.mark.parametrize(("grouped", "leaks"), [(True, False), (False, True)])
def test_folds_that_split_a_participant_are_caught(grouped, leaks):
    rng, people = np.random.default_rng(0), np.repeat(np.arange(40), 4)
    labels = rng.integers(3, size=40)[people]
    looks = rng.normal(size=(40, 5))[people] + labels[:, None] + rng.normal(0, 0.1, (160, 5))
    units = (people if grouped else np.arange(160)).astype(str)

    def nearest_neighbour(labels):
        predicted = np.full(len(labels), -1)
        for fold in grouped_folds(labels, units):
            train, _, test = fold.rows(units)
            predicted[test] = labels[
                train[np.linalg.norm(looks[test, None] - looks[train], axis=2).argmin(1)]
            ]
        return predicted

    assert check_for_leak(nearest_neighbour, labels, people, shuffles=2).leaks == leaks
