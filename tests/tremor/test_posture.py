import numpy as np
import pytest

from pdscope.tremor.options import MeasurementSettings
from pdscope.tremor.posture import find_postures

RATE = 30


def spans(heights_cm, seconds, task):
    """The postures of a trembling hand that is held at each height in turn. Down is positive."""
    y = np.repeat(heights_cm, np.multiply(seconds, RATE)).astype(float)
    y += 2 * np.sin(2 * np.pi * 5 * np.arange(len(y)) / RATE)
    postures = find_postures(np.column_stack([0 * y, y]), RATE, task, MeasurementSettings())
    return [[(round(run.start / RATE), round(run.stop / RATE)) for run in posture] for posture in postures]


@pytest.mark.parametrize(("task", "first"), [("postural", (0, 4)), ("rest", (10, 14)), ("other", (4, 10))])
def test_the_task_chooses_the_highest_the_lowest_or_the_longest(task, first):
    found = spans([0, 25, 50], [4, 6, 4], task)
    assert (found[0], len(found)) == ([first], 3)


def test_a_return_to_the_same_place_is_the_same_posture_and_a_moment_is_none():
    assert spans([0, 30, 5], [4, 1, 4], "postural") == [[(0, 4), (5, 9)]]


def test_a_passing_posture_is_not_rated_though_it_is_the_highest():
    assert spans([30, 0], [20, 3], "postural") == [[(0, 20)], [(20, 23)]]
