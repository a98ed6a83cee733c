"""Write a magnified video that any player opens: upright 8-bit H.264, on the original's timestamps."""

from collections.abc import Callable, Iterator
from contextlib import closing
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import cv2

from pdscope.core.digests import digest
from pdscope.core.errors import InputError, Unmeasurable
from pdscope.core.files import atomic_write
from pdscope.core.problems import validated
from pdscope.core.threads import ordered_map
from pdscope.video.decode import Video, require_one_size
from pdscope.video.frame import Region
from pdscope.video.magnification import Magnification
from pdscope.video.magnify import Picture, magnify_pictures

SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv")
_TICK = Fraction(1, 90000)
# The fastest preset, with the sub-pixel motion and deblocking that slight movement needs.
_X264 = {"preset": "ultrafast", "crf": "18", "x264-params": "subme=1:deblock=0,0:keyint=60"}


def magnify(
    video: Path | str,
    output: Path | str,
    *,
    band: tuple[float, float] = (3, 7),
    gain: float = 4,
    capture_fps: float | None = None,
    force: bool = False,
    threads: int | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> int:
    """Make slight tremor visible, by Eulerian motion magnification. Measure sizes on the original only.

    Parameters
    ----------
    video, output : str or Path
        The video to read, and the .mp4, .mov, .m4v or .mkv file to write. Sound is left out.
    band : (float, float)
        The frequencies to magnify, in Hz.
    gain : float
        Small motion becomes 1 + `gain` times as large.
    capture_fps : float, optional
        The true frame rate of slow motion.
    force : bool
        Replace an `output` that is not a magnified copy of `video`.
    threads : int, optional
        All available cores by default. The result does not depend on it.
    progress : callable, optional
        Called with the fraction done.

    Returns
    -------
    int
        The number of frames written. If InputError is raised instead, `output` is left as it was.
    """
    video, output = Path(video), Path(output)
    settings = validated(Magnification, {"band": band, "gain": gain})
    if output.is_dir():
        raise InputError(f"{output} is a folder; name the video to write")
    if not video.is_file():
        raise InputError(f"{video}: there is no such file")
    if output.exists() and output.samefile(video):
        raise InputError(f"{output} is the video itself; give the magnified one another name")
    if output.exists() and output.stat().st_size and not force and not _is_magnified(output, video):
        raise InputError(f"{output} exists and is not a magnified copy of {video}; --force replaces it")
    threads = threads or cv2.getNumberOfCPUs()
    try:
        with atomic_write(output) as tmp_path:
            return write_magnified(video, tmp_path, settings, capture_fps, threads, progress)
    except Unmeasurable as reason:
        raise InputError(f"{video}: {reason}") from reason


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
    pictures = magnify_pictures(lambda: _whole_pictures(source, threads), source.fps, settings)
    first = next(pictures, None)
    if first is None:
        raise Unmeasurable("the file holds no frames that can be decoded")
    options = {} if output.suffix.lower() == ".mkv" else {"movflags": "faststart"}
    with av.open(output.absolute(), "w", options=options) as container:
        stream = _add_stream(container, source, first, settings)

        def encode(picture: Picture) -> float:
            frame, shown_s = picture.packed(), picture.time_s * source.slowdown
            frame.pts, frame.time_base = round(shown_s / _TICK), _TICK
            container.mux(stream.encode(frame))
            return shown_s

        encoded = ordered_map(encode, chain([first], pictures), workers=1, backlog=3 if threads > 1 else 0)
        with closing(encoded):  # the encoder's thread must stop before the container closes
            for count, shown_s in enumerate(encoded, 1):  # noqa: B007 (it is returned)
                progress(shown_s / max(source.stated_duration_s, 1e-3))
        container.mux(stream.encode())
    return count


def _is_magnified(video: Path, original: Path) -> bool:
    """Whether `write_magnified` made this file from that original, and so can make it again."""
    try:
        return _tags(video)[0].startswith(_mark(original))
    except (av.FFmpegError, IndexError):
        return False


def _mark(original: Path) -> str:
    return f"Motion magnified by pdscope from {digest(original)[:16]}"


def _whole_pictures(source: Video, threads: int) -> Iterator[Picture]:
    for frame in require_one_size(source.frames(min(threads, 2))):
        yield Picture.of(frame, Region.whole(frame.size, max(frame.size)), source.slowdown)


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
