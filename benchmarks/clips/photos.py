"""Tremor on a frame of a real person: each hand is cut out, and moved over what is painted in behind it.

The frames are from intel-iot-devkit/sample-videos (CC BY 4.0). The outlines are model-labelled, and
refined by GrabCut. A hand is flat here: it shifts, or turns about the wrist within the picture.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.clips.kiel import DATA
from pdscope.core.sides import SIDES, Side
from pdscope.synthetic.camera import Sprite, film, margin, to_yuv
from pdscope.synthetic.render import exposure_instants
from pdscope.synthetic.scene import Scene, wander
from pdscope.synthetic.truth import HandTruth, Truth, hand_truth, sample_times

SIZE = (1440, 1080)
ZOOM = 2.25  # from the sources' 640 x 480


@dataclass(frozen=True)
class Limb:
    """In the source's pixels."""

    elbow: tuple[int, int]
    wrist: tuple[int, int]
    outline: str  # of the hand: x and y in turn


@dataclass(frozen=True)
class Photo:
    video: str
    frame: int
    px_per_cm: float  # nominal, in the source, for a hand 18 cm long; the truth in pixels is exact
    limbs: dict[Side, Limb]


PHOTOS = {
    "walk-41": Photo(
        "walk.mkv",
        41,
        5.0,
        {
            "left": Limb(
                (437, 318),
                (385, 276),
                "389 260 393 289 374 295 352 313 321 336 306 321 326 294 338 277 320 267 319 256 340 266",
            ),
            "right": Limb(
                (197, 330),
                (229, 282),
                "219 285 206 269 193 247 188 220 199 226 197 209 220 206 229 219 235 244 245 254 263 231"
                " 269 234 264 251 241 283",
            ),
        },
    ),
    "walk-57": Photo(
        "walk.mkv",
        57,
        5.0,
        {
            "left": Limb(
                (435, 320),
                (385, 280),
                "388 266 390 293 371 296 349 311 314 323 304 310 324 290 344 274 327 261 326 248"
                " 343 264 359 269",
            ),
            "right": Limb(
                (198, 332),
                (235, 290),
                "226 295 209 283 194 253 203 254 201 231 211 224 221 233 231 254 243 265 261 241 267 245"
                " 261 265 245 289",
            ),
        },
    ),
    "sister-31": Photo(
        "sister.mkv",
        31,
        5.0,
        {
            "left": Limb(
                (413, 345), (353, 315), "355 300 352 331 328 336 310 330 313 315 298 313 299 299 336 287"
            ),
            "right": Limb(
                (175, 298),
                (260, 208),
                "257 219 241 201 241 177 252 169 264 171 270 157 275 159 274 173 283 184 280 203",
            ),
        },
    ),
}


def render_photo(photo: Photo, scene: Scene, path: Path) -> Truth:
    """The scene gives drift, camera and tremors: "deviation" turns the hand, and other modes shift it."""
    with av.open(str(DATA / "videos" / photo.video)) as container:
        source = next(islice(container.decode(video=0), photo.frame, None)).to_ndarray(format="rgb24")
    picture = cv2.resize(source, SIZE, interpolation=cv2.INTER_CUBIC)
    cutouts = [Cutout(photo, scene, side, source, picture) for side in SIDES]
    holes = cv2.dilate(np.any([cutout.masks for cutout in cutouts], (0, 1)).astype(np.uint8), np.ones((3, 3)))
    behind = cv2.resize(cv2.inpaint(source, holes, 3, cv2.INPAINT_TELEA), SIZE, interpolation=cv2.INTER_CUBIC)
    still = cv2.copyMakeBorder(behind, *[margin(scene.camera)] * 4, cv2.BORDER_REFLECT)
    frames = zip(*(cutout.sprites() for cutout in cutouts), strict=True)
    film(still, frames, scene.camera, scene.rng("camera"), path)
    hands = {cutout.side: cutout.truth() for cutout in cutouts}
    return Truth(hands, photo.px_per_cm * ZOOM, None, scene.held)


class Cutout:
    """A hand, and a forearm that follows it about the elbow. Points are complex numbers of pixels."""

    def __init__(
        self, photo: Photo, scene: Scene, side: Side, source: np.ndarray, picture: np.ndarray
    ) -> None:
        limb = photo.limbs[side]
        outline = np.array(limb.outline.split(), np.int32).reshape(-1, 2)
        self.scene, self.side, self.px_per_cm = scene, side, photo.px_per_cm * ZOOM
        self.elbow = complex(*limb.elbow) * ZOOM
        self.joints = np.vstack([limb.wrist, outline]) @ (1, 1j) * ZOOM
        hand = _hand_mask(source, outline)
        forearm = cv2.line(np.zeros_like(hand), limb.elbow, limb.wrist, (1,), 38) & (1 - hand)
        self.masks = forearm, hand
        colours = to_yuv(picture.astype(np.float32)).astype(np.float32)
        self.layers = []
        for mask in self.masks:
            alpha = cv2.GaussianBlur(cv2.resize(mask.astype(np.float32), SIZE), (0, 0), 1.2)
            self.layers.append(np.dstack([colours * alpha[..., None], alpha]))

    def motion(self, t: np.ndarray, *, trembling: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Where the wrist is, and the hand's turn about it."""
        rng, tremor = self.scene.rng(f"drift {self.side}"), self.scene.tremor(self.side)
        drift = self.scene.drift_cm * (wander(t, rng, 0.05, 0.6) + 1j * wander(t, rng, 0.05, 0.6))
        wrist, turn = self.joints[0] + drift * self.px_per_cm, np.ones(len(t), complex)
        if tremor and trembling:
            px = tremor.waveform(t) * self.px_per_cm / 10
            if tremor.mode == "deviation":
                turn = np.exp(1j * px / np.abs(self.joints - self.joints[0]).max())
            else:
                wrist = wrist + px * np.exp(-1j * np.radians(tremor.direction_deg))
        return wrist, turn

    def at(self, t: np.ndarray, *, trembling: bool = True) -> np.ndarray:
        wrist, turn = self.motion(t, trembling=trembling)
        points = wrist[:, None] + turn[:, None] * (self.joints - self.joints[0])
        return np.stack([points.real, points.imag], -1)

    def truth(self) -> HandTruth:
        t = sample_times(self.scene.seconds)
        return hand_truth(self.at(t), self.at(t, trembling=False), self.scene.held, self.px_per_cm, SIZE)

    def sprites(self) -> Iterator[Sprite]:
        camera = self.scene.camera
        times = camera.frame_times(self.scene.seconds)
        travel = self.at(times + camera.exposure_s / 2) - self.at(times - camera.exposure_s / 2)
        instants = exposure_instants(times, camera.exposure_s, np.linalg.norm(travel, axis=-1).max(1))
        wrists, turns = self.motion(np.concatenate(instants))
        splits = np.cumsum([len(each) for each in instants])[:-1]
        for wrist, turn in zip(np.split(wrists, splits), np.split(turns, splits), strict=True):
            points = np.append(wrist[:, None] + turn[:, None] * (self.joints - self.joints[0]), self.elbow)
            x, y = (int(axis.min() - 56) // 2 * 2 for axis in (points.real, points.imag))
            size = [int(axis.max() + 56 - low) // 2 * 2 for axis, low in ((points.real, x), (points.imag, y))]
            pictures = [self._instant(*each, complex(x, y), size) for each in zip(wrist, turn, strict=True)]
            yield Sprite(x, y, np.ascontiguousarray(np.mean(pictures, axis=0).transpose(2, 0, 1)))

    def _instant(self, wrist: complex, turn: complex, corner: complex, size: list[int]) -> np.ndarray:
        swing = (wrist - self.elbow) / (self.joints[0] - self.elbow)
        warped = []
        for layer, factor in zip(self.layers, (swing, turn), strict=True):
            shift = wrist - factor * self.joints[0] - corner
            warp = np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]])
            warped.append(cv2.warpAffine(layer, warp, size))
        both = warped[0] + warped[1]
        return both / np.maximum(both[..., 3:], 1)


def _hand_mask(source: np.ndarray, outline: np.ndarray) -> np.ndarray:
    inside = cv2.fillPoly(np.zeros(source.shape[:2], np.uint8), [outline], (1,))
    square = np.ones((7, 7), np.uint8)
    labels = np.select(
        [cv2.erode(inside, square) > 0, inside > 0, cv2.dilate(inside, square) > 0],
        [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD],
        cv2.GC_BGD,
    ).astype(np.uint8)
    x, y, width, height = cv2.boundingRect(outline)
    near = slice(y - 15, y + height + 15), slice(x - 15, x + width + 15)
    cv2.setRNGSeed(0)
    refined, *_ = cv2.grabCut(source[near], labels[near].copy(), None, None, None, 3, cv2.GC_INIT_WITH_MASK)
    labels[near] = refined
    return labels & 1
