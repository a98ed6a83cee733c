"""The severity models, and their table. Heavy libraries wait until a model is used."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from pdscope.analyses.severity.contract import Clip, RecordingData, SeverityModel
from pdscope.analyses.severity.features import measured_features, pose_features
from pdscope.core.settings import Strict
from pdscope.core.sides import Side
from pdscope.models.estimator import Validation
from pdscope.models.ordinal import OrdinalRegression
from pdscope.models.settings import AugmentationSettings, TrainingSettings
from pdscope.models.trees import RandomForest

Inputs = Literal["movement", "pixels"]


class ConvLstmTraining(TrainingSettings):
    window_frames: int | None = Field(default=None, ge=16)  # a random stretch of each clip; None for all
    inputs: Inputs = "movement"
    precision: Literal["auto", "float32"] = "auto"  # auto is bfloat16 where the hardware has it
    augmentation: AugmentationSettings = AugmentationSettings()


class ConvLstmModel(SeverityModel):
    title = "Conv-LSTM"
    description = "the paper's network, on a 32 × 32 clip of the hand"
    reads = ("clip",)
    is_network = True

    inputs: Inputs
    training: ConvLstmTraining = Field(default=ConvLstmTraining(), exclude=True)

    @classmethod
    def parameters(cls, settings: Any) -> dict[str, Any]:
        return {"inputs": settings.training.inputs, "training": settings.training}

    def features(self, recording: RecordingData, side: Side) -> Clip:
        return recording.clip(side)

    def fit(self, X: np.ndarray, y: np.ndarray, validation: Validation = None) -> Self:
        from pdscope.analyses.severity.network import fit

        self.weights, self.history = fit(self, X, y, validation)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        from pdscope.analyses.severity.network import predict

        return predict(self, X)[0]

    def explain(self, X: np.ndarray) -> np.ndarray:
        """The 16 features before the last layer."""
        from pdscope.analyses.severity.network import predict

        return predict(self, X)[1]


class ForestSettings(Strict):
    """The random forest, and its features of the pose."""

    trees: PositiveInt = 100
    half_width_hz: PositiveFloat = 6.0  # of the band about the mean frequency
    min_seen: float = Field(default=0.95, gt=0, le=1)  # the share of frames that must show the arm


class PoseForest(SeverityModel, RandomForest):
    title = "Random forest"
    description = "the paper's baseline, on features of the pose in every frame"
    reads = ("hand", "poses")

    forest: ForestSettings

    @classmethod
    def parameters(cls, settings: Any) -> dict[str, Any]:
        return {"forest": settings.forest, "trees": settings.forest.trees, "seed": settings.fold_seed}

    def features(self, recording: RecordingData, side: Side) -> np.ndarray:
        hand, poses, slowdown = recording.hand(side), recording.poses(), recording.slowdown()
        return pose_features(poses, side, hand, slowdown, self.forest.half_width_hz, self.forest.min_seen)


class Ordinal(SeverityModel, OrdinalRegression):
    title = "Ordinal"
    description = "ordinal regression on the measurements, for small studies"

    def features(self, recording: RecordingData, side: Side) -> np.ndarray:
        return measured_features(recording.hand(side))


MODELS: dict[str, type[SeverityModel] | None] = {
    "conv_lstm": ConvLstmModel,
    "random_forest": PoseForest,
    "measured": None,  # the measurement's own rating, which is scored beside the models but learns nothing
    "ordinal": Ordinal,
}
