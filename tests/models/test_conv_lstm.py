import colorsys

import numpy as np
import pytest
import torch

from benchmarks.severity_plain import plain_augment
from pdscope.models.augment import Augmentation
from pdscope.models.conv_lstm import ConvBlock, ConvLstm, fastest_dtype
from pdscope.models.kernels import pooled_conv
from pdscope.models.settings import AugmentationSettings


@pytest.fixture
def network():
    torch.manual_seed(0)
    network = ConvLstm(4).eval()
    for convolution in network.convolutions:
        torch.nn.init.normal_(convolution.bias, std=0.1)
    return network


@pytest.mark.parametrize("frames", [4, 33, 39])
def test_logits_and_gradients_are_those_of_plain_pytorch(network, frames):
    plain, clips, labels = ConvLstm(4, accelerate=False).eval(), torch.randn(2, frames, 32, 32, 3), [1, 3]
    plain.load_state_dict(network.state_dict())
    ours, theirs = network(list(clips)), plain(list(clips))
    for logits in ours, theirs:
        torch.nn.functional.cross_entropy(logits, torch.tensor(labels)).backward()
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=0)
    for own, other in zip(network.parameters(), plain.parameters(), strict=True):
        assert (own.grad - other.grad).norm() <= 1e-3 * other.grad.norm() + 1e-9


@pytest.mark.parametrize(("channels", "pool", "side"), [(3, 1, 9), (32, 2, 7)])
def test_the_fused_block_equals_the_plain_one(channels, pool, side):
    torch.manual_seed(1)
    block, clip = ConvBlock(channels, pool), torch.randn(35, side, side, channels, requires_grad=True)
    assert pooled_conv.supports(block) and not pooled_conv.supports(torch.nn.Conv3d(3, 64, 3))
    found = []
    for output in block(clip), block(clip, accelerate=False):
        found.append([output, *torch.autograd.grad((output**2).sum(), [clip, block.weight, block.bias])])
    torch.testing.assert_close(*found, atol=1e-3, rtol=1e-4)


@pytest.mark.optional
@pytest.mark.skipif(fastest_dtype(torch.device("cpu")) != torch.bfloat16, reason="this CPU has no bfloat16")
def test_bfloat16_stays_close(network):
    clip = [torch.randn(24, 32, 32, 3)]
    torch.testing.assert_close(network(clip, torch.bfloat16), network(clip), atol=0.02, rtol=0)


def test_a_prediction_does_not_depend_on_the_lengths_of_its_batch(network):
    clips = [torch.randn(frames, 32, 32, 3) for frames in (16, 41, 17, 8)]
    torch.testing.assert_close(network(clips), torch.cat([network([clip]) for clip in clips]))


@pytest.mark.parametrize("seed", range(6))
def test_augmentation_is_that_of_plain_pytorch(seed):
    rng = np.random.default_rng(seed)
    clip = rng.integers(256, size=(3, 32, 32, 3), dtype=np.uint8)
    draw = Augmentation.draw(AugmentationSettings(), rng)
    expected = plain_augment(torch.from_numpy(clip), draw).permute(1, 2, 3, 0)
    np.testing.assert_allclose(draw.apply(clip), expected, atol=1e-4)


def test_hue_turns_as_in_colorsys():
    clip = np.random.default_rng(0).integers(256, size=(1, 8, 8, 3), dtype=np.uint8)
    colours = [colorsys.rgb_to_hsv(*pixel) for pixel in clip.reshape(-1, 3) / 255]
    expected = [colorsys.hsv_to_rgb((hue - 0.1) % 1, *rest) for hue, *rest in colours]
    np.testing.assert_allclose(Augmentation(hue=-0.1).apply(clip).reshape(-1, 3), expected, atol=1e-5)


def test_one_draw_holds_for_a_whole_clip_so_a_still_hand_stays_still():
    rng = np.random.default_rng(0)
    still = rng.integers(256, size=(1, 32, 32, 3), dtype=np.uint8).repeat(5, 0)
    changed = Augmentation.draw(AugmentationSettings(), rng).apply(still)
    assert np.ptp(changed, axis=0).max() < 1e-6 and np.abs(changed - still / 255).mean() > 0.1
