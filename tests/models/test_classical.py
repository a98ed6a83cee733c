import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from pdscope.models import forest, ordinal

RNG = np.random.default_rng(0)
X = RNG.normal([5, -2], [2, 0.5], (4000, 2))
LEVEL = X @ [1, -2] + RNG.logistic(size=len(X))


def test_the_ordinal_model_recovers_known_slopes_and_cuts():
    weights = ordinal.fit(X, np.digitize(LEVEL, [7, 9, 12]), 4)
    assert weights["slopes"] == pytest.approx([1, -2], abs=0.1)
    assert weights["cuts"] == pytest.approx([7, 9, 12], abs=0.5)


def test_with_two_classes_it_is_logistic_regression_and_absent_classes_get_nothing():
    labels = np.where(LEVEL > 9, 3, 1)[:300]
    found = ordinal.probabilities(ordinal.fit(X[:300], labels, 5, penalty=0), X)
    expected = LogisticRegression(C=1e9, tol=1e-8).fit(X[:300], labels).predict_proba(X)
    np.testing.assert_allclose(found[:, [1, 3]], expected, atol=1e-3)
    assert not found[:, [0, 2, 4]].any()


def test_the_stored_forest_answers_as_scikit_learns():
    labels = np.array([0, 1, 3])[np.digitize(LEVEL[:200], [8, 11])]
    reference = RandomForestClassifier(10, class_weight="balanced", random_state=3).fit(X[:200], labels)
    found = forest.probabilities(forest.fit(X[:200], labels, 4, trees=10, seed=3), X)
    np.testing.assert_allclose(found[:, [0, 1, 3]], reference.predict_proba(X), atol=1e-6)
