"""The scale of an average adult, projected by a pinhole camera at 10 px/cm at the trunk."""

from types import SimpleNamespace

import numpy as np
import pytest

from pdscope.pose.skeleton import HIPS, SHOULDERS
from pdscope.tremor.options import RecordingOptions
from pdscope.tremor.scale import find_scale

SIZE = np.array([1920, 1080])
DEPTH_CM = 0.8 * 1920 / 10
SIDEWAYS, FORWARDS = (1, 0, 0), (0, 0, -1)


def scale(arm=SIDEWAYS, hidden=(), hand_px=np.nan, **options):
    left = [*(np.array([16.75, 0, 0]) + np.outer([0, 29, 54, 63], arm)), (10, 50, 0)]
    cm = np.array([(0, -25, 0), *(np.multiply(joint, (side, 1, 1)) for joint in left for side in (1, -1))])
    body = np.column_stack([SIZE / 2 + 10 * DEPTH_CM * cm[:, :2] / (DEPTH_CM + cm[:, 2:]), np.ones(len(cm))])
    body[list(hidden), 2] = 0
    tracks = SimpleNamespace(size=SIZE, body=body[None], hand_length_px=np.full((1, 2), hand_px))
    return find_scale(tracks, 0, np.array([True]), RecordingOptions(**options))


@pytest.mark.parametrize(("hidden", "part"), [((), "trunk"), (HIPS, "shoulders")])
def test_a_hand_beside_the_body_is_taken_to_be_12_cm_in_front_of_it(hidden, part):
    found = scale(hidden=hidden)
    assert found.px_per_cm == pytest.approx(10 * DEPTH_CM / (DEPTH_CM - 12))
    assert found.source == f"{part}, population average"


def test_a_hand_that_reaches_for_the_camera_is_larger_and_less_certain():
    assert scale(FORWARDS).px_per_cm == pytest.approx(10 * DEPTH_CM / (DEPTH_CM - 63), rel=0.1)
    assert scale(FORWARDS).uncertainty > scale().uncertainty


def test_what_the_user_gives_comes_first():
    assert scale(trunk_cm=40).px_per_cm == pytest.approx(1.25 * scale().px_per_cm)
    assert scale(trunk_cm=40).uncertainty < scale().uncertainty
    assert (scale(px_per_cm=3).px_per_cm, scale(px_per_cm=3).uncertainty) == (3, 0)


def test_without_a_body_the_hand_gives_the_scale_or_nothing_does():
    assert scale(hidden=SHOULDERS, hand_px=370).px_per_cm == pytest.approx(20)
    assert scale(hidden=SHOULDERS) is None
