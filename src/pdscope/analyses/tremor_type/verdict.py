"""One verdict for a participant, from all their recordings: rest against action, and side against side."""

import numpy as np
from scipy.special import softmax

from pdscope.analyses.tremor_type.clips import WRISTS
from pdscope.analyses.tremor_type.rhythm import DESCRIPTORS

_SIZE, _PROMINENCE, _FREQUENCY = map(DESCRIPTORS.index, ("size", "prominence", "frequency"))


class Judge:
    """Weighs what the temporal network made of each clip together with what only the whole person shows.

    It takes that network's inputs, (clips, 1, nodes, DESCRIPTORS and whether the task is rest).
    """

    def __init__(
        self, inputs: np.ndarray, labels: np.ndarray, participants: np.ndarray, classes: int
    ) -> None:
        from sklearn.impute import SimpleImputer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        cases = sorted(set(zip(participants, labels, strict=True)))
        profiles = [profile(inputs[(participants == person) & (labels == label)]) for person, label in cases]
        self._classes, self._known = classes, sorted({label for _, label in cases})
        self._model = make_pipeline(
            SimpleImputer(keep_empty_features=True),
            StandardScaler(),
            LogisticRegression(class_weight="balanced", max_iter=1000),
        )
        if len(self._known) > 1:
            self._model.fit(profiles, [label for _, label in cases])

    def probabilities(self, inputs: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """For one person's clips, and the network's probabilities for each."""
        own = np.zeros(self._classes)
        own[self._known] = self._model.predict_proba([profile(inputs)])[0] if len(self._known) > 1 else 1
        return softmax(np.log(own + 1e-6) + _say(inputs) @ np.log(shares + 1e-6))


def profile(inputs: np.ndarray) -> np.ndarray:
    """A person as a clinician sums them up. What needs a task that they did not do is NaN."""
    worse, at_rest, say = inputs[:, 0, WRISTS[0], :-1], inputs[:, 0, 0, -1] > 0, _say(inputs)
    strengths = worse[:, [_SIZE, _PROMINENCE]]
    rest, action = (
        strengths[task].mean(axis=0) if task.any() else np.full(2, np.nan) for task in (at_rest, ~at_rest)
    )
    retuning = np.sqrt(say @ (worse[:, _FREQUENCY] - say @ worse[:, _FREQUENCY]) ** 2)
    return np.r_[say @ worse, rest - action, np.fmin(rest, action), retuning]


def _say(inputs: np.ndarray) -> np.ndarray:
    """Each clip's share in the verdict: one without a clear rhythm says little of its kind."""
    return softmax(inputs[:, 0, WRISTS[0], _PROMINENCE])
