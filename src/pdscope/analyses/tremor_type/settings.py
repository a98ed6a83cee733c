"""The `tremor_type` section of params.yaml. The defaults are those of Zhang et al., where they give one."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from pdscope.analyses.tremor_type.models import MODELS
from pdscope.analyses.tremor_type.recipe import (
    Channels,
    ClipSettings,
    NetworkSettings,
    PoseEstimator,
    Share,
    Training,
)
from pdscope.core.settings import Strict
from pdscope.models.estimator import in_table_order
from pdscope.video.magnification import Magnification

Ablation = Literal["no_pcsf", "no_attention", "no_magnification", "estimators"]
Folds = Literal["leave-one-out"] | Annotated[int, Field(ge=2)]
OpenPoseLayout = Literal["auto", "body_25", "body_25b"]


class BaselineTraining(Training):
    """For ST-GCN and the 1D CNN, whose schedule the paper does not give."""

    epochs: PositiveInt = 60
    patience: PositiveInt = 25


class TemporalTraining(Training):
    """For `spa_pta_temporal`."""

    epochs: PositiveInt = 80
    batch_size: PositiveInt = 256
    learning_rate: PositiveFloat = 0.03
    weight_decay: NonNegativeFloat = 1e-2
    patience: PositiveInt = 60


class AlphaPoseSettings(Strict):
    """The user's own installation. `config` and `checkpoint` are relative to its folder."""

    folder: str | None = None
    config: str = "configs/coco/resnet/256x192_res50_lr1e-3_1x.yaml"
    checkpoint: str = "pretrained_models/fast_res50_256x192.pth"
    python: str | None = None  # the path of the interpreter in its environment
    options: tuple[str, ...] = ("--sp",)


class DemoOverrides(Strict):
    """What the generated cohort uses in place of the paper's values, to finish in minutes."""

    folds: Folds = 4
    epochs: PositiveInt = 12
    clip_step: PositiveInt = 75
    st_gcn_channels: Channels = (16, 32)
    ablations: tuple[Ablation, ...] = ()
    frequency_checks: NonNegativeInt = 12  # recordings whose frequency is compared with the known one


class TremorTypeSettings(Strict):
    """The whole analysis."""

    pose: Literal["auto"] | PoseEstimator = "auto"  # auto: whichever covers most recordings
    magnify: bool = True
    magnification: Magnification = Magnification()
    keep_magnified: bool = False
    alphapose: AlphaPoseSettings = AlphaPoseSettings()
    openpose_layout: OpenPoseLayout = "auto"
    clips: ClipSettings = ClipSettings()
    min_task_share: Share = 0.2  # a task that fewer of the participants did is left out
    folds: Literal["auto"] | Folds = "auto"  # leave one out, unless the cohort is far beyond the paper's
    models: tuple[str, ...] = tuple(MODELS)
    ablations: tuple[Ablation, ...] = ("no_pcsf", "no_attention", "no_magnification", "estimators")
    network: NetworkSettings = NetworkSettings()
    training: Training = Training()
    baseline_training: BaselineTraining = BaselineTraining()
    temporal_training: TemporalTraining = TemporalTraining()
    demo: DemoOverrides = DemoOverrides()

    @field_validator("models")
    @classmethod
    def _in_order(cls, models: tuple[str, ...]) -> tuple[str, ...]:
        return in_table_order(models, MODELS)

    @model_validator(mode="after")
    def _band_survives_resampling(self) -> Self:
        if 2 * self.magnification.band[1] > self.clips.fps:
            raise ValueError("clips.fps must be at least twice the high end of magnification.band")
        return self

    def for_demo(self) -> Self:
        """These settings, with the demo's own laid over them."""
        demo = self.demo
        schedule = {"epochs": demo.epochs, "patience": max(round(0.75 * demo.epochs), 1)}
        changes = {
            "folds": demo.folds,
            "ablations": demo.ablations,
            "clips": self.clips.model_copy(update={"step": demo.clip_step}),
            "network": self.network.model_copy(update={"st_gcn_channels": demo.st_gcn_channels}),
            "training": self.training.model_copy(update=schedule),
            "baseline_training": self.baseline_training.model_copy(update=schedule),
        }
        return self.model_copy(update=changes)
