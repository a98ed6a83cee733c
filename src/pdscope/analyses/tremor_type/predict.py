"""Apply a tremor-type or tremor-level model to a new video."""

from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

from pydantic import ValidationError

from pdscope.analyses.predict import Case, Prediction
from pdscope.analyses.tremor_type import learners
from pdscope.analyses.tremor_type.clips import cut_clips
from pdscope.analyses.tremor_type.recipe import CLASSICAL, Recipe
from pdscope.core.errors import InputError
from pdscope.models.bundle import Bundle
from pdscope.pose.estimate import estimate_poses


def predict(bundle: Bundle, case: Case) -> dict[str, Prediction]:
    """The vote of the video's clips, with its poses found as those of the training videos were."""
    card = bundle.card
    try:
        recipe = Recipe.model_validate(card.preprocessing)
    except ValidationError as error:
        raise InputError("the model is damaged: its card does not say how to prepare a video") from error
    if recipe.source.estimator != "mediapipe":
        raise InputError(
            f"this model learnt from {recipe.source.title}, whose joints differ from those of MediaPipe, "
            "which `assess` runs: train one with `tremor_type.pose: mediapipe`"
        )
    with ThreadPoolExecutor(1) as meanwhile:
        if recipe.model not in CLASSICAL:  # PyTorch takes over a second to load
            meanwhile.submit(import_module, "pdscope.analyses.tremor_type.networks")
        poses = estimate_poses(case.video, case.options, case.threads, recipe.source.magnification)
    clips = cut_clips(poses.unmirrored() if case.options.mirrored else poses, recipe.clips)
    inputs = learners.prepare(recipe, clips, case.options.task)
    try:
        shares, _ = learners.predict(recipe, bundle.members[0], inputs, len(card.classes))
    except (KeyError, IndexError, RuntimeError) as error:
        raise InputError("the model is damaged: its weights do not fit its card") from error
    return {"video": Prediction.of(card.classes, shares.mean(axis=0), learners.vote(shares))}
