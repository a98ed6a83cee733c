"""Join the segments' parts, which each key frame places anew, into paths through the whole video."""

import numpy as np

from pdscope.tracking.segment import SegmentPaths

_TURNS = np.arange(8) * np.pi / 4
_COMPASS = np.array([np.cos(_TURNS), np.sin(_TURNS)])


def join_hands(segments: list[SegmentPaths]) -> tuple[np.ndarray, np.ndarray]:
    """The paths, and where each was on the key frames.

    Each part carries one path on. Where a key frame misses a fingertip, its path goes astray, so further
    paths keep to the hand's outermost part in each direction.
    """
    pieces: list[np.ndarray] = []
    keys, last_seen = [], segments[0].parts[0]
    for segment in segments:
        heirs = np.array([_pair(old, new) for old, new in zip(last_seen, segment.parts[0], strict=True)])
        outermost = (segment.parts[0] @ _COMPASS).argmax(axis=1)
        parts = np.take_along_axis(segment.parts, np.hstack([heirs, outermost])[None, ..., None], axis=2)
        # After a loss, a hand starts where it is seen.
        pieces.append(parts[1:] + np.nan_to_num(pieces[-1][-1] - parts[0]) if pieces else parts)
        keys.append(parts[0])
        last_seen = np.take_along_axis(segment.last_seen, heirs[..., None], axis=1)
    return np.concatenate(pieces), np.array(keys)


def _pair(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """For each old part, the new part that takes over from it: the closest pairs first."""
    gaps = np.nan_to_num(np.linalg.norm(old[:, None] - new, axis=2))
    order = np.empty(len(old), int)
    for _ in old:
        before, after = np.unravel_index(gaps.argmin(), gaps.shape)
        order[before] = after
        gaps[before, :] = gaps[:, after] = np.inf
    return order
