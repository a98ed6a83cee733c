"""MediaPipe Pose on every frame of a video.

The subject's region of interest (ROI) is updated only on key frames. The frames between are then independent
of each other, so they can be shared among threads, and a fixed ROI adds no jitter of its own to the joints.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from queue import SimpleQueue

import cv2
import numpy as np

from pdscope.core.errors import Unmeasurable
from pdscope.core.threads import ordered_map
from pdscope.pose.mediapipe import BodyAxis, find_body, new_landmarker, step_for_body
from pdscope.pose.sequence import HAND_POINTS, PoseSequence, missing_points
from pdscope.pose.skeleton import Joint
from pdscope.pose.subject import Box, SubjectTracker
from pdscope.video.decode import Video, require_one_size, select_frames
from pdscope.video.frame import Frame, Region
from pdscope.video.magnification import Magnification
from pdscope.video.options import TrackingOptions

KEY_INTERVAL_S = 0.5
_MIN_FPS = 29  # of a video at twice this rate or more, some frames are skipped
_ROI_SLACK = 0.1  # the share of its length by which the body's axis moves before the ROI follows
_DEFAULT_PX, _MAX_PX = 960, 1920  # the longer side to magnify: if nobody is in the first frame, and at most
_MAX_THREADS = 8  # more than decoding can feed


def estimate_poses(
    video: Path, options: TrackingOptions, threads: int = 1, magnification: Magnification | None = None
) -> PoseSequence:
    """The subject's pose in each frame. The result is the same for any number of threads."""
    source = Video(Path(video), options.capture_fps)
    stride = source.stride(_MIN_FPS)
    cv2.setNumThreads(1)

    def read() -> Iterator[Frame]:
        window = select_frames(source.frames(threads, options.start), options.start, options.end, stride)
        frames = require_one_size(window)
        if (first := next(frames, None)) is None:
            raise Unmeasurable("there are no frames between start and end")
        return chain([first], frames)

    frames, step = read(), 1
    if magnification is not None:
        frames, step = _magnified(read, source.fps / stride, source.slowdown, options.box, magnification)
    x, y, width, height = np.divide(options.box or (0, 0, 0, 0), step).tolist()
    subject = SubjectTracker(options.box and (x, y, width, height))
    rois = _with_rois(frames, subject, KEY_INTERVAL_S * source.slowdown)
    time_s, joints, hands = map(np.array, zip(*_landmarks(rois, min(threads, _MAX_THREADS)), strict=True))
    if np.isnan(joints[..., 0]).all():
        raise Unmeasurable("no upper body is in view" if options.box is None else "nobody is in the box")
    hands[..., :2] *= step
    fps, time_s = source.fps / stride, time_s / source.slowdown
    return PoseSequence("mediapipe", fps, time_s, joints[..., :2] * step, joints[..., 2], hands)


def _magnified(
    read: Callable[[], Iterator[Frame]], fps: float, slowdown: float, box: Box | None, settings: Magnification
) -> tuple[Iterator[Frame], int]:
    """Magnified frames with no more pixels than the model can use, and the factor by which they shrank."""
    from pdscope.video.magnify import Picture, magnify_pictures  # numba takes a while to load

    frames = read()
    first = next(frames)
    body = SubjectTracker(box).locate(first)
    longest = _DEFAULT_PX if body is None else -(-max(first.size) // step_for_body(body.axis))
    region, unread = Region.whole(first.size, min(longest, _MAX_PX)), [chain([first], frames)]

    def original() -> Iterator[Picture]:
        return (Picture.of(frame, region, slowdown) for frame in (unread.pop() if unread else read()))

    pictures = magnify_pictures(original, fps, settings)
    return (Frame(picture.packed(), picture.time_s * slowdown, 1) for picture in pictures), region.step


def _with_rois(
    frames: Iterable[Frame], subject: SubjectTracker, interval_s: float
) -> Iterator[tuple[Frame, BodyAxis | None]]:
    """Each frame, with the body axis that gives its ROI."""
    axis, due = None, 0.0
    for frame in frames:
        if frame.time_s >= due:
            body, due = subject.locate(frame), frame.time_s + interval_s
            if body is None:
                axis = None
            elif axis is None or np.abs(body.axis - axis).max() > _ROI_SLACK * np.hypot(*(axis[1] - axis[0])):
                axis = body.axis
        yield frame, axis


_Row = tuple[float, np.ndarray, np.ndarray]


def _landmarks(rois: Iterable[tuple[Frame, BodyAxis | None]], threads: int) -> Iterator[_Row]:
    landmarkers: SimpleQueue = SimpleQueue()

    def read(item: tuple[Frame, BodyAxis | None]) -> _Row:
        (frame, axis), landmarker = item, landmarkers.get()
        try:
            body = None if axis is None else find_body(frame, axis, landmarker)
        finally:
            landmarkers.put(landmarker)
        joints, hands = missing_points(len(Joint)), missing_points(2, len(HAND_POINTS))
        if body is not None:
            frontal = body.skeleton.facing_camera()
            joints[:, :2], joints[:, 2] = frontal.points, frontal.confidence
            hands[:] = body.hands if frontal is body.skeleton else body.hands[::-1]
        return frame.time_s, joints, hands

    with ExitStack() as stack:
        for _ in range(threads):
            landmarkers.put(stack.enter_context(new_landmarker()))
        # Given one thread, decoding waits for the model.
        yield from ordered_map(read, rois, threads, backlog=4 * (threads - 1))
