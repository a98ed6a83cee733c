"""Apply any trained model to a video."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import BaseModel

from pdscope.core.errors import InputError, Unmeasurable
from pdscope.models.bundle import GENERATED, Bundle, Card
from pdscope.tremor.options import MeasurementSettings, RecordingOptions
from pdscope.tremor.result import Assessment, Status

if TYPE_CHECKING:
    from pdscope.tracking.tracks import Tracks

# Each module has `predict(bundle, case) -> dict[str, Prediction]`, by side or under "video".
STUDIES = {
    "severity": "pdscope.analyses.severity.predict",
    "tremor_type": "pdscope.analyses.tremor_type.predict",
}


@dataclass
class Case:
    """A video to be judged. Its hands are tracked only if a model asks, and then only once."""

    video: Path
    options: RecordingOptions
    threads: int
    progress: Callable[[float], None] = lambda share: None

    @property
    def tracks(self) -> "Tracks":
        if isinstance(self._tracked, str):
            raise Unmeasurable(self._tracked)
        return self._tracked

    def assess(self, settings: MeasurementSettings | None = None) -> Assessment:
        """What `tremor.assess` gives, from the same tracks that a model uses."""
        from pdscope.tremor.measure import measure

        if isinstance(self._tracked, str):
            return Assessment.failure(str(self.video), self._tracked)
        return measure(self._tracked, str(self.video), self.options, settings or MeasurementSettings())

    @cached_property
    def _tracked(self) -> "Tracks | str":
        from pdscope.tracking.track import track

        try:
            return track(self.video, self.options, self.threads, self.progress)
        except InputError as error:
            return str(error)


class Prediction(BaseModel):
    """A model's answer for one hand or one video. Where there is none, `reason` says why."""

    status: Status
    reason: str | None = None
    label: str | None = None
    probabilities: dict[str, float] | None = None

    @classmethod
    def of(cls, classes: Sequence[str], probabilities: np.ndarray, label: int | None = None) -> Self:
        """An answer with the likeliest class as its label, unless another is given."""
        if np.shape(probabilities) != (len(classes),) or not np.isfinite(probabilities).all():
            raise InputError("the model is damaged: it does not give a probability for each of its classes")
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

    @property
    def record(self) -> str:
        """Its held-out scores, in words."""
        scores = [
            f"{name.replace('_', ' ')} {round(value, 2):g}"
            for name, value in self.scores.items()
            if value is not None
        ]
        return ", ".join(scores) or "none could be computed"


def apply_model(bundle: Bundle, case: Case) -> Verdict:
    """What a model makes of a video. One that it cannot use gives a failed prediction, with the reason."""
    card = bundle.card
    if card.study not in STUDIES:
        raise InputError(f"this pdscope cannot apply a model of the study {card.study!r}: upgrade to use it")
    warnings = [GENERATED] if card.generated else []
    if (task := card.preprocessing.get("task")) and str(task).lower() != case.options.task.lower():
        warnings.append(f"This model was trained on the {task} task, not on {case.options.task}.")
    try:
        if not case.video.is_file():
            raise Unmeasurable("there is no such file")
        predictions = import_module(STUDIES[card.study]).predict(bundle, case)
    except Unmeasurable as reason:
        predictions = {"video": Prediction.failure(str(reason))}
    return Verdict(**card.model_dump(), warnings=warnings, predictions=predictions)
