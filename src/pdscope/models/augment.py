"""The augmentations of Duque-Quiceno et al. 2024 (Table 6). One draw holds for all frames of a clip."""

from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numba import njit

from pdscope.models.settings import AugmentationSettings

Float32 = Any  # a float32, which mypy cannot follow through min and max
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@dataclass(frozen=True)
class Augmentation:
    """Colour jitter in this order, a flip, rotation and scaling about the centre, then a translation."""

    brightness: float = 1.0
    contrast: float = 1.0
    saturation: float = 1.0
    hue: float = 0.0  # in turns of the colour wheel
    flip: bool = False
    degrees: float = 0.0
    scale: float = 1.0
    shift: tuple[float, float] = (0.0, 0.0)  # in lengths of the side

    @classmethod
    def draw(cls, limits: AugmentationSettings, rng: np.random.Generator) -> Self:
        def symmetric(limit: float) -> float:
            return rng.uniform(-limit, limit)

        return cls(
            brightness=1 + symmetric(limits.brightness),
            contrast=1 + symmetric(limits.contrast),
            saturation=1 + symmetric(limits.saturation),
            hue=symmetric(limits.hue),
            flip=rng.random() < limits.flip,
            degrees=symmetric(limits.rotation),
            scale=rng.uniform(*limits.scale),
            shift=(symmetric(limits.translation), symmetric(limits.translation)),
        )

    def apply(self, clip: np.ndarray) -> np.ndarray:
        """Augment a square uint8 clip, (frames, rows, columns, 3), and scale it to 0-1."""
        frames, side = clip.shape[:2]
        brightened = np.minimum(np.arange(256, dtype=np.float32) * np.float32(self.brightness / 255), 1)
        pixels = cv2.LUT(clip.reshape(-1, side, 3), brightened)
        grey = np.dot(cv2.mean(pixels)[:3], _LUMA)  # of the whole clip, so that contrast adds no flicker
        _jitter(pixels.reshape(-1), *map(np.float32, [grey, self.contrast, self.saturation, 6 * self.hue]))
        return _warp(pixels.reshape(frames, -1), *self._taps(side)).reshape(clip.shape)

    def _taps(self, side: int) -> tuple[np.ndarray, np.ndarray]:
        """Bilinear interpolation: each pixel's four sources and their weights, with zero padding."""
        centre = (side - 1) / 2
        grid = np.stack(np.meshgrid(range(side), range(side)), -1).reshape(-1, 2) - centre
        cos, sin = np.cos(np.radians(self.degrees)), np.sin(np.radians(self.degrees))
        source = (grid - side * np.array(self.shift)) @ np.array([[cos, -sin], [sin, cos]]) / self.scale
        source = source * (-1 if self.flip else 1, 1) + centre
        corners = np.floor(source)[:, None] + [[0, 0], [1, 0], [0, 1], [1, 1]]
        weights = ((1 - np.abs(corners - source[:, None])) * ((corners >= 0) & (corners < side))).prod(-1)
        return (corners.clip(0, side - 1) @ (3, 3 * side)).astype(np.uint32), weights.astype(np.float32)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _jitter(rgb: np.ndarray, mean: Float32, contrast: Float32, saturation: Float32, sixths: Float32) -> None:
    """Adjust contrast, saturation and HSV hue in place. The hue shift is in sixths of a turn."""
    zero, one, two, four, six = np.float32(0), np.float32(1), np.float32(2), np.float32(4), np.float32(6)

    def blend(value: Float32, towards: Float32, factor: Float32) -> Float32:
        return min(max(towards + factor * (value - towards), zero), one)

    def hue_ramp(sector: Float32) -> Float32:
        sector -= six * np.floor(sector / six)
        return min(max(min(sector, four - sector), zero), one)

    for pixel in range(len(rgb) // 3):
        r = blend(rgb[3 * pixel], mean, contrast)
        g = blend(rgb[3 * pixel + 1], mean, contrast)
        b = blend(rgb[3 * pixel + 2], mean, contrast)
        grey = _LUMA[0] * r + _LUMA[1] * g + _LUMA[2] * b
        r, g, b = blend(r, grey, saturation), blend(g, grey, saturation), blend(b, grey, saturation)
        value = max(r, g, b)
        chroma = value - min(r, g, b)
        scaled_hue = g - b if value == r else b - r + two * chroma if value == g else r - g + four * chroma
        hue = scaled_hue / max(chroma, np.float32(1e-9)) + sixths
        rgb[3 * pixel] = value - chroma * hue_ramp(hue - one)
        rgb[3 * pixel + 1] = value - chroma * hue_ramp(hue + two + one)
        rgb[3 * pixel + 2] = value - chroma * hue_ramp(hue + one)


@njit(cache=True, nogil=True, fastmath=True)
def _warp(frames: np.ndarray, sources: np.ndarray, weights: np.ndarray) -> np.ndarray:
    warped = np.empty_like(frames)
    for t in range(len(frames)):
        for pixel in range(len(sources)):
            r = g = b = np.float32(0)
            for tap in range(4):
                at, weight = sources[pixel, tap], weights[pixel, tap]
                r += weight * frames[t, at]
                g += weight * frames[t, at + np.uint32(1)]
                b += weight * frames[t, at + np.uint32(2)]
            warped[t, 3 * pixel], warped[t, 3 * pixel + 1], warped[t, 3 * pixel + 2] = r, g, b
    return warped
