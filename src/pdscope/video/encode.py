"""Write a magnified video that any player opens: upright 8-bit H.264, on the original's timestamps."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import cv2

from pdscope.core.digests import digest
from pdscope.core.errors import InputError, Unmeasurable
from pdscope.video.decode import Video
from pdscope.video.frame import Region
from pdscope.video.magnification import Magnification
from pdscope.video.magnify import Picture, magnify

SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv")
_TICK = Fraction(1, 90000)
# The fastest preset, with the sub-pixel motion and deblocking that slight movement needs.
_X264 = {"preset": "ultrafast", "crf": "18", "x264-params": "subme=1:deblock=0,0:keyint=60"}


def write_magnified(
    video: Path,
    output: Path,
    settings: Magnification,
    capture_fps: float | None = None,
    threads: int = 1,
    progress: Callable[[float], None] = lambda share: None,
) -> int:
    """Write every frame, without sound, and count them. The bytes are the same for any number of threads."""
    if output.suffix.lower() not in SUFFIXES:
        raise InputError(f"the magnified video's name must end in one of {', '.join(SUFFIXES)}")
    source = Video(video, capture_fps)
    cv2.setNumThreads(1)
    pictures = magnify(lambda: _whole_pictures(source, threads), source.fps, settings)
    first = next(pictures, None)
    if first is None:
        raise Unmeasurable("the file holds no frames that can be decoded")
    options = {} if output.suffix.lower() == ".mkv" else {"movflags": "faststart"}
    with av.open(output.absolute(), "w", options=options) as container:
        stream = _add_stream(container, source, first, settings)

        def encode(picture: Picture) -> None:
            frame = picture.packed()
            frame.pts, frame.time_base = round(picture.time_s * source.slowdown / _TICK), _TICK
            container.mux(stream.encode(frame))

        with ThreadPoolExecutor(1) as encoder:
            encoding: list[Future[None]] = []
            for count, picture in enumerate(chain([first], pictures), 1):  # noqa: B007 (it is returned)
                encoding.append(encoder.submit(encode, picture))
                if len(encoding) > (3 if threads > 1 else 0):
                    encoding.pop(0).result()
                progress(picture.time_s * source.slowdown / max(source.stated_duration_s, 1e-3))
            for future in encoding:
                future.result()
        container.mux(stream.encode())
    return count


def is_magnified(video: Path, original: Path) -> bool:
    """Whether `write_magnified` made this file from that original, and so can make it again."""
    try:
        return _tags(video)[0].startswith(_mark(original))
    except (av.FFmpegError, IndexError):
        return False


def _mark(original: Path) -> str:
    return f"Motion magnified by pdscope from {digest(original)[:16]}"


def _whole_pictures(source: Video, threads: int) -> Iterator[Picture]:
    size = None
    for frame in source.frames(min(threads, 2)):
        size = size or frame.size
        if frame.size != size:
            raise Unmeasurable(f"the picture changes size at {frame.time_s:.1f} s")
        yield Picture.of(frame, Region.whole(size, max(size)), source.slowdown)


def _tags(video: Path) -> tuple[str, dict[str, int]]:
    """A video's comment, and how its colours are to be shown."""
    with av.open(video.absolute(), options={"protocol_whitelist": "file"}, metadata_errors="ignore") as file:
        codec = file.streams.video[0].codec_context
        names = ["color_primaries", "color_trc"]
        if codec.format is not None and not codec.format.is_rgb:
            names += ["colorspace", "color_range"]
        comment = file.metadata.get("comment") or file.metadata.get("COMMENT", "")
        return comment, {name: getattr(codec, name) for name in names}


def _add_stream(
    container: av.container.OutputContainer, source: Video, first: Picture, settings: Magnification
) -> av.VideoStream:
    comment, colours = _tags(source.path)
    mark = "{}: {:g}-{:g} Hz, gain {:g}".format(_mark(source.path), *settings.band, settings.gain)
    container.metadata["comment"] = f"{mark}. {comment}" if "pdscope" in comment else mark
    rate = Fraction(source.fps / source.slowdown).limit_denominator(1001)
    stream = container.add_stream("libx264", rate, _X264)
    stream.height, stream.width = first.luma.shape
    stream.pix_fmt, stream.codec_context.time_base = "yuv420p", _TICK
    stream.codec_context.thread_count = 1
    for name, value in colours.items():
        setattr(stream.codec_context, name, value)
    return stream
