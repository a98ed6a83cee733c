from itertools import count, islice
from types import SimpleNamespace

import pytest

from pdscope.video.ahead import read_ahead


def frames(numbers):
    return (SimpleNamespace(size=(3840, 2160), number=number) for number in numbers)


def test_frames_come_in_order_and_a_failure_after_them():
    def failing():
        yield from frames(range(30))
        raise OSError("the disk failed")

    ahead = read_ahead(failing())
    assert [frame.number for frame in islice(ahead, 30)] == list(range(30))
    with pytest.raises(OSError, match="the disk failed"):
        next(ahead)


def test_only_a_few_large_frames_are_read_ahead():
    numbers = count()
    ahead = read_ahead(frames(numbers))
    next(ahead)
    ahead.close()
    assert next(numbers) <= 13
