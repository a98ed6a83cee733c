"""Everything that decides how one model is fed, built and trained."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from pdscope.core.settings import Strict
from pdscope.models.settings import TrainingSettings
from pdscope.video.magnification import Magnification

# The paper's graph is a chain from wrist to wrist, so the hop distance of two nodes is that of their indices.
NODES = ("right wrist", "right elbow", "right shoulder", "neck", "left shoulder", "left elbow", "left wrist")
WRISTS = (0, 6)
HANDS = (7, 8)  # after the nodes, a clip holds the right and the left knuckles

PoseEstimator = Literal["mediapipe", "alphapose", "openpose"]
Share = Annotated[float, Field(ge=0, le=1)]
Channels = Annotated[tuple[PositiveInt, ...], Field(min_length=1)]


class ClipSettings(Strict):
    """How a pose sequence is cut up."""

    frames: int = Field(default=100, ge=32)
    step: PositiveInt = 100  # frames from one clip's start to the next one's
    fps: float = Field(default=30, ge=25)  # every recording is brought to this rate
    min_confidence: Share = 0.3  # of both shoulders and both wrists, for the person to count as visible


class NetworkSettings(Strict):
    """The shapes of the networks."""

    channels: tuple[PositiveInt, PositiveInt] = (64, 128)
    dropout: float = Field(default=0.2, ge=0, lt=1)
    short_squeeze: Share = 0.9  # the paper's p
    long_squeeze: Share = 0.125  # and q
    focal_gamma: NonNegativeFloat = 2.0
    st_gcn_channels: Channels = (64, 64, 64, 128, 128, 128, 256, 256, 256)


class Training(TrainingSettings):
    """For the published network."""

    epochs: PositiveInt = 500
    learning_rate: PositiveFloat = 0.01
    weight_decay: NonNegativeFloat = 1e-4
    schedule: Literal["plateau", "step"] = "step"
    patience: PositiveInt = 100
    stop_rate: NonNegativeFloat = 0


class PoseSource(Strict):
    """Who finds the joints, and in which version of the video."""

    estimator: PoseEstimator
    magnification: Magnification | None = None
    from_sheet: bool = False  # the user's own pose files, rather than poses found here

    @property
    def title(self) -> str:
        name = {"mediapipe": "MediaPipe", "alphapose": "AlphaPose", "openpose": "OpenPose"}[self.estimator]
        return f"{name} files" if self.from_sheet else f"{name}, magnified" if self.magnification else name

    def unmagnified(self) -> "PoseSource":
        return self.model_copy(update={"magnification": None})


def source_name(title: str) -> str:
    """A source's name in metrics.json."""
    return title.lower().replace(",", "").replace(" ", "_")


class Recipe(Strict):
    """It is kept in a model's card, so that a new video is prepared as the training videos were."""

    model: str
    source: PoseSource
    clips: ClipSettings = ClipSettings()
    network: NetworkSettings = NetworkSettings()
    training: Training = Training()
    pcsf: bool = True
    attention: bool = True
