"""The tremor-type models, and their table. Heavy libraries wait until a model is used."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from pdscope.analyses.tremor_type.features import clip_summaries, node_clips, rhythm_descriptors
from pdscope.analyses.tremor_type.recipe import Recipe
from pdscope.models.estimator import Estimator, Validation
from pdscope.models.svm import Svm
from pdscope.models.trees import DecisionTree


class TypeModel(Estimator):
    """An estimator of one clip's class. A recording's clips then vote."""

    fewest_classes = 1  # a participant who is left out may be the only one of the other class
    title: ClassVar[str]
    # X from a recording's clips, their rate and its task. Nothing in it is learnt from other recordings.
    features: ClassVar[Callable[[np.ndarray, float, str], np.ndarray]] = clip_summaries
    schedule: ClassVar[str | None] = None  # a network's group of settings in `tremor_type`
    clips_overlap: ClassVar[bool] = False
    rates_participants: ClassVar[bool] = False  # its features also serve the ParticipantClassifier

    recipe: Recipe

    def ms_per_clip(self) -> float:
        """Roughly, of one core in one epoch."""
        return 0


class Network(TypeModel):
    """It keeps its last epoch, so nothing is chosen by looking at anyone held out."""

    features = node_clips
    schedule = "baseline_training"

    @abstractmethod
    def build(self, nodes: int, inputs: int) -> Any:
        """The untrained torch module."""

    @property
    def focal_gamma(self) -> float:
        return self.recipe.network.focal_gamma if self.n_classes > 2 else 0

    def fit(self, X: np.ndarray, y: np.ndarray, validation: Validation = None) -> Self:
        from pdscope.analyses.tremor_type.networks import fit

        self.weights = fit(self.build, X, y, self.focal_gamma, self.recipe.training, self.checkpoint)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self._apply(lambda network, clips: network(clips).softmax(1), X)

    def _apply(self, function: Callable[[Any, Any], Any], X: np.ndarray) -> np.ndarray:
        from pdscope.analyses.tremor_type.networks import apply

        return apply(function, self.build(*X.shape[2:]), self.weights, X)


class PublishedSpaPta(Network):
    title = "SPA-PTA, as published"
    schedule = "training"

    def build(self, nodes: int, inputs: int) -> Any:
        from pdscope.models.spa_pta import SpaPta

        network = self.recipe.network
        squeeze = (network.short_squeeze, network.long_squeeze) if self.recipe.pcsf else None
        return SpaPta(
            nodes, inputs, self.n_classes, network.channels, network.dropout, squeeze, self.recipe.attention
        )

    def explain(self, X: np.ndarray) -> np.ndarray:
        """Attention, as (clips, frames, nodes)."""
        return self._apply(lambda network, clips: network.attention(clips), X)

    def ms_per_clip(self) -> float:
        return 1.6


class TemporalModel(Network):
    title = "SPA-PTA, temporal"
    features = rhythm_descriptors
    schedule = "temporal_training"
    clips_overlap = rates_participants = True

    @property
    def focal_gamma(self) -> float:
        return 0

    def build(self, nodes: int, inputs: int) -> Any:
        from pdscope.models.spa_pta import TemporalSpaPta

        return TemporalSpaPta(nodes, inputs, self.n_classes, self.recipe.network.dropout)


class StGcnModel(Network):
    title = "ST-GCN"

    def build(self, nodes: int, inputs: int) -> Any:
        from pdscope.models.pose_baselines import StGcn

        network = self.recipe.network
        return StGcn(nodes, inputs, self.n_classes, network.st_gcn_channels, network.dropout)

    def ms_per_clip(self) -> float:
        return sum(self.recipe.network.st_gcn_channels) / 27


class Conv1dModel(Network):
    title = "1D CNN"

    def build(self, nodes: int, inputs: int) -> Any:
        from pdscope.models.pose_baselines import Conv1d

        return Conv1d(nodes, inputs, self.n_classes, self.recipe.network.dropout)

    def ms_per_clip(self) -> float:
        return 0.4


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
