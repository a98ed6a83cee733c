"""Which part of a video is read."""

from typing import Self

from pydantic import NonNegativeFloat, PositiveFloat, model_validator

from pdscope.core.settings import Strict


class TrackingOptions(Strict):
    """The options that decide which pixels are read: changing one means decoding again."""

    start: NonNegativeFloat | None = None  # seconds, as a player shows them
    end: PositiveFloat | None = None
    capture_fps: PositiveFloat | None = None
    box: tuple[NonNegativeFloat, NonNegativeFloat, PositiveFloat, PositiveFloat] | None = None  # x y w h

    @model_validator(mode="after")
    def _window_runs_forwards(self) -> Self:
        if self.start is not None and self.end is not None and self.end <= self.start:
            raise ValueError(f"end ({self.end:g} s) must come after start ({self.start:g} s)")
        return self
