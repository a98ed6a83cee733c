"""Apply any trained model to a video."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import BaseModel

from pdscope.errors import InputError, Unmeasurable
from pdscope.models.bundle import GENERATED, Bundle, Card
from pdscope.tremor.options import RecordingOptions
from pdscope.tremor.result import Status

if TYPE_CHECKING:
    from pdscope.tremor.tracks import Tracks

# Each module has `predict(bundle, case) -> dict[str, Prediction]`, by side or under "video".
STUDIES = {
    "severity": "pdscope.severity.predict",
}


@dataclass
class Case:
    """A video to be judged. Its hands are tracked only if a model asks, and then only once."""

    video: Path
    options: RecordingOptions
    threads: int

    @cached_property
    def tracks(self) -> "Tracks":
        from pdscope.tremor.track import track

        return track(self.video, self.options, self.threads)


class Prediction(BaseModel):
    """A model's answer for one hand or one video. Where there is none, `reason` says why."""

    status: Status
    reason: str | None = None
    label: str | None = None
    probabilities: dict[str, float] | None = None

    @classmethod
    def of(cls, classes: Sequence[str], probabilities: np.ndarray, label: int | None = None) -> Self:
        """An answer with the likeliest class as its label, unless another is given."""
        chosen = int(np.argmax(probabilities)) if label is None else label
        shares = {name: round(float(share), 4) for name, share in zip(classes, probabilities, strict=True)}
        return cls(status="ok", label=classes[chosen], probabilities=shares)

    @classmethod
    def failure(cls, reason: str) -> Self:
        return cls(status="failed", reason=reason)


class Verdict(Card):
    """A model's predictions for a video, which never travel without its card."""

    warnings: list[str]
    predictions: dict[str, Prediction]


def apply_model(bundle: Bundle, case: Case) -> Verdict:
    """What a model makes of a video. One that it cannot use gives a failed prediction, with the reason."""
    card = bundle.card
    if card.study not in STUDIES:
        raise InputError(f"this pdscope cannot apply a model of the study {card.study!r}: upgrade to use it")
    warnings = [GENERATED] if card.generated else []
    if (task := card.preprocessing.get("task")) and task.lower() != case.options.task.lower():
        warnings.append(f"This model was trained on the {task} task, not on {case.options.task}.")
    try:
        predictions = import_module(STUDIES[card.study]).predict(bundle, case)
    except Unmeasurable as reason:
        predictions = {"video": Prediction.failure(str(reason))}
    return Verdict(**card.model_dump(), warnings=warnings, predictions=predictions)
