"""Apply a tremor-type or tremor-level model to a new video."""

from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

from pdscope.analyses.tremor_type.models import MODELS, vote
from pdscope.analyses.tremor_type.recipe import Recipe
from pdscope.core.errors import InputError
from pdscope.models.bundle import Bundle, Prediction, trusting_the_model
from pdscope.models.estimator import saved_kind
from pdscope.tremor.assess import TrackedVideo


def predict(bundle: Bundle, video: TrackedVideo) -> dict[str, Prediction]:
    """The vote of the video's clips, with its poses found as those of the training videos were."""
    from pdscope.analyses.tremor_type.clips import cut_pose_clips
    from pdscope.pose.estimate import estimate_poses

    card, kind, options = bundle.card, saved_kind(bundle.card.kind, MODELS), video.options
    with trusting_the_model():
        recipe = Recipe.model_validate(card.preprocessing)
    if recipe.source.estimator != "mediapipe":
        raise InputError(
            f"this model learnt from {recipe.source.title}, whose joints differ from those of MediaPipe, "
            "which `assess` runs: train one with `tremor_type.pose: mediapipe`"
        )
    with ThreadPoolExecutor(1) as meanwhile:
        if kind.schedule:  # PyTorch takes over a second to load
            meanwhile.submit(import_module, "pdscope.models.spa_pta")
        poses = estimate_poses(video.path, options, video.threads, recipe.source.magnification)
    clips = cut_pose_clips(poses.unmirrored() if options.mirrored else poses, recipe.clips)
    X = kind.features(clips, recipe.clips.fps, options.task)
    with trusting_the_model():
        proba = kind(recipe=recipe, n_classes=len(card.classes), weights=bundle.members[0]).predict_proba(X)
    return {"video": Prediction.of(card.classes, proba.mean(axis=0), vote(proba))}
