"""The tremor-type models, and their table. Heavy libraries wait until a model is used."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self

import numpy as np

from pdscope.analyses.tremor_type.features import clip_summaries, node_clips, rhythm_descriptors
from pdscope.analyses.tremor_type.recipe import Recipe
from pdscope.models.bundle import state_of, weights_of
from pdscope.models.estimator import Estimator, Validation
from pdscope.models.svm import Svm
from pdscope.models.trees import DecisionTree

_CLIPS_AT_ONCE = 32


class TypeModel(Estimator):
    """An estimator of one clip's class. A recording's clips then vote."""

    fewest_classes = 1  # a participant who is left out may be the only one of the other class
    title: ClassVar[str]
    # X from a recording's clips, their rate and its task. Nothing in it is learnt from other recordings.
    features: ClassVar[Callable[[np.ndarray, float, str], np.ndarray]] = clip_summaries
    schedule: ClassVar[str | None] = None  # a network's group of settings in `tremor_type`
    clips_overlap: ClassVar[bool] = False
    rates_participants: ClassVar[bool] = False  # its features also serve the ParticipantClassifier
    ms_per_clip: ClassVar[float] = 0  # roughly, of one core in one epoch

    recipe: Recipe


class Network(TypeModel):
    """It keeps its last epoch, so nothing is chosen by looking at anyone held out.

    It runs on one thread, so that sums keep one order on any machine.
    """

    features = node_clips
    schedule = "baseline_training"
    focal: ClassVar[bool] = True  # focal loss for three classes or more, and otherwise cross-entropy

    @abstractmethod
    def build(self, nodes: int, inputs: int) -> Any:
        """The untrained torch module."""

    def fit(self, X: np.ndarray, y: np.ndarray, validation: Validation = None) -> Self:
        import torch

        from pdscope.models.spa_pta import focal_loss
        from pdscope.models.training import TrainingTask, train

        clips, targets, settings = torch.from_numpy(X), torch.from_numpy(y), self.recipe.training
        gamma = self.recipe.network.focal_gamma if self.focal and self.n_classes > 2 else 0

        def batches(rng: np.random.Generator) -> Iterator[np.ndarray]:
            # Even batches, since batch normalisation cannot take a last one of a single clip.
            count = min(-(-len(y) // settings.batch_size), len(y) // 2)
            yield from np.array_split(rng.permutation(len(y)), count)

        def loss(network: torch.nn.Module, batch: np.ndarray) -> torch.Tensor:
            device = next(network.parameters()).device
            return focal_loss(network(clips[batch].to(device)), targets[batch].to(device), gamma)

        task = TrainingTask(lambda: self.build(*X.shape[2:]), batches, loss)
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)  # weight decay leaves tiny weights, which would slow every product
        try:
            self.weights = weights_of(train(task, settings, checkpoint=self.checkpoint)[0].state_dict())
        finally:
            torch.set_flush_denormal(False)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self._apply(lambda network, clips: network(clips).softmax(1), X)

    def _apply(self, function: Callable[[Any, Any], Any], X: np.ndarray) -> np.ndarray:
        import torch

        torch.set_num_threads(1)
        network = self.build(*X.shape[2:]).eval()
        network.load_state_dict(state_of(self.weights))
        with torch.no_grad():
            parts = [function(network, part) for part in torch.from_numpy(X).split(_CLIPS_AT_ONCE)]
        return torch.cat(parts).numpy()


class PublishedSpaPta(Network):
    title = "SPA-PTA, as published"
    schedule = "training"
    ms_per_clip = 1.6

    def build(self, nodes: int, inputs: int) -> Any:
        from pdscope.models.spa_pta import SpaPta

        recipe, network = self.recipe, self.recipe.network
        squeeze = (network.short_squeeze, network.long_squeeze) if recipe.pcsf else None
        shape = nodes, inputs, self.n_classes, network.channels
        return SpaPta(*shape, network.dropout, squeeze, recipe.attention)

    def explain(self, X: np.ndarray) -> np.ndarray:
        """Attention, as (clips, frames, nodes)."""
        return self._apply(lambda network, clips: network.attention(clips), X)


class TemporalModel(Network):
    title = "SPA-PTA, temporal"
    features = rhythm_descriptors
    schedule = "temporal_training"
    clips_overlap = rates_participants = True
    focal = False
    ms_per_clip = 0.1  # for the five overlapping clips that take the place of one

    def build(self, nodes: int, inputs: int) -> Any:
        from pdscope.models.spa_pta import TemporalSpaPta

        return TemporalSpaPta(nodes, inputs, self.n_classes, self.recipe.network.dropout)


class StGcnModel(Network):
    title = "ST-GCN"
    ms_per_clip = 50

    def build(self, nodes: int, inputs: int) -> Any:
        from pdscope.models.pose_baselines import StGcn

        network = self.recipe.network
        return StGcn(nodes, inputs, self.n_classes, network.st_gcn_channels, network.dropout)


class Conv1dModel(Network):
    title = "1D CNN"
    ms_per_clip = 0.4

    def build(self, nodes: int, inputs: int) -> Any:
        from pdscope.models.pose_baselines import Conv1d

        return Conv1d(nodes, inputs, self.n_classes, self.recipe.network.dropout)


class TreeModel(TypeModel, DecisionTree):
    title = "Decision tree"


class SvmModel(TypeModel, Svm):
    title = "SVM"


MODELS: dict[str, type[TypeModel]] = {
    "spa_pta": PublishedSpaPta,
    "spa_pta_temporal": TemporalModel,
    "st_gcn": StGcnModel,
    "conv1d": Conv1dModel,
    "decision_tree": TreeModel,
    "svm": SvmModel,
}


def vote(proba: np.ndarray) -> int:
    """The class that most clips choose. A tie goes to the one with the higher mean probability."""
    votes = np.bincount(proba.argmax(axis=1), minlength=proba.shape[1])
    return int(np.argmax(np.where(votes == votes.max(), proba.mean(axis=0), -1)))
