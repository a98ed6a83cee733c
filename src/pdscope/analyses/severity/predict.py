"""A severity model's answer for a new video, by the same steps as in the workflow."""

from functools import cached_property

import numpy as np

from pdscope.analyses.severity.contract import Clip
from pdscope.analyses.severity.models import MODELS
from pdscope.analyses.severity.settings import CropSettings
from pdscope.core.errors import Unmeasurable
from pdscope.core.sides import SIDES, Side
from pdscope.models.bundle import Bundle, Prediction, trusting_the_model
from pdscope.models.estimator import saved_kind
from pdscope.pose.sequence import PoseSequence
from pdscope.tremor.assess import TrackedVideo
from pdscope.tremor.options import MeasurementSettings
from pdscope.tremor.result import HandAssessment


def predict(bundle: Bundle, video: TrackedVideo) -> dict[str, Prediction]:
    """Each hand's mean probabilities over the folds' models."""
    card, kind = bundle.card, saved_kind(bundle.card.kind, MODELS)
    with trusting_the_model():
        recording = _NewRecording(video, card.preprocessing)
        members = [kind(**card.preprocessing, n_classes=len(card.classes), weights=w) for w in bundle.members]
    recording.prepare(kind.reads)
    predictions = {}
    for side in SIDES:
        try:
            X = np.array([members[0].features(recording, side)])
        except Unmeasurable as reason:
            predictions[str(side)] = Prediction.failure(reason)
            continue
        with trusting_the_model():
            proba = np.mean([member.predict_proba(X) for member in members], axis=0, dtype=float)
        predictions[side] = Prediction.of(card.classes, proba[0], int(kind.choose(proba)[0]))
    return predictions


class _NewRecording:
    """The RecordingData of a video, under the settings in a model's card."""

    def __init__(self, video: TrackedVideo, preprocessing: dict) -> None:
        self._video = video
        self._measurement = MeasurementSettings(**preprocessing["measurement"])
        self._crop = CropSettings(**preprocessing.get("crop", {}))

    def prepare(self, reads: tuple[str, ...]) -> None:
        """Read the video. What fails here fails for both hands."""
        from pdscope.analyses.severity.clips import hand_clips
        from pdscope.pose.estimate import estimate_poses

        video = self._video
        if "clip" in reads:
            self._clips = hand_clips(
                video.path, video.tracks(), video.options, self._measurement, self._crop, video.threads
            )
        if "poses" in reads:
            self._poses = estimate_poses(video.path, video.options, video.threads)

    def hand(self, side: Side) -> HandAssessment:
        return self._hands[side]

    def clip(self, side: Side) -> Clip:
        if isinstance(pixels := self._clips[side], str):
            raise Unmeasurable(pixels)
        return Clip(len(pixels), pixels.__getitem__)

    def poses(self) -> PoseSequence:
        return self._poses.unmirrored() if self._video.options.mirrored else self._poses

    def slowdown(self) -> float:
        return self._video.tracks().slowdown

    @cached_property
    def _hands(self) -> dict[Side, HandAssessment]:
        return self._video.assess(self._measurement).hands
