"""A severity model's answer for a new video, by the same steps as in the workflow."""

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
        measurement = MeasurementSettings(**card.preprocessing["measurement"])
        crop = CropSettings(**card.preprocessing["crop"]) if "clip" in kind.reads else None
        members = [kind(**card.preprocessing, n_classes=len(card.classes), weights=w) for w in bundle.members]
    recording = _NewRecording(video, measurement, crop, "poses" in kind.reads)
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
    """The RecordingData of a video. What fails while it is read fails for both hands."""

    def __init__(
        self, video: TrackedVideo, measurement: MeasurementSettings, crop: CropSettings | None, poses: bool
    ) -> None:
        from pdscope.analyses.severity.clips import hand_clips
        from pdscope.pose.estimate import estimate_poses

        self._video, self._hands = video, video.assess(measurement).hands
        path, options, threads = video.path, video.options, video.threads
        if crop:
            self._clips = hand_clips(path, video.tracks(), options, measurement, crop, threads)
        if poses:
            self._poses = estimate_poses(path, options, threads)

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
