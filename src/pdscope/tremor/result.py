"""What a measurement returns: the findings, and the evidence that a page draws."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import BaseModel, Field, InstanceOf

from pdscope.core.sides import SIDES, Side

if TYPE_CHECKING:
    import pandas as pd

Status = Literal["ok", "failed"]


@dataclass(frozen=True)
class HandSignal:
    """The movement of the part of a hand that moves most, on its main axis."""

    time_s: np.ndarray  # (samples,) as a player shows it
    displacement_cm: np.ndarray  # (samples,) in the tremor band; NaN where the hand was lost
    envelope_cm: np.ndarray  # (samples,) peak to peak
    assessed: np.ndarray  # (samples,) bool
    tremor: np.ndarray  # (samples,) bool
    frequency_hz: np.ndarray  # (bins,)
    spectrum_cm: np.ndarray  # (bins,) peak to peak, over the time assessed
    spectrogram_time_s: np.ndarray  # (windows,)
    spectrogram_cm: np.ndarray  # (bins, windows) peak to peak


@dataclass(frozen=True)
class HandSketch:
    """One tracked hand, in pixels of the upright picture."""

    outline: np.ndarray  # (vertices, 2) the pixels that were tracked
    parts: np.ndarray  # (parts, 2)
    swing: np.ndarray  # (2, 2) the two ends of the largest movement


@dataclass(frozen=True)
class Sketch:
    """What was tracked at one moment, as geometry alone, so that it cannot show a face."""

    size: tuple[int, int]  # width, height
    time_s: float  # as a player shows it
    bones: np.ndarray  # (bones, 2, 2); empty when only hands were found
    anchors: np.ndarray  # (points, 2) the background points from which camera movement was taken
    hands: dict[Side, HandSketch]


@dataclass(frozen=True)
class Evidence:
    """Signals of the hands that could be tracked, and a sketch of the scene."""

    signals: dict[Side, HandSignal]
    sketch: Sketch


class HandAssessment(BaseModel):
    """One hand's findings. What could not be measured is None, and `reason` says why."""

    status: Status
    reason: str | None = None
    tremor: bool | None = None
    frequency_hz: float | None = None
    amplitude_px: float | None = None
    amplitude_cm: float | None = None
    peak_amplitude_cm: float | None = None
    noise_floor_cm: float | None = None
    constancy: float | None = None
    rating: int | None = None
    px_per_cm: float | None = None  # the recording's, unless one hand is much nearer the camera
    start_s: float | None = None  # the time assessed, as a player shows it
    end_s: float | None = None


class Assessment(BaseModel):
    """One video's findings.

    Attributes
    ----------
    hands : dict of HandAssessment
        By the patient's own "left" and "right".
    status, reason : str
        "failed", and why, if neither hand could be measured. Otherwise "ok" and None.
    warnings : list of str
        What may make a result less reliable.
    fps, duration_s : float
        In real time, which differs from a player's for slow motion.
    px_per_cm, scale_source, scale_uncertainty : float, str, float
        The scale at the hands, what it was taken from, and its relative standard deviation.
    evidence : Evidence
        The signals and the sketch that a page draws. They are left out of JSON.
    """

    video: str
    status: Status
    reason: str | None = None
    warnings: list[str] = []
    fps: float | None = None
    duration_s: float | None = None
    px_per_cm: float | None = None
    scale_source: str | None = None
    scale_uncertainty: float | None = None
    hands: dict[Side, HandAssessment]
    evidence: InstanceOf[Evidence] | None = Field(default=None, exclude=True, repr=False)

    @classmethod
    def failure(cls, video: str, reason: str) -> "Assessment":
        """The assessment of a video in which nothing could be tracked."""
        hands = {side: HandAssessment(status="failed", reason=reason) for side in SIDES}
        return cls(video=video, status="failed", reason=reason, hands=hands)

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each hand, with the video's fields. `status`, `reason` and `px_per_cm` are the hand's."""
        import pandas as pd

        shared = self.model_dump(exclude={"video", "hands", *HandAssessment.model_fields})
        shared["warnings"] = "; ".join(self.warnings)
        hands = self.hands.items()
        rows = [{"video": self.video, "hand": side, **hand.model_dump(), **shared} for side, hand in hands]
        fields = type(self).model_fields | HandAssessment.model_fields
        floats = {name: float for name, field in fields.items() if field.annotation == float | None}
        return pd.DataFrame(rows).astype(floats | {"tremor": "boolean", "rating": "Int64"})
