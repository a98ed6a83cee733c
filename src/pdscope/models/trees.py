"""scikit-learn's decision tree and random forest, as tables of nodes."""

from typing import Any, Self

import numpy as np
from pydantic import Field

from pdscope.models.bundle import Weights
from pdscope.models.estimator import Estimator, Validation


class DecisionTree(Estimator):
    def fit(self, X: np.ndarray, y: np.ndarray, validation: Validation = None) -> Self:
        from sklearn.tree import DecisionTreeClassifier

        tree = DecisionTreeClassifier(min_samples_leaf=2, random_state=0).fit(X, y)
        self.weights = _nodes(tree.tree_, tree.classes_, self.n_classes)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        forest_of_one = {"roots": np.zeros(1, int), "children": self.weights["children"].T}
        return _mean_leaf(self.weights | forest_of_one, X)


class RandomForest(Estimator):
    """Classes weigh equally, as they do when oversampled."""

    trees: int = Field(default=100, exclude=True)
    seed: int = Field(default=0, exclude=True)

    def fit(self, X: np.ndarray, y: np.ndarray, validation: Validation = None) -> Self:
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(self.trees, class_weight="balanced", random_state=self.seed).fit(X, y)
        trees = [_nodes(tree.tree_, forest.classes_, self.n_classes) for tree in forest.estimators_]
        sizes = [len(tree["feature"]) for tree in trees]
        roots, children = np.cumsum([0, *sizes[:-1]]), np.hstack([tree["children"] for tree in trees]).T
        renumbered = np.where(children < 0, -1, children + np.repeat(roots, sizes)[:, None])
        self.weights = {
            "roots": roots,
            "children": renumbered.astype(np.int32),
            "feature": np.concatenate([tree["feature"] for tree in trees]).clip(0).astype(np.int16),
            "threshold": np.concatenate([tree["threshold"] for tree in trees]),
            "shares": np.vstack([tree["shares"] for tree in trees]).astype(np.float32),
        }
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return _mean_leaf(self.weights, X)


def _nodes(tree: Any, classes: np.ndarray, n_classes: int) -> Weights:
    proba = np.zeros((tree.node_count, n_classes))
    proba[:, classes] = tree.value[:, 0]
    children = np.stack([tree.children_left, tree.children_right])
    return {"children": children, "feature": tree.feature, "threshold": tree.threshold, "shares": proba}


def _mean_leaf(table: Weights, X: np.ndarray) -> np.ndarray:
    """Walk each sample down from every root, and average the probabilities of the leaves."""
    nodes = np.tile(table["roots"], (len(X), 1))
    for _ in table["children"]:  # no path is longer, unless the file is damaged
        values = np.take_along_axis(X.astype(np.float32), table["feature"][nodes].clip(0), 1)
        following = table["children"][nodes, (values > table["threshold"][nodes]).astype(int)]
        if (following < 0).all():
            break
        nodes = np.where(following < 0, nodes, following)
    return table["shares"][nodes].mean(1, dtype=float)
