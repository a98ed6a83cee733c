"""The decision tree and the SVM: fitted by scikit-learn, and kept as plain arrays, never as a pickle."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from pdscope.analyses.tremor_type.clips import NODES
from pdscope.models.bundle import Weights


def summarise(clips: np.ndarray) -> np.ndarray:
    """Each coordinate's mean, and the logarithms of its spread and of its speed's."""
    joints = clips[:, :, : len(NODES), :2].reshape(*clips.shape[:2], -1)
    spreads = [np.log(each.std(axis=1) + 1e-4) for each in (joints, np.diff(joints, axis=1))]
    return np.hstack([joints.mean(axis=1), *spreads]).astype(np.float32)


def fit_tree(features: np.ndarray, labels: np.ndarray, classes: int) -> Weights:
    from sklearn.tree import DecisionTreeClassifier

    fitted = DecisionTreeClassifier(min_samples_leaf=2, random_state=0).fit(features, labels)
    tree = fitted.tree_
    shares = np.zeros((tree.node_count, classes))
    shares[:, fitted.classes_] = tree.value[:, 0]
    children = np.stack([tree.children_left, tree.children_right])
    return {"children": children, "feature": tree.feature, "threshold": tree.threshold, "shares": shares}


def tree_probabilities(weights: Weights, features: np.ndarray) -> np.ndarray:
    nodes = np.zeros(len(features), int)
    for _ in weights["feature"]:  # no path is longer than the tree has nodes
        inner = np.flatnonzero(weights["children"][0, nodes] >= 0)
        above = features[inner, weights["feature"][nodes[inner]]] > weights["threshold"][nodes[inner]]
        nodes[inner] = weights["children"][above.astype(int), nodes[inner]]
    return weights["shares"][nodes]


def fit_svm(features: np.ndarray, labels: np.ndarray, classes: int) -> Weights:
    """One Gaussian-kernel machine for each class against the rest, on standardised features."""
    from sklearn.svm import SVC

    mean, spread = features.mean(axis=0), features.std(axis=0) + 1e-6
    scaled = (features - mean) / spread
    duals, intercepts = np.zeros((classes, len(labels))), np.full(classes, -30.0)
    for label in np.unique(labels):
        intercepts[label] = 0
        if (labels != label).any():
            machine = SVC(gamma="auto", class_weight="balanced").fit(scaled, labels == label)
            duals[label, machine.support_], intercepts[label] = machine.dual_coef_[0], machine.intercept_[0]
    support = duals.any(axis=0)
    kernel = {"vectors": scaled[support], "duals": duals[:, support], "intercepts": intercepts}
    return {"mean": mean, "spread": spread} | kernel


def svm_probabilities(weights: Weights, features: np.ndarray) -> np.ndarray:
    """The softmax of the margins: it ranks the classes, but is not calibrated."""
    distances = cdist((features - weights["mean"]) / weights["spread"], weights["vectors"], "sqeuclidean")
    return softmax(
        np.exp(-distances / features.shape[1]) @ weights["duals"].T + weights["intercepts"], axis=1
    )
