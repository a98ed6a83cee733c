"""How any network is trained. The defaults are those of Duque-Quiceno et al."""

from typing import Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)


class TrainingSettings(BaseModel):
    """Adam, with a rate that falls on a plateau of the validation loss, or at fixed steps."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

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
