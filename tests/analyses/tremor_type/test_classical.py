import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from pdscope.analyses.tremor_type import classical
from pdscope.analyses.tremor_type.learners import vote


def test_a_tie_of_votes_goes_to_the_likelier_class():
    assert vote(np.array([[0.5, 0.4, 0.1], [0.5, 0.4, 0.1], [0, 1, 0]])) == 0
    assert vote(np.array([[0.5, 0.05, 0.45], [0, 0.55, 0.45], [0.5, 0.05, 0.45], [0, 0.55, 0.45]])) == 1


def test_the_tree_and_the_svm_as_arrays_answer_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    labels = rng.choice([0, 1, 3], 90)
    known, new = (rng.normal(labels[:, None], 1, (90, 5)).astype(np.float32) for _ in range(2))
    tree = DecisionTreeClassifier(min_samples_leaf=2, random_state=0).fit(known, labels)
    proba = classical.tree_probabilities(classical.fit_tree(known, labels, 4), new)
    assert proba[:, [0, 1, 3]] == pytest.approx(tree.predict_proba(new))
    scale = StandardScaler().fit(known).transform
    machines = [SVC(gamma="auto", class_weight="balanced").fit(scale(known), labels == n) for n in (0, 3)]
    margins = [machine.decision_function(scale(new)) for machine in machines]
    proba = classical.svm_probabilities(classical.fit_svm(known, labels, 4), new)
    assert np.log(proba[:, 0] / proba[:, 3]) == pytest.approx(margins[0] - margins[1], abs=0.01)
    assert proba[:, 2].max() < 1e-9
