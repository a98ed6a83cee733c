"""scikit-learn's random forest, kept as plain arrays so that loading one unpickles nothing."""

import numpy as np

from pdscope.models.bundle import Weights


def fit(features: np.ndarray, labels: np.ndarray, classes: int, trees: int, seed: int) -> Weights:
    """The nodes of all trees in one table. Classes weigh equally, as they do when oversampled."""
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(trees, class_weight="balanced", random_state=seed).fit(features, labels)
    grown = [tree.tree_ for tree in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in grown)])[:-1]
    children = np.concatenate([np.column_stack([tree.children_left, tree.children_right]) for tree in grown])
    offsets = np.repeat(roots, [tree.node_count for tree in grown])[:, None]
    shares = np.zeros((len(children), classes), np.float32)
    shares[:, forest.classes_] = np.concatenate([tree.value[:, 0] for tree in grown])
    return {
        "roots": roots,
        "children": np.where(children < 0, -1, children + offsets).astype(np.int32),
        "feature": np.concatenate([tree.feature for tree in grown]).clip(0).astype(np.int16),
        "threshold": np.concatenate([tree.threshold for tree in grown]),
        "shares": shares,
    }


def probabilities(weights: Weights, features: np.ndarray) -> np.ndarray:
    nodes = np.tile(weights["roots"], (len(features), 1))
    for _ in weights["children"]:  # no path is longer, unless the file is damaged
        values = np.take_along_axis(features.astype(np.float32), weights["feature"][nodes], 1)
        following = weights["children"][nodes, (values > weights["threshold"][nodes]).astype(int)]
        if (following < 0).all():
            break
        nodes = np.where(following < 0, nodes, following)
    return weights["shares"][nodes].mean(1, dtype=float)
