"""The phone: lays moving sprites over a still picture, adds a camera's faults, and writes H.264."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from numba import njit

from pdscope.synthetic.scene import Camera, wander
from pdscope.video.signature import SIGNATURE

# BT.709 at video levels, less the offsets, so that shading is a plain product.
RGB_TO_YUV = np.array([[0.1826, 0.6142, 0.0620], [-0.1006, -0.3386, 0.4392], [0.4392, -0.3989, -0.0403]])
BLACK = np.array([16, 128, 128])
# The fastest preset, but with the sub-pixel motion and deblocking that every phone's encoder has.
X264 = "subme=1:deblock=0,0:keyint=60:colormatrix=bt709:colorprim=bt709:transfer=bt709"


class Sprite(NamedTuple):
    x: int  # of its top left corner in the frame; position and size are even
    y: int
    layers: np.ndarray  # premultiplied Y, U and V, then cover


def to_yuv(rgb: np.ndarray) -> np.ndarray:
    return rgb @ RGB_TO_YUV.T


def margin(camera: Camera) -> int:
    """How far the still picture must reach beyond the frame on each side."""
    moving = camera.shake or camera.autofocus_hz
    return 2 * round(max(camera.size) * 0.008 * max(camera.shake, 1)) if moving else 0


def film(
    still: np.ndarray,
    frames: Iterable[Iterable[Sprite]],
    camera: Camera,
    rng: np.random.Generator,
    path: Path,
) -> None:
    """Write one frame for each group of sprites. `still` is 8-bit RGB, with the camera's margin."""
    (width, height), border = camera.size, margin(camera)
    yuv = cv2.transform(still, np.column_stack([RGB_TO_YUV, BLACK]))
    backdrop = [yuv[..., 0].copy(), *cv2.split(cv2.resize(yuv, None, fx=0.5, fy=0.5))[1:]]
    motion_seed = rng.integers(2**32)
    gaussian = rng.standard_normal(width * height + 2**16, np.float32)
    noise = np.rint(16 * camera.noise * gaussian).astype(np.int16)
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        container.metadata["comment"] = SIGNATURE
        options = {"preset": "ultrafast", "crf": str(camera.crf), "x264-params": X264}
        stream = container.add_stream("libx264", Fraction(camera.fps).limit_denominator(1001), options)
        stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
        stream.codec_context.thread_count = 1  # the bytes depend on the number of threads
        packed = np.empty(width * height * 3 // 2, np.uint8)
        outputs = np.split(packed, [width * height, width * height * 5 // 4])
        for number, sprites in enumerate(frames):
            t = number / camera.fps
            planes = [plane.copy() for plane in backdrop]
            for sprite in sprites:
                _composite(sprite.layers, sprite.x + border, sprite.y + border, *planes)
            if border:
                planes = _through_lens(planes, camera, t, np.random.default_rng(motion_seed))
            gain = round(1024 * (1 + 0.04 * np.sin(2 * np.pi * camera.flicker_hz * t)))
            _add_gain_and_noise(planes[0].ravel(), gain, noise[rng.integers(2**16) :], outputs[0])
            outputs[1][:], outputs[2][:] = planes[1].ravel(), planes[2].ravel()
            frame = av.VideoFrame.from_numpy_buffer(packed.reshape(-1, width), format="yuv420p")
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def _through_lens(
    planes: list[np.ndarray], camera: Camera, t: float, rng: np.random.Generator
) -> list[np.ndarray]:
    """Shake and focus breathing, with the blur of each.

    At `shake` 1 and 1080p, the picture sways by 6 px and shakes by 0.8 px in the tremor band (both root mean
    square). Autofocus zooms by ±0.3%.
    """
    size, border = np.array(camera.size), margin(camera)
    instants = t + camera.exposure_s * np.array([-0.5, 0, 0.5])
    x, y, roll = (
        camera.shake * (3e-3 * wander(instants, rng, 0.1, 1) + 4e-4 * wander(instants, rng, 3, 11.5))
        for _ in range(3)
    )
    shift = size.max() * np.stack([x, y], -1)
    pulse = np.sin(2 * np.pi * camera.autofocus_hz * t)
    warp = cv2.getRotationMatrix2D(tuple((size - 1) / 2 + border), np.degrees(roll[1]), 1 + 0.003 * pulse)
    warp[:, 2] = warp[:, 2] + (shift[1] - border)
    defocus = size.max() / 1920 * 0.7 * (1 + pulse) if camera.autofocus_hz else 0
    sigma = np.hypot((shift[2] - shift[0]) / np.sqrt(12), defocus)
    luma = planes[0]
    if sigma.max() > 0.35:
        luma = cv2.GaussianBlur(luma, (0, 0), sigmaX=max(sigma[0], 0.1), sigmaY=max(sigma[1], 0.1))
    return [
        cv2.warpAffine(plane, warp / (1, 1, step), tuple(size // step), borderMode=cv2.BORDER_REPLICATE)
        for plane, step in zip((luma, *planes[1:]), (1, 2, 2), strict=True)
    ]


@njit(cache=True, nogil=True, fastmath=True)
def _composite(
    layers: np.ndarray, left: int, top: int, luma: np.ndarray, blue: np.ndarray, red: np.ndarray
) -> None:
    first, last = max(-left, 0), min(layers.shape[2], luma.shape[1] - left)
    for y in range(max(-top, 0), min(layers.shape[1], luma.shape[0] - top)):
        under, over, cover = luma[top + y, left + first :], layers[0, y, first:], layers[3, y, first:]
        for x in range(last - first):
            under[x] = np.uint8(min(under[x] + over[x] + cover[x] * (16.0 - under[x]) + 0.5, 255.0))
        if y % 2:
            continue
        for x in range(first, last, 2):
            alpha = _mean_of_four(layers[3], y, x)
            if alpha > 0:
                at = (top + y) // 2, (left + x) // 2
                u, v = _mean_of_four(layers[1], y, x), _mean_of_four(layers[2], y, x)
                blue[at] = np.uint8(blue[at] + u + alpha * (128.0 - blue[at]) + 0.5)
                red[at] = np.uint8(red[at] + v + alpha * (128.0 - red[at]) + 0.5)


@njit(inline="always")
def _mean_of_four(plane: np.ndarray, y: int, x: int) -> float:
    return (plane[y, x] + plane[y, x + 1] + plane[y + 1, x] + plane[y + 1, x + 1]) / 4


@njit(cache=True, nogil=True)
def _add_gain_and_noise(luma: np.ndarray, gain: int, noise: np.ndarray, out: np.ndarray) -> None:
    """`gain` is in 1024ths, and `noise` in 16ths of a grey level."""
    for i in range(len(luma)):
        level = np.int32(np.int32(luma[i]) * np.int32(gain) + np.int32(noise[i]) * 64 + 512) >> 10
        out[i] = min(max(np.int32(level), np.int32(0)), np.int32(255))
