"""The `severity` section of params.yaml. Its defaults are the paper's, where the paper gives one."""

from bisect import bisect_right
from math import ceil
from typing import Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from pdscope.analyses.severity.models import MODELS, ConvLstmTraining, ForestSettings
from pdscope.core.settings import Strict
from pdscope.models.estimator import in_table_order
from pdscope.scales.tasks import POSTURAL
from pdscope.tremor.options import MeasurementSettings


def window_settings(settings: MeasurementSettings) -> MeasurementSettings:
    """Only those that move the crop's time window, so that a change of the others decodes nothing."""
    return MeasurementSettings(
        min_held_s=settings.min_held_s, max_held_speed_cm_s=settings.max_held_speed_cm_s
    )


class CropSettings(Strict):
    """Which pixels the network sees: changing one means decoding again."""

    spine_lengths: float = Field(default=0.593, ge=0.1, le=3)
    fps: float = Field(default=30, ge=14, le=120)
    follow_camera: bool = True


class DemoTraining(Strict):
    """What the demo changes, so that it trains in minutes."""

    epochs: PositiveInt = 30
    window_frames: int | None = Field(default=32, ge=16)
    learning_rate: PositiveFloat = 1e-3


class SeveritySettings(Strict):
    """The whole analysis."""

    task: str = POSTURAL.name
    models: tuple[str, ...] = tuple(MODELS)
    class_starts: tuple[PositiveFloat, ...] = Field(default=(1, 2, 3), min_length=1)
    folds: int = Field(default=5, ge=3)
    fold_seed: NonNegativeInt = 0
    leave_site_out: bool = True
    crop: CropSettings = CropSettings()
    training: ConvLstmTraining = ConvLstmTraining()
    forest: ForestSettings = ForestSettings()
    perplexity: PositiveFloat = 50
    exaggeration: float = Field(default=30, ge=1)
    bootstraps: int = Field(default=2000, ge=100)
    demo: DemoTraining = DemoTraining()

    @field_validator("class_starts")
    @classmethod
    def _rising(cls, starts: tuple[float, ...]) -> tuple[float, ...]:
        if list(starts) != sorted(set(starts)):
            raise ValueError("each class must start above the one before")
        return starts

    @field_validator("models")
    @classmethod
    def _in_order(cls, models: tuple[str, ...]) -> tuple[str, ...]:
        return in_table_order(models, MODELS)

    @property
    def classes(self) -> list[str]:
        """Each class is named by its whole ratings: `0`, `1`, `2`, `3+`, or such as `2–4`."""
        spans = zip((0, *self.class_starts), (ceil(start) - 1 for start in self.class_starts), strict=False)
        names = [f"{low:g}–{top}" if top > low else f"{low:g}" for low, top in spans]
        return [*names, f"{self.class_starts[-1]:g}+"]

    def class_of(self, rating: float | None) -> int:
        """The number of a rating's class, or -1 for no rating."""
        return -1 if rating is None else bisect_right(self.class_starts, rating)

    def for_demo(self) -> Self:
        """These settings with the demo's values in place."""
        return self.model_copy(update={"training": self.training.model_copy(update=dict(self.demo))})
