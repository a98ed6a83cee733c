"""Read a video once: detect the subject on key frames, and track the hands between them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from pdscope.core.errors import Unmeasurable
from pdscope.core.sides import SIDES
from pdscope.core.threads import one_blas_thread, ordered_map
from pdscope.pose.skeleton import Joint, Skeleton
from pdscope.pose.subject import Box, HandLocation, SubjectTracker
from pdscope.tracking.joining import join_hands
from pdscope.tracking.segment import Segment
from pdscope.tracking.tracks import Tracks
from pdscope.video.decode import Video, require_one_size, select_frames
from pdscope.video.frame import Frame
from pdscope.video.options import TrackingOptions

_SHORTEST_S = 1.0  # between key frames, while the hands move
_LONGEST_S = (2.5, 6.0)  # while they stay in place: early on, and once several key frames have been seen
_MIN_FPS = 48  # of a faster video, some frames are skipped


def track(
    video: Path,
    options: TrackingOptions,
    threads: int | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Tracks:
    """Track both hands through a video. The result is the same for any number of threads."""
    threads = threads or cv2.getNumberOfCPUs()  # those that this process may use
    source, subject = Video(Path(video), options.capture_fps), SubjectTracker(options.box)
    log = _DecodeLog(source, options, progress)
    cv2.setNumThreads(1)  # the crops are too small to share out
    with closing(source.frames(threads, options.start)) as frames, one_blas_thread():
        decoded = log.record(require_one_size(frames))
        selected = select_frames(decoded, options.start, options.end, source.stride(_MIN_FPS))
        segments, workers = _segments(selected, subject, source.slowdown), min(threads - 1, 3)
        paths = list(ordered_map(Segment.track, segments, max(workers, 1), backlog=2 * workers))
    if not paths:
        raise Unmeasurable(f"there are no frames to assess: the video ends at {log.last_s:.1f} s")
    if all(path.detection.body is None and not path.detection.hands for path in paths):
        raise Unmeasurable("nobody is in view" if options.box is None else "nobody is in the box")
    movement, parts = join_hands(paths)
    return Tracks(
        size=np.array(log.size),
        fps=source.fps,
        slowdown=source.slowdown,
        duration_s=log.duration_s / source.slowdown,
        warnings=np.array([*_warnings(log.duration_s, source.stated_duration_s, subject, options.box)], str),
        time_s=np.concatenate([paths[0].time_s[:1], *(path.time_s[1:] for path in paths)]),
        movement=movement.astype(np.float32),
        shake=np.cumsum(np.vstack([[0, 0], *(np.diff(path.shake, axis=0) for path in paths)]), axis=0),
        light=np.cumsum(np.concatenate([[0], *(np.diff(np.log(path.light)) for path in paths)])),
        key_time_s=np.array([path.time_s[0] for path in paths]),
        body=np.array([_joints(path.detection.body) for path in paths], np.float32),
        hand_length_px=np.array([_hand_lengths(path.detection.hands) for path in paths], np.float32),
        parts=parts.astype(np.float32),
        outlines=np.array([path.outlines for path in paths], np.float32),
        sure=np.array([path.sure for path in paths]),
        anchors=np.array([path.anchors for path in paths], np.float32),
    )


class _DecodeLog:
    """Reports progress, and records the video's true size and duration as it is decoded."""

    def __init__(self, source: Video, options: TrackingOptions, progress: Callable[[float], None]) -> None:
        self._source, self._options, self._progress = source, options, progress
        self.size, self.last_s, self._read_all = (0, 0), 0.0, False

    def record(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        end, box = self._options.end or np.inf, self._options.box
        for frame in frames:
            if box is not None and (box[0] >= frame.size[0] or box[1] >= frame.size[1]):
                raise Unmeasurable("the box lies outside the picture, which is {} x {}".format(*frame.size))
            self.size, self.last_s = frame.size, frame.time_s
            self._progress(frame.time_s / max(min(end, self._source.stated_duration_s), 1e-3))
            yield frame
        self._read_all = True

    @property
    def duration_s(self) -> float:
        decoded = self.last_s + self._source.slowdown / self._source.fps
        return decoded if self._read_all else max(decoded, self._source.stated_duration_s)


def _segments(frames: Iterable[Frame], subject: SubjectTracker, slowdown: float) -> Iterator[Segment]:
    """Cut at key frames. Each segment ends with the frame on which the next begins."""
    shortest, segment, due, first = _SHORTEST_S * slowdown, None, 0.0, None
    for frame in frames:
        first = frame.time_s if first is None else first
        if segment is not None:
            segment.add(frame)
            if frame.time_s < due:
                continue
            longest = np.clip((segment.time_s[0] - first) / slowdown, *_LONGEST_S) * slowdown
            if frame.time_s < segment.time_s[0] + longest and segment.is_stationary():
                due += shortest / 2
                continue
            yield segment
        segment, due = Segment(frame, subject.detect(frame)), frame.time_s + shortest
    if segment is not None and len(segment.time_s) > 1:
        yield segment


def _joints(body: Skeleton | None) -> np.ndarray:
    return np.full((len(Joint), 3), np.nan) if body is None else np.c_[body.points, body.confidence]


def _hand_lengths(hands: dict[str, HandLocation]) -> list[float]:
    return [hands[side].measured_px if side in hands else np.nan for side in SIDES]


def _warnings(duration_s: float, stated_s: float, subject: SubjectTracker, box: Box | None) -> Iterator[str]:
    if duration_s < 0.9 * stated_s - 0.5:
        yield f"the file may be cut short: it states {stated_s:.1f} s, but holds {duration_s:.1f} s"
    if subject.multiple_people and box is None:
        yield "several people are in view: the largest and most central was measured, and a box picks another"
    if subject.jumps_s:
        yield f"the subject jumped at {subject.jumps_s[0]:.1f} s: check that it is one person throughout"
