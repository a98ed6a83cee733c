"""Track one hand from a key frame on: first as a whole, then part by part."""

from dataclasses import dataclass

import cv2
import numpy as np

from pdscope.pose.subject import HandLocation
from pdscope.tracking.layer import Layer
from pdscope.tracking.skin import SkinModel, segment_hand
from pdscope.tracking.warps import Stack, Warps, apply, double, halve, still
from pdscope.video.frame import Frame, Region

PARTS = 16
OUTLINE_VERTICES = 96
_WORKING_LENGTH = 48  # a hand is halved until it is under twice this many pixels long
_PART_RADIUS = 0.12  # in hand lengths: a fingertip and its outline
_BLACK = (16, 128, 128)  # in video's YUV
_DRIFT = 0.25  # in hand lengths: a hand that has gone further needs a new key frame
_EXTREMITIES = 3  # parts that are placed by distance alone, to catch the far end of a turning hand


@dataclass(frozen=True)
class HandTrack:
    """A hand's movement between two key frames, in picture pixels."""

    parts: np.ndarray  # (frames, PARTS, 2); NaN where the hand was lost
    outline: np.ndarray  # (OUTLINE_VERTICES, 2) in the first frame
    colour: np.ndarray  # (3,) YUV


class HandTracker:
    """Collects crops of one hand from a key frame on, and aligns them coarse to fine."""

    def __init__(self, frame: Frame, location: HandLocation, distractors: list[HandLocation]) -> None:
        step = Region.step_for(location.length_px, _WORKING_LENGTH)
        self._region = Region.around(location.centre, 1.5 * location.length_px, frame.size, step)
        self._location = location.within(self._region)
        self._distractors = [other.within(self._region) for other in distractors]
        self._crops: list[np.ndarray] = []

    def add(self, frame: Frame) -> None:
        self._crops.append(frame.yuv(self._region))

    def has_drifted(self) -> bool:
        """Whether template matching misses the hand in all the latest frames, which span a tremor cycle."""
        first, *latest = halve(np.stack([crop[:1] for crop in [self._crops[0], *self._crops[-12:]]]))[:, 0]

        def around(picture: np.ndarray, reach: float) -> np.ndarray:
            corners = (self._location.centre + np.array([[-reach], [reach]]) * self._location.length_px) / 2
            left, top, right, bottom = corners.ravel().clip(0).astype(int)
            return picture[top:bottom, left:right]

        hand = around(first, 0.4)
        if not hand.size:
            return True
        errors = (cv2.matchTemplate(around(each, 0.4 + _DRIFT), hand, cv2.TM_SQDIFF).min() for each in latest)
        return all(distance > 0.3 * hand.size * hand.var() for distance in errors)

    def track(self, camera: Warps) -> HandTrack | None:
        """The hand's track, or None if no hand is there. `camera` is the background's movement."""
        found = segment_hand(self._crops[0], self._location, self._distractors)
        if found is None:
            return None
        model, mask = found
        stack, length = _features(self._crops, model), self._location.length_px
        half = halve(stack)
        quarter = halve(half)
        layers = [_layer(stack, mask, 3), _layer(half, mask, 2), _layer(quarter, mask, 2)]
        if min(map(len, layers)) < PARTS:
            return None
        steps = _layer(quarter, mask, 4).spanning_tree(still(len(stack)))
        reach = 2 * max(round(length / 12), 1)
        warps = layers[2].steepest(100).coarse_align(still(len(stack)), steps, reach)
        edges = layers[1].steepest(200)
        warps = edges.refine(edges.coarse_align(double(warps), steps, reach=0), rounds=2, stiffness=0.02)
        lost = ~_is_visible(layers[1], warps)
        background = np.linalg.inv(self._region.to_picture) @ camera @ self._region.to_picture
        edges = layers[0].steepest(350)
        whole = edges.refine(double(warps), (background,), rounds=3, stiffness=0.003)

        steps, radius = edges.spanning_tree(whole), max(_PART_RADIUS * length, 4.5)
        paths = [
            apply(whole, at[None])[:, 0]
            if self._is_near_other_hand(at)
            else _track_part(layers[0], at, radius, whole, background, steps)
            for at in _part_centres(_without_wrist(mask, self._location), stack[0])
        ]
        parts = np.where(lost[:, None, None], np.nan, np.stack(paths, axis=1))
        colour = np.median(self._crops[0][:, mask], axis=1)
        return HandTrack(self._region.outside(parts), self._region.outside(_outline(mask)), colour)

    def _is_near_other_hand(self, point: np.ndarray) -> bool:
        """Whether a part there might take the other hand's fingers for its own."""
        others = [other.joints for other in self._distractors if other.joints is not None]
        return any(np.hypot(*(joints - point).T).min() < 0.25 * self._location.length_px for joints in others)


def _features(crops: list[np.ndarray], skin: SkinModel) -> Stack:
    """Two smoothed channels, without the lamp's flicker: brightness, and the skin model's score."""
    stack = np.empty((len(crops), 2, *crops[0].shape[1:]), np.uint8)
    first = _levels(crops[0])
    for crop, (brightness, skin_score) in zip(crops, stack, strict=True):
        for plane, black, gain in zip(crop, _BLACK, first / _levels(crop), strict=True):
            cv2.convertScaleAbs(plane, plane, gain, black * (1 - gain))
        cv2.GaussianBlur(crop[0], (3, 3), 0, brightness)
        cv2.GaussianBlur(skin.matte(crop), (5, 5), 0, skin_score)
    return stack


def _levels(crop: np.ndarray) -> np.ndarray:
    """How far Y, U and V lie from black. Brightness and colour need not flicker alike."""
    means, spreads = np.array([cv2.meanStdDev(plane) for plane in crop]).reshape(3, 2).T
    colour = np.linalg.norm([means[1:] - _BLACK[1:], spreads[1:]])
    return np.maximum([means[0] - _BLACK[0], colour, colour], (8, 2, 2))


def _layer(stack: Stack, mask: np.ndarray, margin: int) -> Layer:
    """Brightness on the hand itself, and the skin score on it and around it, where the outline shows."""
    share = cv2.resize(mask.astype(np.float32), stack.shape[:1:-1], interpolation=cv2.INTER_AREA)
    hand = (share >= 0.4).astype(np.uint8)
    inner, outer = (cv2.dilate(hand, np.ones((2 * by + 1,) * 2, np.uint8)) for by in (margin // 3, margin))
    weights = np.stack([inner, 0.5 * outer])
    weights[:, [0, 1, -2, -1]] = weights[:, :, [0, 1, -2, -1]] = 0
    return Layer.of(stack, weights)


def _is_visible(layer: Layer, warps: Warps) -> np.ndarray:
    """The frames whose normalised cross-correlation with the first, under the warps, exceeds 0.5."""
    values = layer.read(warps)
    for channel in np.unique(layer.channel):
        values[:, layer.channel == channel] -= values[:, layer.channel == channel].mean(axis=1, keepdims=True)
    return values @ values[0] > 0.5 * np.linalg.norm(values, axis=1) * np.linalg.norm(values[0])


def _without_wrist(mask: np.ndarray, hand: HandLocation) -> np.ndarray:
    """The mask without the wrist and forearm, where a cuff or a smooth outline misleads a part."""
    pixels = (np.argwhere(mask)[:, ::-1] - hand.centre) / hand.length_px
    tips = np.zeros((1, 2)) if hand.joints is None else (hand.joints[4::4] - hand.centre) / hand.length_px
    back = hand.wrist - hand.centre
    ahead = pixels @ back <= max(0.2 * np.linalg.norm(back), (pixels @ back).min())
    kept = mask.copy()
    kept[mask] = ahead | (np.linalg.norm(pixels[:, None] - tips, axis=2).min(axis=1) < 0.25)
    return kept


def _part_centres(mask: np.ndarray, features: np.ndarray) -> list[np.ndarray]:
    """Farthest-point sampling, weighted towards Shi-Tomasi corners such as fingertips."""
    brightness, skin_score = (np.abs(cv2.cornerMinEigenVal(channel, 5)[mask]) for channel in features)
    corner = brightness + 0.1 * skin_score
    usable = corner >= 0.06 * np.percentile(corner, 95)  # not on a bare forearm, say
    pixels, score = np.argwhere(mask)[usable, ::-1].astype(float), corner[usable] ** 0.25
    centres, distance = [pixels.mean(axis=0)], np.full(len(pixels), np.inf)
    while len(centres) < PARTS:
        distance = np.minimum(distance, np.hypot(*(pixels - centres[-1]).T))
        centres.append(pixels[(distance * score if len(centres) > _EXTREMITIES else distance).argmax()])
    return centres


def _track_part(
    hand: Layer, centre: np.ndarray, radius: float, whole: Warps, background: Warps, steps: np.ndarray
) -> np.ndarray:
    """One part's positions: the whole hand's warp, plus its own offset as far as that lowers the error."""
    rigid = apply(whole, centre[None])[:, 0]
    nearness = 1 - ((hand.xy - centre) ** 2).sum(axis=1) / radius**2
    part = hand.weighted(nearness * np.where(hand.channel == 0, 1, 0.4))
    if len(part) < 20:
        return rigid
    part = part.steepest(64)
    unexplained = part.variance(whole) @ part.weight
    if unexplained < 2 * part.weight.sum():
        return rigid
    rough = part.coarse_align(whole, steps, reach=4, rotates=False)
    own = part.refine(rough, (whole, background), rounds=2, stiffness=0.05)
    explained = 1 - part.variance(own) @ part.weight / unexplained
    gradient = part.gradient(own, 4)
    contrast, axes = np.linalg.eigh((gradient.T * part.weight) @ gradient)
    offset = apply(own, centre[None])[:, 0] - rigid
    # A straight edge has the aperture problem, and a large offset must explain much of the variance.
    needed = np.interp(np.linalg.norm(offset.std(axis=0)), (0.2, 1.5), (0.1, 0.35))
    confidence = np.interp(contrast / (contrast[1] + 1e-9), (0.08, 0.22), (0, 1))
    return rigid + offset @ (axes * confidence * np.clip((explained - needed) / 0.2, 0, 1)) @ axes.T


def _outline(mask: np.ndarray) -> np.ndarray:
    contours = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    contour = max(contours, key=len)[:, 0]
    return contour[np.linspace(0, len(contour) - 1, OUTLINE_VERTICES).astype(int)].astype(float)
