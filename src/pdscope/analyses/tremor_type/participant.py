"""One prediction for a participant, from all their recordings: rest against action, and side against side."""

import numpy as np
from scipy.special import softmax

from pdscope.analyses.tremor_type.features import DESCRIPTORS
from pdscope.analyses.tremor_type.recipe import WRISTS

_SIZE, _PROMINENCE, _FREQUENCY = map(DESCRIPTORS.index, ("size", "prominence", "frequency"))


class ParticipantClassifier:
    """Logistic regression on a person's profile, times the temporal network's probabilities for their clips.

    X is `rhythm_descriptors`.
    """

    def __init__(self, X: np.ndarray, y: np.ndarray, participants: np.ndarray, classes: int) -> None:
        from sklearn.impute import SimpleImputer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        cases = sorted(set(zip(participants, y, strict=True)))
        profiles = [profile(X[(participants == person) & (y == label)]) for person, label in cases]
        self._classes, self._known = classes, sorted({label for _, label in cases})
        self._model = make_pipeline(
            SimpleImputer(keep_empty_features=True),
            StandardScaler(),
            LogisticRegression(class_weight="balanced", max_iter=1000),
        )
        if len(self._known) > 1:
            self._model.fit(profiles, [label for _, label in cases])

    def predict_proba(self, X: np.ndarray, proba: np.ndarray) -> np.ndarray:
        """For one person's clips, and the network's probabilities for each."""
        own = np.zeros(self._classes)
        own[self._known] = self._model.predict_proba([profile(X)])[0] if len(self._known) > 1 else 1
        return softmax(np.log(own + 1e-6) + _clip_weights(X) @ np.log(proba + 1e-6))


def profile(X: np.ndarray) -> np.ndarray:
    """Mean descriptors, rest against action, and the spread of frequency. NaN where a task was not done."""
    worse, at_rest, weights = X[:, 0, WRISTS[0], :-1], X[:, 0, 0, -1] > 0, _clip_weights(X)
    strengths, missing = worse[:, [_SIZE, _PROMINENCE]], np.full(2, np.nan)
    rest, action = (strengths[task].mean(axis=0) if task.any() else missing for task in (at_rest, ~at_rest))
    frequency_sd = np.sqrt(weights @ (worse[:, _FREQUENCY] - weights @ worse[:, _FREQUENCY]) ** 2)
    return np.r_[weights @ worse, rest - action, np.fmin(rest, action), frequency_sd]


def _clip_weights(X: np.ndarray) -> np.ndarray:
    """A clip without a clear rhythm says little of the type."""
    return softmax(X[:, 0, WRISTS[0], _PROMINENCE])
