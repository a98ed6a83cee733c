"""Follow one hand from a key frame on: first as a whole, then part by part."""

from dataclasses import dataclass

import cv2
import numpy as np

from pdscope.pose.skeleton import FINGERTIPS
from pdscope.pose.subject import HandPlace
from pdscope.tremor import align
from pdscope.tremor.align import Samples, Stack, Warps
from pdscope.tremor.skin import segment_by_joints, segment_by_place
from pdscope.video.frame import Frame, Region

PARTS = 10
OUTLINE_VERTICES = 96
_WORKING_LENGTH = 44  # a hand is halved until it is under twice this many pixels long
_TURNS = (0, -14, 14, -28, 28, -42, 42)  # degrees


@dataclass(frozen=True)
class HandPath:
    """A hand's movement between two key frames, in picture pixels."""

    parts: np.ndarray  # (frames, PARTS, 2); NaN where the hand was lost
    outline: np.ndarray  # (OUTLINE_VERTICES, 2) in the first frame


class HandClip:
    """Crops of one hand, from a key frame on."""

    def __init__(self, frame: Frame, place: HandPlace, other: HandPlace | None) -> None:
        step = 2 ** int(np.log2(max(place.length_px / _WORKING_LENGTH, 1)))
        self.region = Region.around(place.centre, 1.5 * place.length_px, frame.size, step)
        self._place, self._other, self._length = place, other, place.length_px / step
        self._crops: list[np.ndarray] = []

    def add(self, frame: Frame) -> None:
        self._crops.append(frame.yuv(self.region))

    def has_left(self) -> bool:
        """Whether the latest frame differs from the first where the hand was."""
        centre, reach = self.region.inside(self._place.centre), 0.4 * self._length
        left, top, right, bottom = np.maximum([*(centre - reach), *(centre + reach)], 0).astype(int)
        first, latest = (self._crops[i][0, top:bottom, left:right] for i in (0, -1))
        return not first.size or cv2.absdiff(first, latest).mean() > 0.6 * first.std()

    def follow(self, camera: Warps) -> HandPath | None:
        """The hand's path, or None if no hand is there. `camera` is the room's movement in the picture."""
        found = self._segment()
        if found is None or found[1].sum() < 4 * PARTS:
            return None
        model, mask = found
        stack = self._features(model.matte)
        room = np.linalg.inv(self.region.to_picture) @ camera @ self.region.to_picture
        half = align.halve(stack)
        rough = _search_whole(align.halve(half), mask, self._length)
        coarse = _samples(half[0], mask[::2, ::2][: half.shape[2], : half.shape[3]], 2)
        rough = align.refine(half, coarse, align.rescale(rough, 2), rounds=2, stiffness=0.05)
        samples = _samples(stack[0], mask, 3)
        whole = align.refine(stack, _strongest(stack, samples, 700), align.rescale(rough, 2), (room,))
        centres = self._part_centres(mask)
        parts = np.stack([self._follow_part(stack, samples, centre, whole, room) for centre in centres], axis=1)
        parts[~_in_sight(half, coarse, align.rescale(whole, 0.5))] = np.nan
        return HandPath(self.region.outside(parts), self.region.outside(_outline(mask)))

    def _segment(self):
        place, inside = self._place, self.region.inside
        if place.joints is not None:
            return segment_by_joints(self._crops[0], inside(place.joints), self._length)
        own = np.ones(self.region.shape, bool)
        if self._other is not None:
            y, x = np.ogrid[: own.shape[0], : own.shape[1]]
            (ax, ay), (bx, by) = inside(place.centre), inside(self._other.centre)
            own = np.hypot(x - ax, y - ay) <= np.hypot(x - bx, y - by)
        return segment_by_place(self._crops[0], inside(place.centre), inside(place.wrist), self._length, own)

    def _features(self, matte) -> Stack:
        """Two smoothed channels: brightness without flicker, and likeness to the hand's colour."""
        stack = np.empty((len(self._crops), 2, *self.region.shape), np.uint8)
        level = cv2.mean(self._crops[0][0])[0]
        for crop, (brightness, likeness) in zip(self._crops, stack, strict=True):
            cv2.convertScaleAbs(crop[0], crop[0], level / max(cv2.mean(crop[0])[0], 1))
            cv2.GaussianBlur(crop[0], (3, 3), 0, brightness)
            cv2.GaussianBlur(matte(crop), (5, 5), 0, likeness)
        return stack

    def _part_centres(self, mask: np.ndarray) -> np.ndarray:
        """The fingertips if they are known, and then points as far from each other as the hand allows."""
        core = cv2.erode(mask.astype(np.uint8), np.ones((3, 3), np.uint8))
        pixels = np.argwhere(core if core.sum() >= PARTS else mask)[:, ::-1].astype(float)
        tips = self._place.joints
        centres = [pixels.mean(axis=0), *([] if tips is None else self.region.inside(tips[FINGERTIPS]))]
        gap = np.linalg.norm(pixels[:, None] - centres, axis=2).min(axis=1)
        while len(centres) < PARTS:
            centres.append(pixels[gap.argmax()])
            gap = np.minimum(gap, np.linalg.norm(pixels - centres[-1], axis=1))
        return np.array(centres)

    def _follow_part(self, stack: Stack, samples: Samples, centre: np.ndarray, whole: Warps, room: Warps) -> np.ndarray:
        """One part's positions. It leaves the hand's own movement only as far as the pictures demand."""
        rigid = align.apply(whole, centre[None])[:, 0]
        near = samples[np.linalg.norm(samples.xy - centre, axis=1) < max(0.13 * self._length, 5)]
        if len(near) < 20:
            return rigid
        near = _strongest(stack, near, 120)
        before = align.unsteadiness(stack, near, whole) @ near.weight
        if before < 2 * near.weight.sum():
            return rigid
        start = align.search(stack, near, whole, round(0.2 * self._length))
        own = align.refine(stack, near, start, (whole, room), stiffness=0.3)
        explained = 1 - align.unsteadiness(stack, near, own) @ near.weight / before
        return rigid + np.clip((explained - 0.25) / 0.25, 0, 1) * (align.apply(own, centre[None])[:, 0] - rigid)


def _samples(features: np.ndarray, mask: np.ndarray, margin: int) -> Samples:
    """Brightness on the hand itself, and likeness on it and around it, where the outline shows."""

    def grown(by: int) -> np.ndarray:
        return cv2.dilate(mask.astype(np.uint8), np.ones((2 * by + 1,) * 2, np.uint8))

    weights = np.stack([grown(margin // 3), 0.5 * grown(margin)])
    weights[:, [0, 1, -2, -1]] = weights[:, :, [0, 1, -2, -1]] = 0
    return Samples.at(weights)


def _strongest(stack: Stack, samples: Samples, count: int) -> Samples:
    """The samples on the steepest edges of each channel, which alone tell of movement."""
    steepness = np.hypot(*align._slope(stack, align.still(1), samples.xy, samples.channel, len(stack)).T)
    order = np.argsort(-steepness)
    return samples[np.sort(np.concatenate([order[samples.channel[order] == c][: count // 2] for c in (0, 1)]))]


def _search_whole(quarter: Stack, mask: np.ndarray, length: float) -> Warps:
    small = cv2.resize(mask.astype(np.float32), quarter.shape[:1:-1], interpolation=cv2.INTER_AREA)
    samples = _samples(quarter[0], small >= min(0.4, small.max()), 2)
    if len(samples) < 4:
        return align.still(len(quarter))
    samples = samples[np.arange(0, len(samples), len(samples) // 200 + 1)]
    return align.search(quarter, samples, align.still(len(quarter)), max(round(length / 4), 1), _TURNS)


def _in_sight(stack: Stack, samples: Samples, warps: Warps) -> np.ndarray:
    """The frames in which the warps land on something like the hand of the first."""
    seen = samples.read(stack, warps)
    for channel in (0, 1):
        chosen = samples.channel == channel
        seen[:, chosen] -= seen[:, chosen].mean(axis=1, keepdims=True)
    return seen @ seen[0] > 0.5 * np.linalg.norm(seen, axis=1) * np.linalg.norm(seen[0])


def _outline(mask: np.ndarray) -> np.ndarray:
    contours = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    contour = max(contours, key=len)[:, 0]
    return contour[np.linspace(0, len(contour) - 1, OUTLINE_VERTICES).astype(int)].astype(float)
