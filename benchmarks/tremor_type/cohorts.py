"""Generated cohorts as poses, and a study's cross-validation of them without its workflow."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from pdscope.analyses.tremor_type.clips import cut_pose_clips
from pdscope.analyses.tremor_type.models import MODELS
from pdscope.analyses.tremor_type.recipe import Recipe
from pdscope.analyses.tremor_type.targets import FINAL, TYPES, Labels
from pdscope.analyses.tremor_type.validation import FoldValidation, HeldOut
from pdscope.core.errors import Unmeasurable
from pdscope.core.files import atomic_write
from pdscope.pose.estimate import estimate_poses
from pdscope.pose.sequence import PoseSequence
from pdscope.sheet.reader import recordings_of
from pdscope.sheet.recording import Recording
from pdscope.synthetic import cohort
from pdscope.synthetic.render import render
from pdscope.video.magnification import Magnification
from pdscope.video.options import TrackingOptions

CACHE = Path(__file__).with_name("cache")


def posed_cohort(seed: int, participants: int) -> list[Recording]:
    """A rest and a postural recording of each person, rendered, magnified and put through MediaPipe."""
    planned = cohort.plan(seed, 2 * participants)
    first = [r for r in planned if r.row["visit"] == 1 and r.row["holdout"] == "false"][: 2 * participants]
    folder = CACHE / f"seed{seed}"
    Parallel(-1)(map(delayed(partial(_store_poses, folder=folder)), first))
    return as_recordings(first, folder)


def as_recordings(generated: Sequence[cohort.GeneratedRecording], folder: Path) -> list[Recording]:
    """Rows of a sheet, each with the path of its poses in place of its video's."""
    return recordings_of([each.row | {"video": f"{each.name}.npz"} for each in generated], folder)


def _store_poses(recording: cohort.GeneratedRecording, folder: Path) -> None:
    """It takes about 4 s. A video in which nobody is found leaves no file."""
    path = folder / f"{recording.name}.npz"
    if not path.exists():
        with tempfile.TemporaryDirectory() as scratch, suppress(Unmeasurable), atomic_write(path) as tmp_path:
            render(recording.scene, video := Path(scratch, "video.mp4"))
            estimate_poses(video, TrackingOptions(), 1, Magnification()).save(tmp_path)


def validations(
    recipe: Recipe, recordings: Sequence[Recording], target: str, folds: int | str
) -> dict[str, FoldValidation]:
    """Each fold by its name, ready to run. A recording's path is that of its poses."""
    kind, found = MODELS[recipe.model], {}
    for row, each in enumerate(recordings):
        with suppress(Unmeasurable, FileNotFoundError):
            clips = cut_pose_clips(PoseSequence.load(each.path, each.options.mirrored), recipe.clips)
            found[row] = kind.features(clips, recipe.clips.fps, each.options.task)
    X, rows = np.concatenate([*found.values()]), np.repeat(list(found), list(map(len, found.values())))
    labels = Labels.of(target, recordings).split(folds)
    return {f.name: FoldValidation(kind(recipe=recipe), X, rows, labels, f.name) for f in labels.folds}


def held_out(
    recipe: Recipe, recordings: Sequence[Recording], target: str, folds: int | str, jobs: int = 1
) -> tuple[list[HeldOut], list[HeldOut]]:
    """The cross-validated predictions for recordings, and for participants."""
    tested = [each for name, each in validations(recipe, recordings, target, folds).items() if name != FINAL]
    results = Parallel(jobs)(delayed(each.run)() for each in tested)
    found = [p for predictions, *_ in results for p in predictions]
    return [p for p in found if p.recording is not None], [p for p in found if p.recording is None]


def predicted_types(
    recipe: Recipe, recordings: Sequence[Recording], verdicts: bool, labels: np.ndarray
) -> np.ndarray:
    """For `check_for_leak`: with these as the diagnoses, each recording's prediction or its participant's."""
    given = [r.model_copy(update={"diagnosis": TYPES[n]}) for r, n in zip(recordings, labels, strict=True)]
    of_recordings, of_participants = held_out(recipe, given, "multiclass", 3)
    by_person = {each.participant: each.predicted for each in of_participants if verdicts}
    predicted = np.full(len(recordings), -1)
    for each in of_recordings:
        predicted[each.recording] = TYPES.index(by_person.get(each.participant, each.predicted))
    return predicted
