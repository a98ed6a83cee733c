"""Everything that decides how one model is fed, built and trained."""

from typing import Self

from pydantic import BaseModel, ConfigDict

from pdscope.analyses.tremor_type.settings import (
    ClipSettings,
    Estimator,
    ModelName,
    NetworkSettings,
    Training,
    TremorTypeSettings,
)
from pdscope.video.magnification import Magnification

CLASSICAL = ("decision_tree", "svm")


class PoseSource(BaseModel):
    """Who finds the joints, and in which version of the video."""

    model_config = ConfigDict(frozen=True)

    estimator: Estimator
    magnification: Magnification | None = None
    from_sheet: bool = False  # the user's own pose files, rather than poses found here

    @property
    def title(self) -> str:
        name = {"mediapipe": "MediaPipe", "alphapose": "AlphaPose", "openpose": "OpenPose"}[self.estimator]
        return f"{name} files" if self.from_sheet else f"{name}, magnified" if self.magnification else name

    @property
    def name(self) -> str:
        return self.title.lower().replace(",", "").replace(" ", "_")


class Recipe(BaseModel):
    """It is kept in a model's card, so that a new video is prepared as the training videos were."""

    model_config = ConfigDict(frozen=True)

    model: ModelName
    source: PoseSource
    clips: ClipSettings = ClipSettings()
    network: NetworkSettings = NetworkSettings()
    training: Training = Training()
    pcsf: bool = True
    attention: bool = True

    @classmethod
    def of(cls, model: ModelName, source: PoseSource, settings: TremorTypeSettings) -> Self:
        """A model as the settings have it. What it does not use is left out, and so is not in its key."""
        if model in CLASSICAL:
            return cls(model=model, source=source, clips=settings.clips)
        clips, training = (
            settings.clips,
            settings.training if model == "spa_pta" else settings.baseline_training,
        )
        if model == "spa_pta_temporal":  # it is cheap, so its clips overlap
            clips = clips.model_copy(update={"step": min(clips.step, clips.frames // 5)})
            training = settings.temporal_training
        return cls(model=model, source=source, clips=clips, network=settings.network, training=training)
