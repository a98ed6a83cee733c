"""MediaPipe Pose on every frame of a video.

Key frames say where the subject is. The frames between are then independent of each other, so they can be
shared among threads, and a view that holds still adds no jitter of its own to the joints.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from queue import SimpleQueue

import cv2
import numpy as np

from pdscope.core.errors import Unmeasurable
from pdscope.pose.mediapipe import BodyAxis, BodyReader, step_for_body
from pdscope.pose.sequence import HAND_POINTS, PoseSequence
from pdscope.pose.skeleton import Joint
from pdscope.pose.subject import Box, Subject
from pdscope.video.decode import Video
from pdscope.video.frame import Frame, Region
from pdscope.video.magnification import Magnification
from pdscope.video.options import TrackingOptions

KEY_INTERVAL_S = 0.5
_ENOUGH_FPS = 29  # of a video at twice this rate or more, some frames are passed over
_VIEW_SLACK = 0.1  # the share of its length by which the body's axis moves before the view follows
_UNSEEN_PX, _MOST_PX = 960, 1920  # the longer side to magnify: if nobody is in the first frame, and at most
_MOST_THREADS = 8  # more than decoding can feed


def estimate_poses(
    video: Path, options: TrackingOptions, threads: int = 1, magnification: Magnification | None = None
) -> PoseSequence:
    """The subject's pose in each frame. The result is the same for any number of threads."""
    source = Video(Path(video), options.capture_fps)
    stride = max(int(source.fps // _ENOUGH_FPS), 1)
    cv2.setNumThreads(1)

    def read() -> Iterator[Frame]:
        return _between(source.frames(threads, options.start), options, stride)

    frames, step = read(), 1
    if magnification is not None:
        frames, step = _magnified(read, source.fps / stride, source.slowdown, options.box, magnification)
    x, y, width, height = np.divide(options.box or (0, 0, 0, 0), step).tolist()
    subject = Subject(options.box and (x, y, width, height))
    views = _views(frames, subject, KEY_INTERVAL_S * source.slowdown)
    time_s, joints, hands = map(np.array, zip(*_read_each(views, min(threads, _MOST_THREADS)), strict=True))
    if np.isnan(joints[..., 0]).all():
        raise Unmeasurable("no upper body is in view" if options.box is None else "nobody is in the box")
    hands[..., :2] *= step
    fps, time_s = source.fps / stride, time_s / source.slowdown
    return PoseSequence("mediapipe", fps, time_s, joints[..., :2] * step, joints[..., 2], hands)


def _between(frames: Iterable[Frame], options: TrackingOptions, stride: int) -> Iterator[Frame]:
    size = None
    for index, frame in enumerate(frames):
        if frame.time_s > (options.end or np.inf):
            break
        if frame.time_s >= (options.start or 0) and index % stride == 0:
            size = size or frame.size
            if frame.size != size:
                raise Unmeasurable(f"the picture changes size at {frame.time_s:.1f} s")
            yield frame
    if size is None:
        raise Unmeasurable("there are no frames between start and end")


def _magnified(
    read: Callable[[], Iterator[Frame]], fps: float, slowdown: float, box: Box | None, settings: Magnification
) -> tuple[Iterator[Frame], int]:
    """Magnified frames with no more pixels than the model can use, and the factor by which they shrank."""
    from pdscope.video.magnify import Picture, magnify  # numba takes a while to load

    frames = read()
    first = next(frames)
    body = Subject(box).locate(first)
    longest = _UNSEEN_PX if body is None else -(-max(first.size) // step_for_body(body[1]))
    region, unread = Region.whole(first.size, min(longest, _MOST_PX)), [chain([first], frames)]
    pictures = magnify(
        lambda: (Picture.of(frame, region, slowdown) for frame in (unread.pop() if unread else read())),
        fps,
        settings,
    )
    return (Frame(picture.packed(), picture.time_s * slowdown, 1) for picture in pictures), region.step


def _views(
    frames: Iterable[Frame], subject: Subject, interval_s: float
) -> Iterator[tuple[Frame, BodyAxis | None]]:
    """Each frame, with where to look in it."""
    view, due = None, 0.0
    for frame in frames:
        if frame.time_s >= due:
            body, due = subject.locate(frame), frame.time_s + interval_s
            if body is None:
                view = None
            elif view is None or np.abs(body[1] - view).max() > _VIEW_SLACK * np.hypot(*(view[1] - view[0])):
                view = body[1]
        yield frame, view


_Row = tuple[float, np.ndarray, np.ndarray]


def _read_each(views: Iterable[tuple[Frame, BodyAxis | None]], threads: int) -> Iterator[_Row]:
    readers: SimpleQueue[BodyReader] = SimpleQueue()

    def read(frame: Frame, view: BodyAxis | None) -> _Row:
        reader = readers.get()
        try:
            found = None if view is None else reader.read(frame, view)
        finally:
            readers.put(reader)
        joints = np.full((len(Joint), 3), (np.nan, np.nan, 0), np.float32)
        hands = np.full((2, len(HAND_POINTS), 3), (np.nan, np.nan, 0), np.float32)
        if found is not None:
            joints[:, :2], joints[:, 2], hands[:] = found[0].points, found[0].confidence, found[1]
        return frame.time_s, joints, hands

    waiting: deque[Future[_Row]] = deque()
    with ExitStack() as stack:
        for _ in range(threads):
            readers.put(stack.enter_context(closing(BodyReader())))
        pool = stack.enter_context(ThreadPoolExecutor(threads))
        for frame, view in views:
            waiting.append(pool.submit(read, frame, view))
            if len(waiting) > 4 * (threads - 1):  # given one thread, decoding waits for the model
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
