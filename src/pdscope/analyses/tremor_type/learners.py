"""Any of the six models behind the same four steps: prepare, fit, predict and vote."""

from pathlib import Path

import numpy as np

from pdscope.analyses.tremor_type import classical
from pdscope.analyses.tremor_type.clips import NODES
from pdscope.analyses.tremor_type.recipe import CLASSICAL, Recipe
from pdscope.analyses.tremor_type.rhythm import describe
from pdscope.models.bundle import Weights


def is_rest(task: str) -> bool:
    return task.strip().lower().startswith("rest")


def prepare(recipe: Recipe, clips: np.ndarray, task: str) -> np.ndarray:
    """A recording's clips as a model takes them. Nothing here is learnt from other recordings."""
    if recipe.model in CLASSICAL:
        return classical.summarise(clips)
    if recipe.model == "spa_pta_temporal":
        described = describe(clips, recipe.clips.fps)
        return np.dstack([described, np.full(described.shape[:2], is_rest(task), np.float32)])[:, None]
    return np.ascontiguousarray(clips[:, :, : len(NODES)])


def fit(
    recipe: Recipe, inputs: np.ndarray, labels: np.ndarray, classes: int, checkpoint: Path | None = None
) -> Weights:
    if recipe.model in CLASSICAL:
        return (classical.fit_svm if recipe.model == "svm" else classical.fit_tree)(inputs, labels, classes)
    from pdscope.analyses.tremor_type import networks

    return networks.fit(recipe, inputs, labels, classes, checkpoint)


def predict(
    recipe: Recipe, weights: Weights, inputs: np.ndarray, classes: int
) -> tuple[np.ndarray, np.ndarray | None]:
    """(clips, classes) probabilities, and (clips, frames, nodes) attention where the model has any."""
    if recipe.model in CLASSICAL:
        apply = classical.svm_probabilities if recipe.model == "svm" else classical.tree_probabilities
        return apply(weights, inputs), None
    from pdscope.analyses.tremor_type import networks

    return networks.predict(recipe, weights, inputs, classes)


def vote(probabilities: np.ndarray) -> int:
    """The class that most clips choose. A tie goes to the one with the higher mean probability."""
    votes = np.bincount(probabilities.argmax(axis=1), minlength=probabilities.shape[1])
    return int(np.argmax(np.where(votes == votes.max(), probabilities.mean(axis=0), -1)))
