import numpy as np
import pytest
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from pdscope.models.estimator import Estimator, cross_validate
from pdscope.models.folds import Fold, leave_one_out
from pdscope.models.trees import DecisionTree

GROUPS = np.repeat([*"abcdef"], 10)
Y = np.where(GROUPS == "c", 0, np.random.default_rng(0).integers(1, 4, 60))  # one person has a class alone
X = np.random.default_rng(1).normal(Y[:, None], 1, (60, 3))


class Spy(Estimator):
    """Keeps what it is given."""

    def fit(self, X, y, validation=None):
        self.weights = {"train": X[:, 0], "validation": validation[0][:, 0]}
        return self

    def predict_proba(self, X):
        return np.full((len(X), self.n_classes), 1 / self.n_classes)


@pytest.mark.filterwarnings("ignore:Number of classes in training fold")
@pytest.mark.parametrize("n_classes", [0, 4])
def test_held_out_probabilities_are_those_of_cross_val_predict(n_classes):
    reference = DecisionTreeClassifier(min_samples_leaf=2, random_state=0)
    splits = LeaveOneGroupOut().split(X, Y, GROUPS)
    expected = cross_val_predict(reference, X, Y, cv=splits, method="predict_proba")
    model, found = DecisionTree(n_classes=n_classes), np.full((60, 4), np.nan)
    for result in cross_validate(model, X, Y, GROUPS, leave_one_out(GROUPS), 4):
        found[result.test_idx] = result.proba
    np.testing.assert_allclose(found, expected)
    assert not model.weights  # each fold fits a copy


def test_unlabelled_samples_are_only_predicted_and_a_class_that_is_not_trained_on_does_not_validate():
    groups, y = np.array([*"aaabbbcc"]), np.array([0, 1, -1, 1, 2, -1, 0, -1])
    fold = Fold("0", ("a",), ("b",), ("c",))
    (result,) = cross_validate(Spy(), np.arange(8)[:, None], y, groups, [fold], 3)
    np.testing.assert_equal(result.estimator.weights, {"train": [0, 1], "validation": [3]})
    np.testing.assert_equal(result.proba, [[0.5, 0.5, 0]] * 2)


def test_a_fold_with_one_class_gives_no_model():
    (result,) = cross_validate(DecisionTree(), X, Y, GROUPS, [Fold("0", ("c",), (), ("a",))], 4)
    assert (result.estimator, result.proba, len(result.test_idx)) == (None, None, 10)
