import numpy as np
import pytest
import torch
from torch.nn import functional

from pdscope.models.kernels.graph import ChainProduct
from pdscope.models.pose_baselines import Conv1d, StGcn
from pdscope.models.spa_pta import SpaPta, chain_product, focal_loss


@pytest.fixture
def clips():
    torch.manual_seed(0)
    return torch.randn(4, 32, 7, 3)


def by_the_equations(network, clips):
    """Joint by joint and frame by frame, with the pooling last, as the paper has it."""
    joints = list(clips.unbind(2))
    for block in network.blocks:
        mixed = []
        for i in range(7):
            edges = [j - i + 1 for j in range(7) if abs(j - i) <= 1]
            strengths = block.strength[i, edges].softmax(0)
            mixed.append(
                sum(a * joints[i + e - 1] @ block.weight[i, e] for a, e in zip(strengths, edges, strict=True))
            )
        normal = block.norm(torch.stack(mixed).flatten(0, 2)).view(7, *clips.shape[:2], -1)
        joints = list(functional.leaky_relu(normal, 0.2))
    fused = []
    for i in range(7):
        parts = [joints[i]]
        for hop, squeeze in enumerate(network.fusion.squeezes, 1):
            ring = [joints[j] for j in range(7) if abs(j - i) == hop] or [0 * joints[i]]
            parts.append(torch.stack(ring).mean(0) @ squeeze[i])
        fused.append(torch.cat(parts, 2) @ network.fusion.fuse[i])
    return network.classify(torch.stack(fused).mean((0, 2)))


@pytest.mark.parametrize("accelerate", [False, True])
def test_logits_and_gradients_are_those_of_the_papers_equations(clips, accelerate):
    network, found = SpaPta(7, 3, 5, (8, 16), dropout=0, accelerate=accelerate).double(), []
    for block in network.blocks:
        block.strength.data.normal_()
    for run in network, lambda clips: by_the_equations(network, clips):
        logits = run(clips.double())
        found.append([logits, *torch.autograd.grad(logits.square().sum(), network.parameters())])
    torch.testing.assert_close(*found)


def test_the_in_place_chain_product_equals_the_einsum():
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((7, 6, 4), (7, 3, 4, 5))]
    outputs = ChainProduct.apply(*inputs), chain_product(*inputs)
    found = [[output, *torch.autograd.grad(output.square().sum(), inputs)] for output in outputs]
    torch.testing.assert_close(*found, atol=1e-3, rtol=1e-4)


def test_channels_are_squeezed_by_distance_and_one_is_always_kept():
    for options, widths in ({}, [115, 115, 1, 1, 1, 1]), ({"squeeze": (0.5, 0.5)}, [64, 64, 16, 8, 4, 2]):
        assert [each.shape[2] for each in SpaPta(7, 3, 2, **options).fusion.squeezes] == widths


def test_the_published_network_cannot_see_the_order_of_frames_and_its_baselines_can(clips):
    shuffled = clips[:, torch.randperm(32)]
    for network, blind in (
        (SpaPta(7, 3, 5), True),
        (StGcn(7, 3, 5, (8, 16), 0), False),
        (Conv1d(7, 3, 5, 0), False),
    ):
        assert torch.allclose(network.eval()(clips), network(shuffled), atol=1e-6) == blind


@pytest.mark.parametrize("accelerate", [False, True])
def test_dropout_drops_its_share_and_differs_from_step_to_step(clips, accelerate):
    block = SpaPta(7, 3, 2, dropout=0.2, accelerate=accelerate).blocks[0]
    first, second = (block(clips.flatten(0, 1).swapaxes(0, 1)) == 0 for _ in range(2))
    assert first.float().mean() == pytest.approx(0.2, abs=0.01)
    assert (first & second).float().mean() == pytest.approx(0.04, abs=0.01)


def test_attention_goes_to_the_arm_that_decides(clips):
    network = SpaPta(7, 3, 2, (16, 16), dropout=0)
    optimiser, labels = torch.optim.Adam(network.parameters(), 0.01), torch.arange(4) % 2
    clips *= 0.05
    clips[:, :, 6, 1] += 2.0 * labels[:, None] - 1
    for _ in range(30):
        optimiser.zero_grad()
        focal_loss(network(clips), labels, 0).backward()
        optimiser.step()
    attention = network.eval().attention(clips)
    assert attention.sum(2) == pytest.approx(np.ones((4, 32)), abs=1e-5)
    assert attention[..., 4:].sum(2).mean() > 0.7


def test_focal_loss():
    logits, labels = torch.tensor([[0.9, 0.1], [0.5, 0.5]]).log(), torch.tensor([0, 1])
    assert focal_loss(logits, labels, 0) == pytest.approx(functional.cross_entropy(logits, labels))
    assert focal_loss(logits, labels, 2) == pytest.approx(-(0.01 * np.log(0.9) + 0.25 * np.log(0.5)) / 2)
