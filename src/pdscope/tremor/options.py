"""What a user can say about one recording, and about how all of them are measured."""

from typing import Self

from pydantic import PositiveFloat, model_validator

from pdscope.core.settings import Strict
from pdscope.scales.tasks import POSTURAL
from pdscope.video.options import TrackingOptions


class RecordingOptions(TrackingOptions):
    """What is known about one recording. Every parameter is optional.

    Parameters
    ----------
    task : str
        "postural" rates each hand's highest posture, "rest" its lowest, and any other name its longest.
    mirrored : bool
        Whether the picture is mirrored, as from some front cameras.
    trunk_cm, px_per_cm : float
        One of the length from shoulders to hips, or the scale at the hands. By default, an average adult.
    start, end : float
        Seconds, as a player shows them. Given both, all of that time is rated, whatever the posture.
    capture_fps : float
        The true frame rate of slow motion.
    box : (x, y, width, height)
        Where the patient is, in pixels. By default, the largest and most central person.
    """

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
    """The thresholds of the measurement: the `measurement` section of params.yaml.

    Parameters
    ----------
    min_amplitude_cm : float
        Smaller rhythms, peak to peak, are physiological.
    min_signal_to_noise : float
        Tremor exceeds the noise floor by this factor.
    min_held_s : float
        A hand that is held for less is not rated.
    max_held_speed_cm_s : float
        A faster hand is not holding a posture.
    """

    min_amplitude_cm: PositiveFloat = 0.07
    min_signal_to_noise: PositiveFloat = 2.0
    min_held_s: PositiveFloat = 2.0
    max_held_speed_cm_s: PositiveFloat = 15.0
