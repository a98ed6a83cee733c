"""What to magnify, and by how much. Apart from the method, so that settings load without it."""

from typing import Self

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, PositiveFloat, model_validator


class Magnification(BaseModel):
    """Small motion within `band`, in Hz, comes out about 1 + `gain` times as large."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    band: tuple[PositiveFloat, PositiveFloat] = (3.0, 7.0)
    gain: NonNegativeFloat = 4.0

    @model_validator(mode="after")
    def _band_runs_upwards(self) -> Self:
        if self.band[0] >= self.band[1]:
            raise ValueError(
                "the band's low end ({:g} Hz) must be below its high end ({:g} Hz)".format(*self.band)
            )
        return self
