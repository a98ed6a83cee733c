import numpy as np
import pytest
import torch
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from torch.nn import functional

from pdscope.analyses.tremor_type import classical
from pdscope.analyses.tremor_type.learners import vote
from pdscope.models.pose_baselines import Conv1d, StGcn
from pdscope.models.spa_pta import SpaPta, focal_loss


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


def test_answers_and_gradients_are_those_of_the_papers_equations(clips):
    network, found = SpaPta(7, 3, 5, (8, 16), dropout=0).double(), []
    for block in network.blocks:
        block.strength.data.normal_()
    for run in network, lambda clips: by_the_equations(network, clips):
        logits = run(clips.double())
        found.append([logits, *torch.autograd.grad(logits.square().sum(), network.parameters())])
    torch.testing.assert_close(*found)


def test_channels_are_squeezed_by_distance_and_one_is_always_kept():
    assert [each.shape[2] for each in SpaPta(7, 3, 2).fusion.squeezes] == [115, 115, 1, 1, 1, 1]
    assert [each.shape[2] for each in SpaPta(7, 3, 2, squeeze=(0.5, 0.5)).fusion.squeezes] == [
        64,
        64,
        16,
        8,
        4,
        2,
    ]


def test_the_published_network_cannot_see_the_order_of_frames_and_its_baselines_can(clips):
    shuffled = clips[:, torch.randperm(32)]
    for network, blind in (
        (SpaPta(7, 3, 5), True),
        (StGcn(7, 3, 5, (8, 16), 0), False),
        (Conv1d(7, 3, 5, 0), False),
    ):
        assert torch.allclose(network.eval()(clips), network(shuffled), atol=1e-6) == blind


def test_dropout_drops_its_share_and_differs_from_step_to_step(clips):
    block = SpaPta(7, 3, 2, dropout=0.2).blocks[0]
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


def test_a_tie_of_votes_goes_to_the_likelier_class():
    assert vote(np.array([[0.5, 0.4, 0.1], [0.5, 0.4, 0.1], [0, 1, 0]])) == 0
    assert vote(np.array([[0.5, 0.05, 0.45], [0, 0.55, 0.45], [0.5, 0.05, 0.45], [0, 0.55, 0.45]])) == 1


def test_the_tree_and_the_svm_as_arrays_answer_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    labels = rng.choice([0, 1, 3], 90)
    known, new = (rng.normal(labels[:, None], 1, (90, 5)).astype(np.float32) for _ in range(2))
    tree = DecisionTreeClassifier(min_samples_leaf=2, random_state=0).fit(known, labels)
    shares = classical.tree_probabilities(classical.fit_tree(known, labels, 4), new)
    assert shares[:, [0, 1, 3]] == pytest.approx(tree.predict_proba(new))
    scale = StandardScaler().fit(known).transform
    machines = [SVC(gamma="auto", class_weight="balanced").fit(scale(known), labels == n) for n in (0, 3)]
    margins = [machine.decision_function(scale(new)) for machine in machines]
    shares = classical.svm_probabilities(classical.fit_svm(known, labels, 4), new)
    assert np.log(shares[:, 0] / shares[:, 3]) == pytest.approx(margins[0] - margins[1], abs=0.01)
    assert shares[:, 2].max() < 1e-9
