"""What a user can say about one recording, and about how all of them are measured."""

from typing import Self

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, PositiveFloat, model_validator


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class TrackingOptions(_Strict):
    """The options that decide which pixels are read: changing one means decoding again."""

    start: NonNegativeFloat | None = None  # seconds, as a player shows them
    end: PositiveFloat | None = None
    capture_fps: PositiveFloat | None = None
    box: tuple[NonNegativeFloat, NonNegativeFloat, PositiveFloat, PositiveFloat] | None = None  # x y w h

    @model_validator(mode="after")
    def _window_runs_forwards(self) -> Self:
        if self.start is not None and self.end is not None and self.end <= self.start:
            raise ValueError(f"end ({self.end:g} s) must come after start ({self.start:g} s)")
        return self


class RecordingOptions(TrackingOptions):
    """Everything that is known about one recording."""

    task: str = "postural"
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


class MeasurementSettings(_Strict):
    """The thresholds of the measurement: the `measurement` section of params.yaml."""

    min_amplitude_cm: PositiveFloat = 0.07  # smaller rhythms are physiological
    min_signal_to_noise: PositiveFloat = 2.0  # tremor exceeds the noise floor by this factor
    min_held_s: PositiveFloat = 2.0  # a hand that is held for less is not rated
    max_held_speed_cm_s: PositiveFloat = 15.0  # a faster hand is on its way somewhere
