import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from pdscope.models.ordinal import OrdinalRegression
from pdscope.models.svm import Svm
from pdscope.models.trees import DecisionTree, RandomForest

RNG = np.random.default_rng(0)
X = RNG.normal([5, -2], [2, 0.5], (4000, 2))
LEVEL = X @ [1, -2] + RNG.logistic(size=len(X))


def test_the_ordinal_model_recovers_known_slopes_and_cuts():
    weights = OrdinalRegression(n_classes=4).fit(X, np.digitize(LEVEL, [7, 9, 12])).weights
    assert weights["slopes"] == pytest.approx([1, -2], abs=0.1)
    assert weights["cuts"] == pytest.approx([7, 9, 12], abs=0.5)


def test_with_two_classes_it_is_logistic_regression_and_absent_classes_get_nothing():
    labels = np.where(LEVEL > 9, 3, 1)[:300]
    found = OrdinalRegression(n_classes=5, penalty=0).fit(X[:300], labels).predict_proba(X)
    expected = LogisticRegression(C=1e9, tol=1e-8).fit(X[:300], labels).predict_proba(X)
    np.testing.assert_allclose(found[:, [1, 3]], expected, atol=1e-3)
    assert not found[:, [0, 2, 4]].any()


def test_the_stored_forest_answers_as_scikit_learns():
    labels = np.array([0, 1, 3])[np.digitize(LEVEL[:200], [8, 11])]
    reference = RandomForestClassifier(10, class_weight="balanced", random_state=3).fit(X[:200], labels)
    found = RandomForest(n_classes=4, trees=10, seed=3).fit(X[:200], labels).predict_proba(X)
    np.testing.assert_allclose(found[:, [0, 1, 3]], reference.predict_proba(X), atol=1e-6)


def test_the_tree_and_the_svm_as_arrays_answer_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    labels = rng.choice([0, 1, 3], 90)
    known, new = (rng.normal(labels[:, None], 1, (90, 5)).astype(np.float32) for _ in range(2))
    tree = DecisionTreeClassifier(min_samples_leaf=2, random_state=0).fit(known, labels)
    proba = DecisionTree(n_classes=4).fit(known, labels).predict_proba(new)
    assert proba[:, [0, 1, 3]] == pytest.approx(tree.predict_proba(new))
    scale = StandardScaler().fit(known).transform
    machines = [SVC(gamma="auto", class_weight="balanced").fit(scale(known), labels == n) for n in (0, 3)]
    margins = [machine.decision_function(scale(new)) for machine in machines]
    proba = Svm(n_classes=4).fit(known, labels).predict_proba(new)
    assert np.log(proba[:, 0] / proba[:, 3]) == pytest.approx(margins[0] - margins[1], abs=0.01)
    assert proba[:, 2].max() < 1e-9
