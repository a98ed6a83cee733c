"""The skin model and the two trackers, on a skin-coloured disc before a bluish pattern."""

import av
import numpy as np
import pytest
from scipy import ndimage

from pdscope.pose.subject import Detection, HandLocation
from pdscope.tracking.camera import BackgroundTracker
from pdscope.tracking.hand import HandTracker
from pdscope.tracking.skin import segment_hand
from pdscope.tracking.warps import apply, still
from pdscope.video.frame import Frame, Region

Y, X = np.mgrid[:240, :320]
CENTRE, RADIUS = np.array([160.0, 120.0]), 26
HAND = HandLocation(CENTRE, CENTRE + np.array([0, RADIUS]), length_px=64)
SHADES = [1 + 1.5 * ndimage.gaussian_filter(np.random.default_rng(n).normal(size=X.shape), 3) for n in (1, 2)]
WAVE = np.sin(1.1 * np.arange(20))


def frame(hand_px=0.0, wall_px=0.0, colour=(190, 140, 110)):
    """The hand and the wall, each shifted sideways."""
    cover = np.clip(RADIUS - np.hypot(X - CENTRE[0] - hand_px, Y - CENTRE[1]), 0, 1)[..., None]
    hand, wall = (
        ndimage.shift(shade, (0, shift), mode="mirror")[..., None]
        for shade, shift in zip(SHADES, (hand_px, wall_px), strict=True)
    )
    rgb = cover * hand * colour + (1 - cover) * wall * (100, 120, 160)
    return Frame(av.VideoFrame.from_ndarray(rgb.clip(0, 255).astype(np.uint8), "rgb24"), 0, 1)


def fed(tracker, frames):
    for each in frames:
        tracker.add(each)
    return tracker


def test_skin_is_segmented_and_another_colour_is_not():
    whole, disc = Region(0, 0, 320, 240), np.hypot(X - CENTRE[0], Y - CENTRE[1]) < RADIUS
    _, mask = segment_hand(frame().yuv(whole), HAND, [])
    assert (mask & disc).sum() / (mask | disc).sum() > 0.9
    assert segment_hand(frame(colour=(60, 170, 80)).yuv(whole), HAND, []) is None


def test_the_cameras_shake_is_taken_from_the_background_and_not_from_the_hand():
    frames = [frame(hand_px=-5 * shift, wall_px=2 * shift) for shift in WAVE]
    warps, points = fed(BackgroundTracker(frames[0], Detection(None, {"left": HAND})), frames).track()
    assert apply(warps, CENTRE[None])[:, 0] - CENTRE == pytest.approx(np.outer(WAVE, (2, 0)), abs=0.1)
    assert np.hypot(*(points - CENTRE).T).min() > RADIUS


@pytest.mark.parametrize("size", [0.5, 6])
def test_a_hands_parts_are_tracked_to_a_fraction_of_a_pixel(size):
    frames = [frame(size * shift) for shift in WAVE]
    tracker = fed(HandTracker(frames[0], HAND, []), frames)
    assert not tracker.has_drifted()
    parts = tracker.track(still(len(frames))).parts
    assert np.median(parts - parts[0], axis=1) == pytest.approx(np.outer(WAVE, (size, 0)), abs=0.15)


def test_a_hand_that_leaves_has_drifted_and_is_lost():
    frames = [frame(), frame(), *[frame(300)] * 12]
    tracker = fed(HandTracker(frames[0], HAND, []), frames)
    assert tracker.has_drifted()
    assert np.isfinite(tracker.track(still(14)).parts[:, 0, 0]).tolist() == [True] * 2 + [False] * 12
