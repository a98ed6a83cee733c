"""The frames from one key frame to the next, which are followed together."""

from dataclasses import dataclass

import numpy as np

from pdscope.core.sides import SIDES
from pdscope.pose.subject import Sighting
from pdscope.tracking.camera import RoomClip
from pdscope.tracking.hand import OUTLINE_VERTICES, PARTS, HandClip
from pdscope.tracking.warps import apply, still
from pdscope.video.frame import Frame

ANCHORS = 120


@dataclass(frozen=True)
class SegmentPaths:
    """What moved in one segment, in pixels of its first frame. NaN is "not found"."""

    sighting: Sighting
    time_s: np.ndarray  # (frames,)
    parts: np.ndarray  # (frames, 2 hands, PARTS, 2) as a camera at rest would have seen them
    last_seen: np.ndarray  # (2 hands, PARTS, 2) in the last frame as it is
    shake: np.ndarray  # (frames, 2)
    light: np.ndarray  # (frames,) the room's brightness
    outlines: np.ndarray  # (2 hands, OUTLINE_VERTICES, 2)
    sure: np.ndarray  # (2 hands,) whether what was followed is surely a hand
    anchors: np.ndarray  # (ANCHORS, 2)


class Segment:
    """Keeps only small crops, so that memory does not grow with the size of the picture."""

    def __init__(self, frame: Frame, sighting: Sighting) -> None:
        self.time_s: list[float] = []
        self._sighting, self._middle = sighting, np.array(frame.size) / 2
        self._room = RoomClip(frame, sighting)
        self._hands = {
            index: HandClip(frame, sighting.hands[side], sighting.other_skin(side))
            for index, side in enumerate(SIDES)
            if side in sighting.hands
        }
        self.add(frame)

    def add(self, frame: Frame) -> None:
        self.time_s.append(frame.time_s)
        if self._hands:
            self._room.add(frame)
        for clip in self._hands.values():
            clip.add(frame)

    def is_settled(self) -> bool:
        """Whether the hands are still where the key frame showed them."""
        return bool(self._hands) and not any(clip.has_left() for clip in self._hands.values())

    def follow(self) -> SegmentPaths:
        frames = len(self.time_s)
        camera, points = self._room.follow() if self._hands else (still(frames), np.empty((0, 2)))
        seen, outlines = np.full((frames, 2, PARTS, 2), np.nan), np.full((2, OUTLINE_VERTICES, 2), np.nan)
        sure = np.zeros(2, bool)
        for index, clip in self._hands.items():
            if (path := clip.follow(camera)) is not None:
                seen[:, index], outlines[index] = path.parts, path.outline
                sure[index] = self._sighting.vouches_for(SIDES[index], path.colour)
        anchors = np.full((ANCHORS, 2), np.nan)
        points = points[:: len(points) // ANCHORS + 1]
        anchors[: len(points)] = points
        centre = np.mean([place.centre for place in self._sighting.hands.values()] or [self._middle], axis=0)
        return SegmentPaths(
            sighting=self._sighting,
            time_s=np.array(self.time_s),
            parts=apply(np.linalg.inv(camera), seen.reshape(frames, -1, 2)).reshape(seen.shape),
            last_seen=seen[-1],
            shake=apply(camera, centre[None])[:, 0] - centre,
            light=self._room.light() if self._hands else np.ones(frames),
            outlines=outlines,
            sure=sure,
            anchors=anchors,
        )
