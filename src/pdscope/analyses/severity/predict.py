"""A severity model's answer for a new video, by the same steps as in the workflow."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from pdscope.analyses.predict import Case, Prediction
from pdscope.analyses.severity.settings import CropSettings, ForestSettings, NetworkSettings, choose
from pdscope.core.errors import InputError, Unmeasurable
from pdscope.core.sides import SIDES, Side
from pdscope.models.bundle import Bundle, state_of
from pdscope.tremor.options import MeasurementSettings

Judge = Callable[[Side], list[np.ndarray]]  # each member's probabilities for a hand


def predict(bundle: Bundle, case: Case) -> dict[str, Prediction]:
    card, predictions = bundle.card, {}
    prepare = {"conv_lstm": _conv_lstm, "random_forest": _forest, "ordinal": _ordinal}.get(card.kind)
    if prepare is None:
        raise InputError(
            f"this pdscope cannot apply a severity model of the kind {card.kind!r}: upgrade to use it"
        )
    with _relying_on_model():
        measurement = MeasurementSettings(**card.preprocessing["measurement"])
    judge = prepare(bundle, case, measurement)
    for side in SIDES:
        try:
            mean = np.mean(judge(side), axis=0, dtype=float)
            predictions[str(side)] = Prediction.of(card.classes, mean[0], int(choose(card.kind, mean)[0]))
        except Unmeasurable as reason:
            predictions[side] = Prediction.failure(str(reason))
    return predictions


@contextmanager
def _relying_on_model() -> Iterator[None]:
    """For steps that only a model's own contents can make fail."""
    try:
        yield
    except (LookupError, RuntimeError, TypeError, ValueError) as error:
        raise InputError("the model is damaged: its weights or preprocessing do not fit its kind") from error


def _conv_lstm(bundle: Bundle, case: Case, measurement: MeasurementSettings) -> Judge:
    import torch

    from pdscope.analyses.severity import network
    from pdscope.analyses.severity.clips import hand_clips
    from pdscope.models.conv_lstm import ConvLstm

    torch.set_num_threads(1)  # as in the workflow, so that sums keep their order
    steps = bundle.card.preprocessing
    members = [ConvLstm(len(bundle.card.classes)).eval() for _ in bundle.members]
    with _relying_on_model():
        crop, inputs = CropSettings(**steps["crop"]), NetworkSettings(inputs=steps["inputs"]).inputs
        for member, weights in zip(members, bundle.members, strict=True):
            member.load_state_dict(state_of(weights))
    clips = hand_clips(case.video, case.tracks, case.options, measurement, crop, case.threads)

    def judge(side: Side) -> list[np.ndarray]:
        if isinstance(clip := clips[side], str):
            raise Unmeasurable(clip)
        return [network.judge(member, [clip], inputs)[0] for member in members]

    return judge


def _forest(bundle: Bundle, case: Case, measurement: MeasurementSettings) -> Judge:
    from pdscope.analyses.severity.features import pose_features
    from pdscope.models import forest
    from pdscope.pose.estimate import estimate_poses

    with _relying_on_model():
        settings = ForestSettings(**bundle.card.preprocessing["forest"])
    hands = case.assess(measurement).hands
    poses = estimate_poses(case.video, case.options, case.threads)
    poses = poses.unmirrored() if case.options.mirrored else poses

    def judge(side: Side) -> list[np.ndarray]:
        features = pose_features(poses, side, hands[side], case.tracks.slowdown, settings)
        with _relying_on_model():
            return [forest.probabilities(weights, features[None]) for weights in bundle.members]

    return judge


def _ordinal(bundle: Bundle, case: Case, measurement: MeasurementSettings) -> Judge:
    from pdscope.analyses.severity.features import measured_features
    from pdscope.models import ordinal

    hands = case.assess(measurement).hands

    def judge(side: Side) -> list[np.ndarray]:
        features = measured_features(hands[side])
        with _relying_on_model():
            return [ordinal.probabilities(weights, features[None]) for weights in bundle.members]

    return judge
