"""Generated cohorts, taken through rendering, magnification and MediaPipe as a study's videos are."""

import tempfile
from pathlib import Path

from pdscope.core.errors import Unmeasurable
from pdscope.core.files import atomic_write
from pdscope.pose.estimate import estimate_poses
from pdscope.pose.sequence import PoseSequence
from pdscope.synthetic import cohort
from pdscope.synthetic.render import render
from pdscope.video.magnification import Magnification
from pdscope.video.options import TrackingOptions

CACHE = Path(__file__).with_name("cache")


def first_visits(seed: int, participants: int) -> list[cohort.GeneratedRecording]:
    """One rest and one postural recording of each participant outside the held-out cohort."""
    planned = cohort.plan(seed, 2 * participants)
    return [r for r in planned if r.row["visit"] == 1 and r.row["holdout"] == "false"][: 2 * participants]


def poses_of(recording: cohort.GeneratedRecording, folder: Path) -> Path:
    """The stored poses of a recording, found now if the folder lacks them. It takes about 4 s."""
    path = folder / f"{recording.name}.npz"
    if not path.exists():
        with tempfile.TemporaryDirectory() as scratch, atomic_write(path) as draft:
            render(recording.scene, video := Path(scratch, "video.mp4"))
            try:
                estimate_poses(video, TrackingOptions(), 1, Magnification()).save(draft)
            except Unmeasurable as reason:
                PoseSequence.save_refusal(draft, reason)
    return path
