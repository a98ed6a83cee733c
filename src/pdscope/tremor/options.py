"""What a user can say about one recording, and about how all of them are measured."""

from typing import Self

from pydantic import PositiveFloat, model_validator

from pdscope.core.settings import Strict
from pdscope.scales.tasks import POSTURAL
from pdscope.video.options import TrackingOptions


class RecordingOptions(TrackingOptions):
    """Everything that is known about one recording."""

    task: str = POSTURAL.name
    mirrored: bool = False
    trunk_cm: PositiveFloat | None = None
    px_per_cm: PositiveFloat | None = None

    @model_validator(mode="after")
    def _one_plausible_scale(self) -> Self:
        if self.trunk_cm is not None and self.px_per_cm is not None:
            raise ValueError("give trunk_cm or px_per_cm, not both")
        if self.trunk_cm is not None and not 25 <= self.trunk_cm <= 80:
            raise ValueError(f"trunk_cm is {self.trunk_cm:g}, but shoulders to hips is 25 to 80 cm")
        return self


class MeasurementSettings(Strict):
    """The thresholds of the measurement: the `measurement` section of params.yaml."""

    min_amplitude_cm: PositiveFloat = 0.07  # smaller rhythms are physiological
    min_signal_to_noise: PositiveFloat = 2.0  # tremor exceeds the noise floor by this factor
    min_held_s: PositiveFloat = 2.0  # a hand that is held for less is not rated
    max_held_speed_cm_s: PositiveFloat = 15.0  # a faster hand is on its way somewhere
