"""Train and apply any of the pose networks, on one thread, so that sums keep one order on any machine."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from pdscope.models.bundle import Weights, state_of, weights_of
from pdscope.models.settings import TrainingSettings
from pdscope.models.spa_pta import focal_loss
from pdscope.models.training import TrainingTask, train

_CLIPS_AT_ONCE = 32


def fit(
    build: Callable[..., nn.Module],
    X: np.ndarray,
    y: np.ndarray,
    gamma: float,
    settings: TrainingSettings,
    checkpoint: Path | None,
) -> Weights:
    clips, targets = torch.from_numpy(X), torch.from_numpy(y)

    def batches(rng: np.random.Generator) -> Iterator[np.ndarray]:
        # Even batches, since batch normalisation cannot take a last one of a single clip.
        count = min(-(-len(y) // settings.batch_size), len(y) // 2)
        yield from np.array_split(rng.permutation(len(y)), count)

    def loss(network: nn.Module, batch: np.ndarray) -> Tensor:
        device = next(network.parameters()).device
        return focal_loss(network(clips[batch].to(device)), targets[batch].to(device), gamma)

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # weight decay leaves unused weights so small that they slow every product
    try:
        task = TrainingTask(lambda: build(*X.shape[2:]), batches, loss)
        return weights_of(train(task, settings, checkpoint=checkpoint)[0].state_dict())
    finally:
        torch.set_flush_denormal(False)


@torch.no_grad()
def apply(
    function: Callable[[nn.Module, Tensor], Tensor], network: nn.Module, weights: Weights, X: np.ndarray
) -> np.ndarray:
    torch.set_num_threads(1)
    network.eval().load_state_dict(state_of(weights))
    return torch.cat([function(network, part) for part in torch.from_numpy(X).split(_CLIPS_AT_ONCE)]).numpy()
