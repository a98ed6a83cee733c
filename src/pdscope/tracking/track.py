"""Read a video once: find the subject on key frames, and follow the hands between them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from pdscope.core.errors import Unmeasurable
from pdscope.core.sides import SIDES
from pdscope.pose.skeleton import Joint
from pdscope.pose.subject import Subject
from pdscope.tracking.joining import join_hands
from pdscope.tracking.segment import Segment, SegmentPaths
from pdscope.tracking.tracks import Tracks
from pdscope.video.decode import Video
from pdscope.video.frame import Frame
from pdscope.video.options import TrackingOptions

_SHORTEST_S = 1.0  # between key frames, while the hands move
_LONGEST_S = (2.5, 6.0)  # while they stay in place: early on, and once several key frames have been seen
_ENOUGH_FPS = 48  # of a faster video, some frames are passed over


def track(
    video: Path,
    options: TrackingOptions,
    threads: int | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Tracks:
    """Follow both hands through a video. The result is the same for any number of threads."""
    threads = threads or cv2.getNumberOfCPUs()  # those that this process may use
    source, subject = Video(Path(video), options.capture_fps), Subject(options.box)
    window = _Window(source, options, progress)
    cv2.setNumThreads(1)  # the crops are too small to share out
    with closing(source.frames(threads, options.start)) as frames, threadpool_limits(1):
        segments = _segments(window.select(frames), subject, source.slowdown)
        paths = list(_follow_each(segments, threads))
    if not paths:
        raise Unmeasurable(f"there are no frames to assess: the video ends at {window.last_s:.1f} s")
    if all(path.sighting.body is None and not path.sighting.hands for path in paths):
        raise Unmeasurable("nobody is in view" if options.box is None else "nobody is in the box")
    movement, parts = join_hands(paths)
    return Tracks(
        size=np.array(window.size),
        fps=source.fps,
        slowdown=source.slowdown,
        duration_s=window.duration_s / source.slowdown,
        warnings=np.array([*window.warnings(), *_subject_warnings(subject, options)], str),
        time_s=np.concatenate([paths[0].time_s[:1], *(path.time_s[1:] for path in paths)]),
        movement=movement.astype(np.float32),
        shake=np.cumsum(np.vstack([[0, 0], *(np.diff(path.shake, axis=0) for path in paths)]), axis=0),
        light=np.cumsum(np.concatenate([[0], *(np.diff(np.log(path.light)) for path in paths)])),
        key_time_s=np.array([path.time_s[0] for path in paths]),
        body=np.array([_body(path) for path in paths], np.float32),
        hand_length_px=np.array([_hand_lengths(path) for path in paths], np.float32),
        parts=parts.astype(np.float32),
        outlines=np.array([path.outlines for path in paths], np.float32),
        sure=np.array([path.sure for path in paths]),
        anchors=np.array([path.anchors for path in paths], np.float32),
    )


class _Window:
    """Picks the frames between `start` and `end`, and notes what the video turned out to hold."""

    def __init__(self, source: Video, options: TrackingOptions, progress: Callable[[float], None]) -> None:
        self._source, self._options, self._progress = source, options, progress
        self.size, self.last_s, self._read_all = (0, 0), 0.0, False

    def select(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        start, end, box = self._options.start or 0, self._options.end or np.inf, self._options.box
        stride = max(int(self._source.fps // _ENOUGH_FPS), 1)
        for index, frame in enumerate(frames):
            if index == 0:
                self.size = frame.size
                if box is not None and (box[0] >= frame.size[0] or box[1] >= frame.size[1]):
                    raise Unmeasurable(
                        "the box lies outside the picture, which is {} x {}".format(*frame.size)
                    )
            if frame.size != self.size:
                raise Unmeasurable(f"the picture changes size at {frame.time_s:.1f} s")
            self.last_s = frame.time_s
            self._progress(frame.time_s / max(min(end, self._source.stated_duration_s), 1e-3))
            if frame.time_s > end:
                return
            if frame.time_s >= start and index % stride == 0:
                yield frame
        self._read_all = True

    @property
    def duration_s(self) -> float:
        decoded = self.last_s + self._source.slowdown / self._source.fps
        return decoded if self._read_all else max(decoded, self._source.stated_duration_s)

    def warnings(self) -> Iterator[str]:
        stated = self._source.stated_duration_s
        if self.duration_s < 0.9 * stated - 0.5:
            yield f"the file may be cut short: it states {stated:.1f} s, but holds {self.duration_s:.1f} s"


def _segments(frames: Iterable[Frame], subject: Subject, slowdown: float) -> Iterator[Segment]:
    """Cut at key frames. Each segment ends with the frame on which the next begins."""
    shortest, segment, due, first = _SHORTEST_S * slowdown, None, 0.0, None
    for frame in frames:
        first = frame.time_s if first is None else first
        if segment is not None:
            segment.add(frame)
            if frame.time_s < due:
                continue
            longest = np.clip((segment.time_s[0] - first) / slowdown, *_LONGEST_S) * slowdown
            if frame.time_s < segment.time_s[0] + longest and segment.is_settled():
                due += shortest / 2
                continue
            yield segment
        segment, due = Segment(frame, subject.sight(frame)), frame.time_s + shortest
    if segment is not None and len(segment.time_s) > 1:
        yield segment


def _follow_each(segments: Iterable[Segment], threads: int) -> Iterator[SegmentPaths]:
    """Follow segments while later ones are decoded, keeping only a few of them waiting."""
    waiting: deque[Future[SegmentPaths]] = deque()
    workers = min(threads - 1, 3)
    with ThreadPoolExecutor(max(workers, 1)) as pool:
        for segment in segments:
            waiting.append(pool.submit(segment.follow))
            if len(waiting) > 2 * workers:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def _body(path: SegmentPaths) -> np.ndarray:
    body = path.sighting.body
    return (
        np.full((len(Joint), 3), np.nan) if body is None else np.column_stack([body.points, body.confidence])
    )


def _hand_lengths(path: SegmentPaths) -> list[float]:
    hands = path.sighting.hands
    return [hands[side].apparent_px if side in hands else np.nan for side in SIDES]


def _subject_warnings(subject: Subject, options: TrackingOptions) -> Iterator[str]:
    if subject.has_company and options.box is None:
        yield "several people are in view: the largest and most central was measured, and a box picks another"
    if subject.jumps_s:
        yield f"the subject jumped at {subject.jumps_s[0]:.1f} s: check that it is one person throughout"
