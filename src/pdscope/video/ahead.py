"""Decode in a thread of its own, so that the decoder does not idle while a frame is being used."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from math import prod

from pdscope.video.frame import Frame

_PIXELS_AHEAD = 48 * 1920 * 1080  # 150 MB


def read_ahead(frames: Iterator[Frame]) -> Generator[Frame]:
    """The same frames. Close it before `frames`, which its thread may still be reading."""
    decoder = ThreadPoolExecutor(1)
    try:
        waiting = deque([decoder.submit(next, frames, None)])
        while (frame := waiting.popleft().result()) is not None:
            while len(waiting) < min(_PIXELS_AHEAD / prod(frame.size), 100):
                waiting.append(decoder.submit(next, frames, None))
            yield frame
    finally:
        decoder.shutdown(cancel_futures=True)
