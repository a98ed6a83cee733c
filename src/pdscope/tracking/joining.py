"""Join the segments' parts, which each key frame places anew, into paths through the whole video."""

import numpy as np

from pdscope.tracking.segment import SegmentTracks

_TURNS = np.arange(8) * np.pi / 4
_COMPASS = np.array([np.cos(_TURNS), np.sin(_TURNS)])


def join_hands(segments: list[SegmentTracks]) -> tuple[np.ndarray, np.ndarray]:
    """The paths, and where each was on the key frames.

    Each part continues one path. Where a key frame misses a fingertip, its path goes astray, so further
    paths keep to the hand's outermost part in each direction.
    """
    pieces: list[np.ndarray] = []
    at_key_frames, last_seen = [], segments[0].parts[0]
    for segment in segments:
        matches = np.array([_match(old, new) for old, new in zip(last_seen, segment.parts[0], strict=True)])
        outermost = (segment.parts[0] @ _COMPASS).argmax(axis=1)
        parts = np.take_along_axis(segment.parts, np.hstack([matches, outermost])[None, ..., None], axis=2)
        # After a loss, a hand starts where it is seen.
        pieces.append(parts[1:] + np.nan_to_num(pieces[-1][-1] - parts[0]) if pieces else parts)
        at_key_frames.append(parts[0])
        last_seen = np.take_along_axis(segment.last_seen, matches[..., None], axis=1)
    return np.concatenate(pieces), np.array(at_key_frames)


def _match(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """For each old part, the index of its new part, by greedy nearest-neighbour matching."""
    distances = np.nan_to_num(np.linalg.norm(old[:, None] - new, axis=2))
    order = np.empty(len(old), int)
    for _ in old:
        before, after = np.unravel_index(distances.argmin(), distances.shape)
        order[before] = after
        distances[before, :] = distances[:, after] = np.inf
    return order
