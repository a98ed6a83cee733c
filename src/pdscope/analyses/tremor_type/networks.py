"""The four networks, on the training loop that every study shares."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from pdscope.analyses.tremor_type.recipe import Recipe
from pdscope.models.bundle import Weights, state_of, weights_of
from pdscope.models.pose_baselines import Conv1d, StGcn
from pdscope.models.spa_pta import SpaPta, TemporalSpaPta, focal_loss
from pdscope.models.training import Lesson, train

_CLIPS_AT_ONCE = 32


def build(recipe: Recipe, inputs: np.ndarray, classes: int) -> nn.Module:
    shape, network = (inputs.shape[2], inputs.shape[3], classes), recipe.network
    if recipe.model == "st_gcn":
        return StGcn(*shape, network.st_gcn_channels, network.dropout)
    if recipe.model == "conv1d":
        return Conv1d(*shape, network.dropout)
    if recipe.model == "spa_pta_temporal":
        return TemporalSpaPta(*shape, network.dropout)
    squeeze = (network.short_squeeze, network.long_squeeze) if recipe.pcsf else None
    return SpaPta(*shape, network.channels, network.dropout, squeeze, recipe.attention)


def fit(
    recipe: Recipe, inputs: np.ndarray, labels: np.ndarray, classes: int, checkpoint: Path | None = None
) -> Weights:
    """The network after its last epoch: nothing is chosen by looking at anyone held out."""
    clips, targets = torch.from_numpy(inputs), torch.from_numpy(labels)
    gamma = recipe.network.focal_gamma if classes > 2 and recipe.model != "spa_pta_temporal" else 0

    def batches(rng: np.random.Generator) -> Iterator[np.ndarray]:
        # Even batches, since batch normalisation cannot take a last one of a single clip.
        count = min(-(-len(labels) // recipe.training.batch_size), len(labels) // 2)
        yield from np.array_split(rng.permutation(len(labels)), count)

    def loss(network: nn.Module, batch: np.ndarray) -> Tensor:
        device = next(network.parameters()).device
        return focal_loss(network(clips[batch].to(device)), targets[batch].to(device), gamma)

    torch.set_num_threads(1)  # sums then come in one order, whatever the number of cores
    torch.set_flush_denormal(True)  # weight decay leaves unused weights so small that they slow every product
    lesson = Lesson(lambda: build(recipe, inputs, classes), batches, loss)
    try:
        return weights_of(train(lesson, recipe.training, checkpoint=checkpoint)[0].state_dict())
    finally:
        torch.set_flush_denormal(False)


def predict(
    recipe: Recipe, weights: Weights, inputs: np.ndarray, classes: int
) -> tuple[np.ndarray, np.ndarray | None]:
    """Each clip's probabilities and, from a network that has it, its attention by frame and node."""
    torch.set_num_threads(1)
    network = build(recipe, inputs, classes).eval()
    network.load_state_dict(state_of(weights))

    def over_clips(function: Callable[[Tensor], Tensor]) -> np.ndarray:
        with torch.no_grad():
            return torch.cat(
                [function(part) for part in torch.from_numpy(inputs).split(_CLIPS_AT_ONCE)]
            ).numpy()

    attention = over_clips(network.attention) if isinstance(network, SpaPta) else None
    return over_clips(lambda clips: network(clips).softmax(1)), attention
