"""The `severity` section of params.yaml. Its defaults are the paper's, where the paper gives one."""

from bisect import bisect_right
from math import ceil
from typing import Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from pdscope.core.settings import Strict
from pdscope.models.settings import AugmentationSettings, TrainingSettings

Model = Literal["conv_lstm", "random_forest", "measured", "ordinal"]
MODELS: tuple[Model, ...] = ("conv_lstm", "random_forest", "measured", "ordinal")
LEARNERS = ("conv_lstm", "random_forest", "ordinal")
NAMES: dict[str, str] = dict(zip(MODELS, ("Conv-LSTM", "Random forest", "Measured", "Ordinal"), strict=True))


def choose(model: str, probabilities: np.ndarray) -> np.ndarray:
    """Each row's class: the likeliest, as in the paper, but the median for the ordinal model."""
    return (probabilities.cumsum(1) < 0.5).sum(1) if model == "ordinal" else probabilities.argmax(1)


class CropSettings(Strict):
    """Which pixels the network sees: changing one means decoding again."""

    spine_lengths: float = Field(default=0.593, ge=0.1, le=3)
    fps: float = Field(default=30, ge=14, le=120)
    follow_camera: bool = True


class NetworkSettings(TrainingSettings):
    """How the Conv-LSTM is trained."""

    window_frames: int | None = Field(default=None, ge=16)  # a random stretch of each clip; None for all
    inputs: Literal["movement", "pixels"] = "movement"
    precision: Literal["auto", "float32"] = "auto"  # auto is bfloat16 where the hardware has it
    augmentation: AugmentationSettings = AugmentationSettings()


class ForestSettings(Strict):
    """The random forest, and its features of the pose."""

    trees: PositiveInt = 100
    half_width_hz: PositiveFloat = 6.0  # of the band about the mean frequency
    min_seen: float = Field(default=0.95, gt=0, le=1)  # the share of frames that must show the arm


class ReducedSettings(Strict):
    """What the demo changes, so that it trains in minutes."""

    epochs: PositiveInt = 30
    window_frames: int | None = Field(default=32, ge=16)
    learning_rate: PositiveFloat = 1e-3


class SeveritySettings(Strict):
    """The whole study."""

    task: str = "postural"
    models: tuple[Model, ...] = MODELS
    class_starts: tuple[PositiveFloat, ...] = Field(default=(1, 2, 3), min_length=1)
    folds: int = Field(default=5, ge=3)
    fold_seed: NonNegativeInt = 0
    leave_site_out: bool = True
    crop: CropSettings = CropSettings()
    training: NetworkSettings = NetworkSettings()
    forest: ForestSettings = ForestSettings()
    perplexity: PositiveFloat = 50
    exaggeration: float = Field(default=30, ge=1)
    bootstraps: int = Field(default=2000, ge=100)
    demo: ReducedSettings = ReducedSettings()

    @field_validator("class_starts")
    @classmethod
    def _rising(cls, starts: tuple[float, ...]) -> tuple[float, ...]:
        if list(starts) != sorted(set(starts)):
            raise ValueError("each class must start above the one before")
        return starts

    @field_validator("models")
    @classmethod
    def _in_order(cls, models: tuple[Model, ...]) -> tuple[Model, ...]:
        return tuple(model for model in MODELS if model in models)

    @property
    def classes(self) -> list[str]:
        """Each class is named by its whole ratings: `0`, `1`, `2`, `3+`, or such as `2–4`."""
        spans = zip((0, *self.class_starts), (ceil(start) - 1 for start in self.class_starts), strict=False)
        names = [f"{low:g}–{top}" if top > low else f"{low:g}" for low, top in spans]
        return [*names, f"{self.class_starts[-1]:g}+"]

    def class_of(self, rating: float | None) -> int:
        """The number of a rating's class, or -1 for no rating."""
        return -1 if rating is None else bisect_right(self.class_starts, rating)

    def reduced(self) -> Self:
        """These settings with the demo's values in place."""
        return self.model_copy(update={"training": self.training.model_copy(update=dict(self.demo))})
