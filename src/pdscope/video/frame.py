"""One decoded picture, from which upright crops are cut without converting the rest."""

from dataclasses import dataclass
from typing import Self

import av
import cv2
import numpy as np

_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


@dataclass(frozen=True)
class Region:
    """A rectangle of the upright picture, read at one pixel in `step`."""

    x: int
    y: int
    width: int
    height: int
    step: int = 1

    @classmethod
    def around(cls, centre: np.ndarray, reach: np.ndarray | float, size: tuple[int, int], step: int) -> Self:
        """What lies within `reach` of `centre` in a picture of `size`, on whole chroma pixels."""
        unit = 2 * step
        last = np.array(size) // unit
        low = np.clip((centre - reach) // unit, 0, np.maximum(last - 4, 0))
        high = np.minimum(np.maximum(np.ceil((centre + reach) / unit), low + 4), last)
        x, y, width, height = (int(edge) * unit for edge in (*low, *(high - low)))
        return cls(x, y, width, height, step)

    @classmethod
    def whole(cls, size: tuple[int, int], longest: int) -> Self:
        """All of a picture, halved until no side exceeds `longest`."""
        step = 2 ** max(0, int(np.ceil(np.log2(max(size) / longest))))
        return cls.around(np.zeros(2), max(size), size, step)

    @staticmethod
    def step_for(length_px: float, least: float) -> int:
        """The largest power of two at which a length still spans `least` pixels."""
        return 2 ** int(np.log2(max(length_px / least, 1)))

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns of a crop."""
        return self.height // self.step, self.width // self.step

    @property
    def to_picture(self) -> np.ndarray:
        """The 3 x 3 matrix from crop pixels to picture pixels."""
        half = (self.step - 1) / 2
        return np.array([[self.step, 0, self.x + half], [0, self.step, self.y + half], [0, 0, 1]])

    def inside(self, points: np.ndarray) -> np.ndarray:
        """Picture points in crop pixels."""
        return (points - self.to_picture[:2, 2]) / self.step

    def outside(self, points: np.ndarray) -> np.ndarray:
        """Crop points in picture pixels."""
        return points * self.step + self.to_picture[:2, 2]


class Frame:
    """A picture and the time at which a player shows it. Coordinates are upright, with square pixels."""

    def __init__(
        self, decoded: av.VideoFrame, time_s: float, pixel_aspect: float, flipped: bool = False
    ) -> None:
        self.time_s = time_s
        self._turns = round(decoded.rotation / 90) % 4
        self._stored_size = round(decoded.width * pixel_aspect), decoded.height
        self.size = self._stored_size[::-1] if self._turns % 2 else self._stored_size
        field = 2 if decoded.interlaced_frame else 1  # two fields are two moments: read the first
        if decoded.format.name not in ("yuv420p", "yuvj420p"):
            decoded = decoded.reformat(format="yuv420p", threads=1)  # else it takes every core
        self._planes = [
            np.asarray(plane, np.uint8).reshape(-1, plane.line_size)[: plane.height : field, : plane.width]
            for plane in decoded.planes
        ]
        if flipped:  # any mirroring is a flip of the rows, followed by the turn
            self._planes = [plane[::-1] for plane in self._planes]

    def luma(self, region: Region) -> np.ndarray:
        """Brightness, as (rows, columns)."""
        return self._cut(self._planes[0], region)

    def yuv(self, region: Region) -> np.ndarray:
        """Brightness and colour, as (3, rows, columns)."""
        return np.stack([self._cut(plane, region) for plane in self._planes])

    def rgb(self, region: Region) -> np.ndarray:
        """Colour, as (rows, columns, 3)."""
        y, u, v = (self._cut(plane, region) for plane in self._planes)
        return cv2.cvtColor(cv2.merge([y, v, u]), cv2.COLOR_YCrCb2RGB)

    def _cut(self, plane: np.ndarray, region: Region) -> np.ndarray:
        x, y, width, height = region.x, region.y, region.width, region.height
        across, down = self.size
        for _ in range(self._turns):
            x, y, width, height, across, down = down - y - height, x, height, width, down, across
        sx, sy = plane.shape[1] / across, plane.shape[0] / down
        cut = plane[round(y * sy) : round((y + height) * sy), round(x * sx) : round((x + width) * sx)]
        columns, rows = width // region.step, height // region.step
        while cut.shape[0] >= 2 * rows and cut.shape[1] >= 2 * columns:  # halving is OpenCV's fast path
            cut = cv2.resize(cut, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        cut = cv2.resize(cut, (columns, rows), interpolation=cv2.INTER_LINEAR)
        return cv2.rotate(cut, _TURNS[self._turns]) if self._turns else cut
