import cv2
import numpy as np
import pytest
from scipy import ndimage

from pdscope.tracking.layer import Layer
from pdscope.tracking.warps import apply, double, halve, still

Y, X = np.mgrid[:96, :96]


def texture(seed):
    return 128 + 350 * ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=X.shape), 2.5)


def disc_over_pattern(shifts, light=1.0):
    """A textured disc that moves sideways over a still background of the same texture, shifted by SciPy."""
    frames = []
    for shift, gain in np.broadcast(shifts, light):
        cover = np.clip(20 - np.hypot(X - 48 - shift, Y - 48), 0, 1)
        frames.append(gain * (cover * ndimage.shift(texture(1), (0, shift)) + (1 - cover) * texture(2)))
    stack = np.clip(frames, 0, 255).round().astype(np.uint8)[:, None]
    return Layer.of(stack, (np.hypot(X - 48, Y - 48) < 22)[None])


def centre_path(warps):
    x = apply(warps, np.array([[48.0, 48.0]]))[:, 0, 0]
    return x - x[0]


@pytest.mark.parametrize("size", [0.3, 1, 12])
def test_a_layer_is_followed_to_a_fraction_of_a_pixel_over_a_pattern(size):
    shifts = size * np.sin(1.1 * np.arange(40))
    layer, room = disc_over_pattern(shifts), still(40)
    rough = layer.coarse_align(room, layer.spanning_tree(room), reach=4)
    assert centre_path(layer.refine(rough, (room,), rounds=3, stiffness=0.01)) == pytest.approx(
        shifts, abs=0.07
    )


def test_flicker_is_not_movement():
    layer = disc_over_pattern(0, light=1 + 0.1 * np.sin(np.arange(30)))
    assert np.abs(centre_path(layer.refine(still(30), rounds=2, stiffness=0.01))).max() < 0.03


def test_similar_frames_reach_every_frame_in_small_steps():
    shifts = 4 * np.sin(1.1 * np.arange(40))
    steps = disc_over_pattern(shifts).spanning_tree(still(40))
    assert sorted(steps[:, 1]) == list(range(1, 40))
    assert all(old in (0, *steps[:index, 1]) for index, old in enumerate(steps[:, 0]))
    assert np.abs(np.diff(shifts[steps])).max() < 0.25 * np.abs(np.diff(shifts)).max()


def test_warps_found_at_half_size_hold_at_full_size():
    turn = np.vstack([cv2.getRotationMatrix2D((30, 60), 4, 1), (0, 0, 1)])
    first = texture(1).clip(0, 255).astype(np.uint8)
    half = halve(np.stack([first, cv2.warpAffine(first, turn[:2], (96, 96))])[:, None])
    layer = Layer.of(half, np.pad(np.ones((1, 32, 32)), ((0, 0), (8, 8), (8, 8))))
    found, points = double(layer.refine(still(2), rounds=1, stiffness=0)), np.array([[30.0, 30], [60, 60]])
    assert apply(found, points)[1] == pytest.approx(apply(turn[None], points)[0], abs=0.15)
