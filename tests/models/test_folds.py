import numpy as np
import pytest

from pdscope.core.errors import InputError
from pdscope.models.folds import Fold, grouped_folds, leave_one_out, leave_site_out


@pytest.mark.parametrize("seed", range(20))
def test_everyone_is_tested_once_validates_once_and_trains_three_times(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(5, 15)
    people = np.repeat([f"P{n}" for n in range(count)], rng.integers(1, 6, count))
    folds = grouped_folds(rng.integers(4, size=len(people)), people, seed=seed)
    for part, times in enumerate([3, 1, 1]):
        rows = [fold.rows(people)[part] for fold in folds]
        assert all(map(len, rows)) and (np.bincount(np.concatenate(rows)) == times).all()


def test_a_rare_class_is_spread_over_the_folds():
    people, labels = np.repeat(np.arange(50).astype(str), 2), np.repeat([0, 3], [90, 10])
    assert [labels[fold.rows(people)[2]].sum() for fold in grouped_folds(labels, people)] == [6] * 5


def test_too_few_participants_is_a_plain_error():
    with pytest.raises(InputError, match="at least 5 participants, and there are 2"):
        grouped_folds([0, 1, 0], ["a", "b", "b"])


def test_someone_seen_at_two_sites_is_never_trained_on_for_either():
    people, sites = np.array([*"aabcdef"]), np.array([*"XYXYYYY"])
    fold = leave_site_out(np.arange(7) % 2, people, sites == "X", "X")
    assert fold.test == ("a", "b") and sorted(fold.train + fold.validation) == [*"cdef"]


def test_leave_one_out():
    assert leave_one_out([*"bab"]) == [Fold("0", ("b",), (), ("a",)), Fold("1", ("a",), (), ("b",))]


def test_a_fold_cannot_hold_someone_twice():
    with pytest.raises(ValueError, match="two of its parts"):
        Fold("0", ("a", "b"), (), ("b",))
