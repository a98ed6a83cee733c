"""scikit-learn's support vector machine, as its support vectors and dual coefficients."""

from typing import Self

import numpy as np

from pdscope.models.estimator import Estimator, Validation


class Svm(Estimator):
    """One Gaussian-kernel machine for each class against the rest, on standardised features."""

    def fit(self, X: np.ndarray, y: np.ndarray, validation: Validation = None) -> Self:
        from sklearn.svm import SVC

        mean, std = X.mean(axis=0), X.std(axis=0) + 1e-6
        scaled = (X - mean) / std
        duals, intercepts = np.zeros((self.n_classes, len(y))), np.full(self.n_classes, -30.0)
        for label in np.unique(y):
            intercepts[label] = 0
            if (y != label).any():
                machine = SVC(gamma="auto", class_weight="balanced").fit(scaled, y == label)
                duals[label, machine.support_] = machine.dual_coef_[0]
                intercepts[label] = machine.intercept_[0]
        support = duals.any(axis=0)
        kernel = {"vectors": scaled[support], "duals": duals[:, support], "intercepts": intercepts}
        self.weights = {"mean": mean, "spread": std} | kernel
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """The softmax of the margins: it ranks the classes, but is not calibrated."""
        from scipy.spatial.distance import cdist
        from scipy.special import softmax

        w = self.weights
        distances = cdist((X - w["mean"]) / w["spread"], w["vectors"], "sqeuclidean")
        return softmax(np.exp(-distances / X.shape[1]) @ w["duals"].T + w["intercepts"], axis=1)
