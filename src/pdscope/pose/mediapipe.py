"""MediaPipe's bundled models. They run in static-image mode, so nothing is smoothed."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from pdscope.core.imports import postponed
from pdscope.pose.skeleton import HandLandmarks, Skeleton
from pdscope.video.frame import Frame, Region

with postponed("matplotlib", "matplotlib.pyplot"):  # over half of MediaPipe's import, and only for drawing
    from mediapipe.framework.formats.rect_pb2 import NormalizedRect
    from mediapipe.python.solution_base import SolutionBase
    from mediapipe.python.solutions.hands import Hands

# What gives the landmark model's region of interest: between the hips, and a point above the head.
BodyAxis = np.ndarray  # (2, 2) pixels

# MediaPipe's Pose joins these two graphs. Apart, they can list everyone, and find a body without a face.
_DETECTOR = """
input_stream: "image" output_stream: "people"
node { calculator: "PoseDetectionCpu" input_stream: "IMAGE:image" output_stream: "DETECTIONS:people" }
"""
_LANDMARKER = """
input_stream: "image" input_stream: "roi" output_stream: "joints" output_stream: "axis"
node {
  calculator: "PoseLandmarkByRoiCpu" input_stream: "IMAGE:image" input_stream: "ROI:roi"
  output_stream: "LANDMARKS:joints" output_stream: "AUXILIARY_LANDMARKS:axis"
}
"""
_JOINTS = [[0], [11], [12], [13], [14], [15], [16], [17, 19], [18, 20], [23], [24]]  # in `Joint` order
_HAND_POINTS = np.array([[15, 17, 19, 21], [16, 18, 20, 22]])  # wrist, little finger, index and thumb
_SQUARE = 2.5  # the side of the landmark model's region of interest, in lengths of the axis


class Body(NamedTuple):
    skeleton: Skeleton
    axis: BodyAxis  # as the landmark model refined it
    hands: np.ndarray  # (2 sides, 4 hand points, 3) of x, y and visibility


@contextmanager
def _silence() -> Iterator[None]:
    """MediaPipe's C++ logs to standard error as it loads, and has no switch for it."""
    sys.stderr.flush()
    saved, null = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(null)


@cache
def _model(graph: str | None) -> SolutionBase:
    if graph is None:
        return Hands(static_image_mode=True, model_complexity=1, min_detection_confidence=0.4)
    return SolutionBase(graph_config=graph, outputs=["people"] if graph == _DETECTOR else ["joints", "axis"])


def _run(graph: str | None, **inputs: Any) -> Any:
    with _silence():
        return SolutionBase.process(_model(graph), inputs)


def _pixels(landmarks: Any, region: Region) -> np.ndarray:
    return np.array([(region.x + p.x * region.width, region.y + p.y * region.height) for p in landmarks])


def find_people(frame: Frame, region: Region) -> list[BodyAxis]:
    """Everyone whose face shows in the region."""
    people = _run(_DETECTOR, image=frame.rgb(region)).people or []
    return [_pixels(person.location_data.relative_keypoints[:2], region) for person in people]


def find_body(frame: Frame, axis: BodyAxis, landmarker: SolutionBase | None = None) -> Body | None:
    """The landmarks in the ROI around an axis. A worker thread needs a `landmarker` of its own."""
    region, roi = _roi(frame, axis)
    inputs = {"image": frame.rgb(region), "roi": roi}
    found = landmarker.process(inputs) if landmarker else _run(_LANDMARKER, **inputs)
    if found.joints is None:
        return None
    marks = found.joints.landmark
    landmarks = np.column_stack([_pixels(marks, region), [mark.visibility for mark in marks]])
    points = np.array([landmarks[group, :2].mean(axis=0) for group in _JOINTS])
    in_view = ((points >= 0) & (points < frame.size)).all(axis=1)
    skeleton = Skeleton(points, landmarks[[group[0] for group in _JOINTS], 2] * in_view)
    return Body(skeleton, _pixels(found.axis.landmark, region), landmarks[_HAND_POINTS])


def new_landmarker() -> SolutionBase:
    """A model for one thread at a time. Make it on the main thread, and close it to free its memory."""
    whole = NormalizedRect(x_center=0.5, y_center=0.5, width=1, height=1)
    with _silence():
        model = _model.__wrapped__(_LANDMARKER)  # past the cache
        model.process({"image": np.zeros((8, 8, 3), np.uint8), "roi": whole})
    return model


def step_for_body(axis: BodyAxis) -> int:
    """The landmark model sees a body in 256 pixels, so it needs only one pixel in this many."""
    return Region.step_for(_SQUARE * float(np.linalg.norm(axis[1] - axis[0])), 320)


def _roi(frame: Frame, axis: BodyAxis) -> tuple[Region, NormalizedRect]:
    """The pixels that the landmark model needs, and its rotated region of interest within them."""
    up = axis[1] - axis[0]
    side = _SQUARE * float(np.linalg.norm(up))
    region = Region.around(axis[0], 0.7 * side, frame.size, step_for_body(axis))
    return region, NormalizedRect(
        x_center=(axis[0, 0] - region.x) / region.width,
        y_center=(axis[0, 1] - region.y) / region.height,
        width=side / region.width,
        height=side / region.height,
        rotation=np.arctan2(up[0], -up[1]),
    )


def find_hands(frame: Frame, region: Region) -> list[HandLandmarks]:
    """Up to two hands in the region. One that fills it is detected only after padding."""
    picture = frame.rgb(region)
    found = _run(None, image=picture)
    if not found.multi_hand_landmarks:
        margin = max(region.shape) // 4
        found = _run(None, image=np.pad(picture, [(margin, margin), (margin, margin), (0, 0)]))
        pad = margin * region.step
        region = Region(region.x - pad, region.y - pad, region.width + 2 * pad, region.height + 2 * pad)
    return [
        HandLandmarks(
            np.column_stack([_pixels(hand.landmark, region), [p.z * region.width for p in hand.landmark]]),
            is_left=side.classification[0].label == "Right",  # MediaPipe expects a selfie
        )
        for hand, side in zip(found.multi_hand_landmarks or [], found.multi_handedness or [], strict=True)
    ]
