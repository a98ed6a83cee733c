"""The frames from one key frame to the next, which are tracked together."""

from dataclasses import dataclass

import numpy as np

from pdscope.core.sides import SIDES
from pdscope.pose.subject import Detection
from pdscope.tracking.camera import BackgroundTracker
from pdscope.tracking.hand import OUTLINE_VERTICES, PARTS, HandTracker
from pdscope.tracking.warps import apply, still
from pdscope.video.frame import Frame

ANCHORS = 120


@dataclass(frozen=True)
class SegmentTracks:
    """What moved in one segment, in pixels of its first frame. NaN is "not found"."""

    detection: Detection
    time_s: np.ndarray  # (frames,)
    parts: np.ndarray  # (frames, 2 hands, PARTS, 2) as a camera at rest would have seen them
    last_seen: np.ndarray  # (2 hands, PARTS, 2) in the last frame, with the camera's movement
    shake: np.ndarray  # (frames, 2)
    light: np.ndarray  # (frames,) the picture's mean brightness
    outlines: np.ndarray  # (2 hands, OUTLINE_VERTICES, 2)
    sure: np.ndarray  # (2 hands,) whether what was tracked is confirmed as a hand
    anchors: np.ndarray  # (ANCHORS, 2)


class Segment:
    """Keeps only small crops, so that memory does not grow with the size of the picture."""

    def __init__(self, frame: Frame, detection: Detection) -> None:
        self.time_s: list[float] = []
        self._detection, self._middle = detection, np.array(frame.size) / 2
        self._background = BackgroundTracker(frame, detection)
        self._hands = {
            index: HandTracker(frame, detection.hands[side], detection.distractors(side))
            for index, side in enumerate(SIDES)
            if side in detection.hands
        }
        self.add(frame)

    def add(self, frame: Frame) -> None:
        self.time_s.append(frame.time_s)
        if self._hands:
            self._background.add(frame)
        for tracker in self._hands.values():
            tracker.add(frame)

    def is_stationary(self) -> bool:
        """Whether the hands are still where the key frame showed them."""
        return bool(self._hands) and not any(tracker.has_drifted() for tracker in self._hands.values())

    def track(self) -> SegmentTracks:
        frames = len(self.time_s)
        camera, points = self._background.track() if self._hands else (still(frames), np.empty((0, 2)))
        seen, outlines = np.full((frames, 2, PARTS, 2), np.nan), np.full((2, OUTLINE_VERTICES, 2), np.nan)
        sure = np.zeros(2, bool)
        for index, tracker in self._hands.items():
            if (path := tracker.track(camera)) is not None:
                seen[:, index], outlines[index] = path.parts, path.outline
                sure[index] = self._detection.is_hand(SIDES[index], path.colour)
        anchors = np.full((ANCHORS, 2), np.nan)
        points = points[:: len(points) // ANCHORS + 1]
        anchors[: len(points)] = points
        centre = np.mean([hand.centre for hand in self._detection.hands.values()] or [self._middle], axis=0)
        return SegmentTracks(
            detection=self._detection,
            time_s=np.array(self.time_s),
            parts=apply(np.linalg.inv(camera), seen.reshape(frames, -1, 2)).reshape(seen.shape),
            last_seen=seen[-1],
            shake=apply(camera, centre[None])[:, 0] - centre,
            light=self._background.light() if self._hands else np.ones(frames),
            outlines=outlines,
            sure=sure,
            anchors=anchors,
        )
