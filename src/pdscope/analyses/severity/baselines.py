"""The job that fits the random forest or the ordinal model, for all folds at once."""

from pathlib import Path

import numpy as np

from pdscope.analyses.severity.features import measured_features, pose_features
from pdscope.analyses.severity.hands import Filmed, Hands
from pdscope.analyses.severity.learning import Learner, Learnt, learn_fold, save_answers
from pdscope.analyses.severity.settings import SeveritySettings
from pdscope.analyses.severity.splitting import Split
from pdscope.core.errors import Unmeasurable
from pdscope.core.sides import Side
from pdscope.models import forest, ordinal
from pdscope.pose.sequence import PoseSequence
from pdscope.study.jobs import load_tracks
from pdscope.tremor.result import Assessment


def fit_baseline(model: str, hands: Hands, split: Split, output: Path) -> None:
    """Write every fold's answers to `output`, and each fold's model beside it."""
    features, failures = hand_features(model, hands)
    learner = baseline_learner(model, features, hands.settings)
    answers = [
        learn_fold(model, learner, failures, hands, split, f, output.parent) for f in split.all.values()
    ]
    save_answers(answers, output)


def hand_features(model: str, hands: Hands) -> tuple[dict[int, np.ndarray], dict[int, str]]:
    """The features of the hands that have them, and why the others have none."""
    features, failures = {}, {}
    for row, (filmed, side) in enumerate(hands.each()):
        try:
            features[row] = _features(model, filmed, side, hands.settings)
        except Unmeasurable as reason:
            failures[row] = str(reason)
    return features, failures


def baseline_learner(model: str, features: dict[int, np.ndarray], settings: SeveritySettings) -> Learner:
    """Neither model has anything to choose, so the validation hands go unused, and all models learn alike."""

    def learner(labels: np.ndarray, training: np.ndarray, _: np.ndarray, asked: np.ndarray) -> Learnt:
        known, classes = np.array([features[row] for row in training]), len(settings.classes)
        new = np.reshape([features[row] for row in asked], (len(asked), known.shape[1]))
        if model == "ordinal":
            weights = ordinal.fit(known, labels[training], classes)
            return Learnt(weights, ordinal.probabilities(weights, new))
        weights = forest.fit(known, labels[training], classes, settings.forest.trees, settings.fold_seed)
        return Learnt(weights, forest.probabilities(weights, new))

    return learner


def _features(model: str, filmed: Filmed, side: Side, settings: SeveritySettings) -> np.ndarray:
    hand = Assessment.model_validate_json(filmed.findings.read_bytes()).hands[side]
    if model == "ordinal":
        return measured_features(hand)
    options = filmed.recording.options
    poses = PoseSequence.load(str(filmed.poses), options.mirrored)
    slowdown = load_tracks(filmed.tracks).slowdown if options.capture_fps else 1
    return pose_features(poses, side, hand, slowdown, settings.forest)
