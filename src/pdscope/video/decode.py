"""Stream a video through PyAV on its own timestamps."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np

from pdscope.core.errors import InputError, Unmeasurable
from pdscope.video.frame import Frame, Region
from pdscope.video.timing import NYQUIST_FPS, frame_rate

LONGEST_S = 2 * 3600  # as a player shows it
SIDES_PX = (64, 8192)  # up to 8K
_PROBED_PACKETS, _PROBED_FRAMES = 300, 30
_PROGRESSIVE = 1  # FFmpeg's field orders above this are interlaced
_TOO_LONG = f"the video is longer than the limit of {LONGEST_S // 3600} hours: cut out the part to assess"


class Video:
    """A video file. Its header's rate and frame count are never used, since they are often false."""

    def __init__(self, path: Path, capture_fps: float | None = None) -> None:
        self.path = path
        with self._open() as (container, stream):
            _require_usable_size(stream)
            stamps = _first_stamps(container, stream)
            if len(stamps) < 2 or stream.time_base is None:
                raise Unmeasurable("the file holds a single picture or no timed frames, not a video")
            shown_fps = frame_rate(stamps * float(stream.time_base))
            # AVI stores no presentation times. Reordered frames go by when they leave the decoder.
            self._by_decoding = container.format.name == "avi" and stream.codec_context.has_b_frames
            # Matroska states the time of its last frame, and the others a length.
            late = (container.start_time or 0) if "matroska" in container.format.name else 0
            self.stated_duration_s = max((container.duration or 0) - late, 0) / av.time_base
            if self.stated_duration_s > LONGEST_S:
                limit = int(stamps.min() + LONGEST_S / stream.time_base)
                container.seek(limit, stream=stream)
                if any((_stamp(packet) or 0) > limit for packet in container.demux(stream)):
                    raise Unmeasurable(_TOO_LONG)
        self.fps = capture_fps or shown_fps
        self.slowdown = self.fps / shown_fps  # seconds in a player for each real second
        if round(self.fps, 1) < NYQUIST_FPS:
            raise Unmeasurable(
                f"{self.fps:.3g} frames per second is too slow: the Nyquist limit is then "
                f"{self.fps / 2:.3g} Hz, and tremor of 7 Hz needs at least {NYQUIST_FPS} frames per second"
            )

    def frames(self, threads: int = 1, from_s: float | None = None) -> Generator[Frame]:
        """The frames in order. Time starts at the first one shown.

        Of those before `from_s`, only the ones since its key frame are decoded and given.
        """
        first = self._first_time() if from_s and not self._by_decoding else None
        with self._open() as (container, stream):
            stream.thread_type, stream.thread_count = "AUTO", threads
            pixel_aspect = float(stream.sample_aspect_ratio or 1)
            packets = container.demux(stream)
            if from_s and first is not None:
                packets = _from_key_frame(packets, first + from_s)
            latest, flipped = -np.inf, None
            for decoded in chain.from_iterable(packet.decode() for packet in packets):
                if self._by_decoding:
                    decoded.pts = decoded.dts
                if (time := decoded.time) is None or time <= latest:
                    time = max(latest + self.slowdown / self.fps, 0)
                first, latest = time if first is None else first, time
                if time - first > LONGEST_S:  # some files state no length
                    raise Unmeasurable(_TOO_LONG)
                flipped = _is_flipped(decoded) if flipped is None else flipped
                yield Frame(decoded, time - first, pixel_aspect, flipped)

    def stride(self, min_fps: float) -> int:
        """The largest step between frames that leaves at least `min_fps`, or 1."""
        return max(int(self.fps // min_fps), 1)

    def _first_time(self) -> float | None:
        with self._open() as (container, stream):
            return next((frame.time for frame in container.decode(stream)), None)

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
                if streams[0].codec_context is None:
                    raise Unmeasurable("the video is damaged, or in a format that FFmpeg cannot decode")
                yield container, streams[0]
        except (BlockingIOError, MemoryError):  # the machine's fault, so another try may succeed
            raise
        except av.FFmpegError as error:
            if isinstance(error, OSError):  # FFmpeg reports damage so too. A failing disk raises again here
                with self.path.open("rb") as file:
                    while file.read(2**20):
                        pass
            raise Unmeasurable(f"the file is damaged, cut short or not a video ({error.strerror})") from error


def select_frames(
    frames: Iterable[Frame], start: float | None, end: float | None, stride: int
) -> Iterator[Frame]:
    """One frame in `stride`, from `start` to `end` seconds. Decoding stops after `end`."""
    for index, frame in enumerate(frames):
        if end is not None and frame.time_s > end:
            return
        if frame.time_s >= (start or 0) and index % stride == 0:
            yield frame


def require_one_size(frames: Iterable[Frame]) -> Iterator[Frame]:
    """The same frames. Raises Unmeasurable at one whose size differs from the first's."""
    size = None
    for frame in frames:
        size = size or frame.size
        if frame.size != size:
            raise Unmeasurable(f"the picture changes size at {frame.time_s:.1f} s")
        yield frame


def _require_usable_size(stream: av.VideoStream) -> None:
    sides = stream.codec_context.width, stream.codec_context.height
    if all(sides) and not SIDES_PX[0] <= min(sides) <= max(sides) <= SIDES_PX[1]:
        message = "the picture is {} x {} pixels, and each side must be from {} to {}"
        raise Unmeasurable(message.format(*sides, *SIDES_PX))


def _stamp(timed: av.Packet | av.VideoFrame) -> int | None:
    return timed.dts if timed.pts is None else timed.pts


def _first_stamps(container: av.container.InputContainer, stream: av.VideoStream) -> np.ndarray:
    # A camcorder may give each field a packet, so interlaced frames are decoded to be counted.
    timed: Iterator[av.Packet | av.VideoFrame] = (
        islice(container.decode(stream), _PROBED_FRAMES)
        if stream.codec_context.field_order > _PROGRESSIVE
        else islice(container.demux(stream), _PROBED_PACKETS)
    )
    return np.array(list(set(map(_stamp, timed)) - {None}))


def _from_key_frame(packets: Iterator[av.Packet], time_s: float) -> Iterator[av.Packet]:
    """The packets from the last key frame before a time. Demuxing is exact, and seeking is not."""
    held: list[av.Packet] = []
    for packet in packets:
        reached = packet.pts is None or packet.pts * packet.time_base >= time_s
        if packet.is_keyframe and not reached:
            held.clear()
        held.append(packet)
        if reached:
            break
    return chain(held, packets)


def _is_flipped(decoded: av.VideoFrame) -> bool:
    """Whether players are told to mirror the picture, as some apps do with a front camera's."""
    if (matrix := decoded.side_data.get("DISPLAYMATRIX")) is None:
        return False
    return bool(np.linalg.det(np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2]) < 0)


def picture_at(video: Path, time_s: float) -> np.ndarray:
    """The upright RGB picture that a player shows at `time_s`."""
    with closing(Video(video, capture_fps=NYQUIST_FPS).frames(from_s=time_s)) as frames:
        for frame in frames:
            if frame.time_s >= time_s:
                break
        return frame.rgb(Region.whole(frame.size, max(frame.size)))
