"""Stream a video through PyAV on its own timestamps."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

import av
import numpy as np

from pdscope.errors import InputError, Unmeasurable
from pdscope.video.frame import Frame, Region
from pdscope.video.timing import frame_rate

NYQUIST_FPS = 14  # twice the 7 Hz that parkinsonian tremor reaches
_PROBED_PACKETS = 300


class Video:
    """A video file. Its header's rate and frame count are never used, since they are often false."""

    def __init__(self, path: Path, capture_fps: float | None = None) -> None:
        self.path = path
        with self._open() as (container, stream):
            packets = islice(container.demux(stream), _PROBED_PACKETS)
            stamps = {p.dts if p.pts is None else p.pts for p in packets} - {None}
            if len(stamps) < 2 or stream.time_base is None:
                raise Unmeasurable("the file holds a single picture or no timed frames, not a video")
            shown_fps = frame_rate(np.array(list(stamps)) * float(stream.time_base))
            self.stated_duration_s = (container.duration or 0) / av.time_base
        self.fps = capture_fps or shown_fps
        self.slowdown = self.fps / shown_fps  # seconds in a player for each real second
        if round(self.fps, 1) < NYQUIST_FPS:
            raise Unmeasurable(
                f"{self.fps:.3g} frames per second is too slow: the Nyquist limit is then "
                f"{self.fps / 2:.3g} Hz, and tremor of 7 Hz needs at least {NYQUIST_FPS} frames per second"
            )

    def frames(self, threads: int = 1) -> Generator[Frame]:
        """Every frame in order. Time starts at the first one shown."""
        with self._open() as (container, stream):
            stream.thread_type, stream.thread_count = "AUTO", threads
            pixel_aspect = float(stream.sample_aspect_ratio or 1)
            first, latest = None, -np.inf
            for decoded in container.decode(stream):
                time = decoded.time
                if time is None or time <= latest:  # AVI stores no presentation times
                    time = max(latest + self.slowdown / self.fps, 0)
                first, latest = time if first is None else first, time
                yield Frame(decoded, time - first, pixel_aspect)

    @contextmanager
    def _open(self) -> Iterator[tuple[av.container.InputContainer, av.VideoStream]]:
        if not self.path.is_file():
            raise InputError(f"{self.path}: there is no such file")
        if self.path.stat().st_size == 0:
            raise Unmeasurable("the file is empty")
        try:
            # An absolute path is never taken for a URL, and a playlist may not name one.
            options = {"protocol_whitelist": "file"}
            with av.open(self.path.absolute(), options=options, metadata_errors="ignore") as container:
                cover_art = av.stream.Disposition.attached_pic
                streams = [s for s in container.streams.video if not s.disposition & cover_art]
                if not streams:
                    raise Unmeasurable("the file holds no video, only sound or data")
                yield container, streams[0]
        except (av.InvalidDataError, av.EOFError, av.DecoderNotFoundError, av.PatchWelcomeError) as error:
            raise Unmeasurable(f"the file is damaged, cut short or not a video ({error.strerror})") from error


def picture_at(video: Path, time_s: float) -> np.ndarray:
    """The upright RGB picture that a player shows at `time_s`."""
    with closing(Video(video, capture_fps=NYQUIST_FPS).frames()) as frames:
        for frame in frames:
            if frame.time_s >= time_s:
                break
        return frame.rgb(Region.whole(frame.size, max(frame.size)))
