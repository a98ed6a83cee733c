"""Segment a hand from its background, by a colour model fitted to one picture of it."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numba import njit

from pdscope.pose.skeleton import HAND_BONES
from pdscope.pose.subject import HandLocation

_SPREAD = np.array([48.0, 10.0, 10.0])  # Y, U, V: shading changes brightness more than colour


@dataclass(frozen=True)
class SkinModel:
    """Logistic regression on quadratic terms of YUV, which encloses one range of colours."""

    mean: np.ndarray
    coefficients: np.ndarray

    @classmethod
    def fit(cls, yuv: np.ndarray, hand: np.ndarray, around: np.ndarray) -> Self:
        """Learn from two maps of weights: pixels of the hand, and of its surroundings."""
        picked = [np.flatnonzero(weights) for weights in (hand, around)]
        picked = [pixels[:: len(pixels) // 500 + 1] for pixels in picked]
        weights = [w.ravel()[pixels].astype(float) for w, pixels in zip((hand, around), picked, strict=True)]
        colours = yuv.reshape(3, -1)[:, np.concatenate(picked)].T.astype(float)
        mean = np.average(colours[: len(picked[0])], axis=0, weights=weights[0])
        y, u, v = np.clip((colours - mean) / _SPREAD, -4, 4).T
        terms = np.column_stack([np.ones_like(y), y, u, v, y * y, u * u, v * v, y * u, y * v, u * v])
        is_hand = np.arange(len(y)) < len(picked[0])
        weight = np.concatenate([w / w.sum() for w in weights])
        ridge, coefficients = np.diag([1e-6] + [2e-3] * 9), np.zeros(10)
        for _ in range(8):  # Newton's method; importing scikit-learn takes longer than tracking a clip
            p = 1 / (1 + np.exp(-np.clip(terms @ coefficients, -30, 30)))
            hessian = (terms.T * (weight * p * (1 - p))) @ terms + ridge
            gradient = terms.T @ (weight * (is_hand - p)) - ridge @ coefficients
            coefficients += np.linalg.solve(hessian, gradient)
        return cls(mean, coefficients)

    def matte(self, yuv: np.ndarray) -> np.ndarray:
        """How much each pixel looks like the hand, from 0 to 255."""
        constants = (a.astype(np.float32) for a in (self.mean, 1 / _SPREAD, self.coefficients))
        return _matte(yuv.reshape(3, -1), *constants).reshape(yuv.shape[1:])


@njit(cache=True, nogil=True, fastmath=True)
def _matte(yuv: np.ndarray, mean: np.ndarray, scale: np.ndarray, c: np.ndarray) -> np.ndarray:
    matte, f = np.empty(yuv.shape[1], np.uint8), np.float32
    my, mu, mv, sy, su, sv = mean[0], mean[1], mean[2], scale[0], scale[1], scale[2]
    c0, c1, c2, c3, c4, c5, c6, c7, c8, c9 = c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7], c[8], c[9]
    for i in range(len(matte)):
        y = min(max((f(yuv[0, i]) - my) * sy, f(-4)), f(4))
        u = min(max((f(yuv[1, i]) - mu) * su, f(-4)), f(4))
        v = min(max((f(yuv[2, i]) - mv) * sv, f(-4)), f(4))
        odds = c0 + y * (c1 + c4 * y + c7 * u + c8 * v) + u * (c2 + c5 * u + c9 * v) + v * (c3 + c6 * v)
        matte[i] = np.int32(min(max(f(128) + f(56) * odds, f(0)), f(255)))
    return matte


def segment_hand(
    yuv: np.ndarray, hand: HandLocation, others: list[HandLocation]
) -> tuple[SkinModel, np.ndarray] | None:
    """The colour model and mask of a roughly located hand, in crop pixels, or None if there is no skin."""
    distance, length = _distance(hand, yuv.shape[1:]), hand.length_px
    core, reach, clear = (0.3, 0.8, 0.6) if hand.joints is None else (0.03, 0.45, 0.15)
    possible = distance < reach
    for other in others:
        theirs = _distance(other, distance.shape)
        if other.joints is None and hand.joints is not None:  # bones are better evidence than a centre
            possible &= (distance < 0.07) | (theirs > 0.5)
        else:
            possible &= distance * length <= theirs * other.length_px
    skin_like = _skin_like(yuv)
    prior = np.where(possible & (distance < 2 * core), np.exp(-((distance / core) ** 2)), 0) * skin_like
    mask = possible
    for _ in range(2):
        if not (prior * mask).any():
            return None
        model = SkinModel.fit(yuv, prior * mask, _surroundings(distance - clear))
        threshold = 128 + 250 * np.maximum(distance - clear, 0)  # stricter far from the hand
        mask = possible & (model.matte(yuv) > threshold)
    opened = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_ERODE, np.ones((3, 3), np.uint8))
    labels = cv2.connectedComponents(opened)[1]
    votes = np.bincount(labels.ravel(), (prior * opened).ravel())
    kept = (votes > (0.5 if hand.joints is None else 0.01) * votes.max())[labels]
    mask &= cv2.dilate(kept.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
    if mask.sum() < 0.03 * length**2:
        return None
    if hand.joints is None and (skin_like[mask].mean() < 0.3 or model.matte(yuv)[mask].mean() < 165):
        return None  # not skin, or no different from its surroundings
    return model, mask


def _distance(hand: HandLocation, shape: tuple[int, ...]) -> np.ndarray:
    """Each pixel's distance from a hand's bones, or else from its centre, in hand lengths."""
    if hand.joints is None:
        y, x = np.ogrid[: shape[0], : shape[1]]
        return np.hypot(x - hand.centre[0], y - hand.centre[1]) / hand.length_px
    bones = np.ones(shape, np.uint8)
    cv2.polylines(bones, list(hand.joints[np.array(HAND_BONES)].round().astype(np.int32)), False, (0,))
    return cv2.distanceTransform(bones, cv2.DIST_L2, 3).clip(max=sum(shape)) / hand.length_px


def _surroundings(gap: np.ndarray) -> np.ndarray:
    """Weights for what a hand may pass over, given each pixel's distance from it in hand lengths."""
    return np.where(gap > 0, np.exp(-np.abs(gap) / 0.4), 0) + 1e-9 * (gap == gap.max())


def _skin_like(yuv: np.ndarray) -> np.ndarray:
    """Skin of every tone is redder than grey, and seldom vivid. Other colours keep a little weight."""
    blue, red = yuv[1:].astype(np.float32) - 128
    warm = np.clip((red - 1) / 5, 0, 1) * np.clip((4 - blue) / 5, 0, 1)
    return 0.03 + warm * np.clip((55 - np.hypot(red, blue)) / 12, 0, 1)
