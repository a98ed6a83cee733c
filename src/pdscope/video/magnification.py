"""The settings of motion magnification, which load without numba or OpenCV."""

from typing import Self

from pydantic import NonNegativeFloat, PositiveFloat, model_validator

from pdscope.core.settings import Strict


class Magnification(Strict):
    """Small motion within `band`, in Hz, comes out about 1 + `gain` times as large."""

    band: tuple[PositiveFloat, PositiveFloat] = (3.0, 7.0)
    gain: NonNegativeFloat = 4.0

    @model_validator(mode="after")
    def _band_runs_upwards(self) -> Self:
        low, high = self.band
        if low >= high:
            raise ValueError(f"the band's low end ({low:g} Hz) must be below its high end ({high:g} Hz)")
        return self
