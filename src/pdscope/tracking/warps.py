"""Stacks of frames, and the affine warps that say where each frame shows a point of the first."""

import cv2
import numpy as np

Stack = np.ndarray  # (frames, channels, rows, columns) uint8; channel 0 is brightness
Warps = np.ndarray  # (frames, 3, 3)


def still(frames: int) -> Warps:
    return np.tile(np.eye(3), (frames, 1, 1))


def apply(warps: Warps, points: np.ndarray) -> np.ndarray:
    """Points, (n, 2) or (frames, n, 2), under each warp."""
    return points @ warps[:, :2, :2].transpose(0, 2, 1) + warps[:, None, :2, 2]


def halve(stack: Stack) -> Stack:
    """The stack at half the size."""
    frames, channels, rows, columns = stack.shape
    tall = stack[:, :, : rows // 2 * 2, : columns // 2 * 2].reshape(-1, columns // 2 * 2)
    half = cv2.resize(tall, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return half.reshape(frames, channels, rows // 2, columns // 2)


def double(warps: Warps) -> Warps:
    """Warps found in a halved stack, for the stack itself."""
    grow = np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]])
    return grow @ warps @ np.linalg.inv(grow)
