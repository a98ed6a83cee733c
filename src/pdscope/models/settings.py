"""Training and augmentation settings. The defaults are those of Duque-Quiceno et al. 2024."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from pdscope.core.settings import Strict


class TrainingSettings(Strict):
    """Adam, with a learning rate that is reduced on a plateau of the validation loss, or at fixed steps."""

    epochs: PositiveInt = 250
    batch_size: PositiveInt = 8
    learning_rate: PositiveFloat = 6e-4
    weight_decay: NonNegativeFloat = 1e-3
    schedule: Literal["plateau", "step"] = "plateau"
    patience: PositiveInt = 15  # epochs without a better validation loss, or epochs between steps
    reduction: float = Field(default=10, gt=1)  # what the rate is divided by
    stop_rate: NonNegativeFloat = 5e-6  # training ends once the rate is this low
    seed: NonNegativeInt = 0
    device: Literal["auto", "cpu", "cuda"] = "auto"


class AugmentationSettings(Strict):
    """The ranges of the augmentations in the paper's Table 6. A single number x means -x to x."""

    flip: float = Field(default=0.5, ge=0, le=1)  # a probability
    brightness: float = Field(default=0.1, ge=0, lt=1)
    contrast: float = Field(default=0.1, ge=0, lt=1)
    saturation: float = Field(default=0.3, ge=0, le=1)
    hue: float = Field(default=0.1, ge=0, le=0.5)  # of the colour wheel
    rotation: float = Field(default=30, ge=0, le=180)  # degrees
    translation: float = Field(default=0.1, ge=0, le=0.5)  # of the side
    scale: tuple[PositiveFloat, PositiveFloat] = (0.9, 1.5)
