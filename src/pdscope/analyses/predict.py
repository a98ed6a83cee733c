"""Apply a trained model to a new video."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pdscope.analyses.severity import predict as severity
from pdscope.analyses.tremor_type import predict as tremor_type
from pdscope.core.errors import InputError, Unmeasurable
from pdscope.models.bundle import Bundle, Card, Prediction
from pdscope.tremor.assess import TrackedVideo
from pdscope.tremor.options import RecordingOptions

if TYPE_CHECKING:
    import pandas as pd

# By a card's `study`. Each gives a prediction for each side, or one under "video".
PREDICTORS: dict[str, Callable[[Bundle, TrackedVideo], dict[str, Prediction]]] = {
    "severity": severity.predict,
    "tremor_type": tremor_type.predict,
}
GENERATED = "This model was trained on generated data. It says nothing about real patients."


class ModelOutput(Card):
    """A model's predictions for a video, which never travel without its card."""

    warnings: list[str]
    predictions: dict[str, Prediction]

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each hand, or one for the video, with a column `p_CLASS` for each probability."""
        import pandas as pd

        rows = [
            {"of": name, **each.model_dump(exclude={"probabilities"}), "generated": self.generated}
            | {f"p_{label}": (each.probabilities or {}).get(label, float("nan")) for label in self.classes}
            for name, each in self.predictions.items()
        ]
        return pd.DataFrame(rows)


@dataclass(frozen=True)
class Model:
    """A trained model, as `load_model` gives it. Its `card` says what it predicts, and how well."""

    bundle: Bundle

    @property
    def card(self) -> Card:
        return self.bundle.card

    def predict(
        self, video: Path | str, options: RecordingOptions | None = None, *, threads: int | None = None
    ) -> ModelOutput:
        """Prepare a video as the training videos were, and apply the model to it.

        The arguments are those of `assess`. A video that cannot be used gives a failed prediction.
        """
        return self.apply(TrackedVideo(video, options or RecordingOptions(), threads))

    def apply(self, video: TrackedVideo) -> ModelOutput:
        """The same, from tracks that an assessment can share."""
        card = self.card
        warnings = [GENERATED] if card.generated else []
        if (task := card.preprocessing.get("task")) and str(task).lower() != video.options.task.lower():
            warnings.append(f"This model was trained on the {task} task, not on {video.options.task}.")
        try:
            if not video.path.is_file():
                raise Unmeasurable("there is no such file")
            predictions = PREDICTORS[card.study](self.bundle, video)
        except Unmeasurable as reason:
            predictions = {"video": Prediction.failure(reason)}
        return ModelOutput(**card.model_dump(), warnings=warnings, predictions=predictions)


def load_model(path: Path | str) -> Model:
    """Read a .safetensors file that a study wrote. It holds no code, and nothing is unpickled.

    Raises InputError if it is missing or damaged, or was written by a later pdscope.
    """
    bundle = Bundle.load(Path(path))
    if bundle.card.study not in PREDICTORS:
        raise InputError(
            f"this pdscope cannot apply a model of the study {bundle.card.study!r}: upgrade to use it"
        )
    return Model(bundle)
