"""Each recording's per-frame poses: the job that finds them, and where they are stored."""

from pathlib import Path

from pydantic import BaseModel

from pdscope.errors import InputError, Unmeasurable
from pdscope.study.files import STORE, whole_file, write_text
from pdscope.study.keys import code_key, digest, key, versions
from pdscope.study.plan import JOBS, VIDEO_LIBRARIES, Study
from pdscope.study.recording import Recording
from pdscope.tremor.options import TrackingOptions

POSES = STORE / "poses"


class PoseJob(BaseModel):
    """MediaPipe Pose on every frame of one video."""

    path: Path
    digest: str
    options: TrackingOptions

    def run(self, output: Path, threads: int) -> None:
        """Save the poses, or why there are none. Any other failure saves nothing, to be tried again."""
        from pdscope.pose.estimate import estimate_poses
        from pdscope.pose.sequence import PoseSequence

        with whole_file(output) as draft:
            try:
                estimate_poses(self.path, self.options, threads).save(draft)
            except Unmeasurable as reason:
                PoseSequence.save_refusal(draft, reason)
            if digest(self.path) != self.digest:
                raise InputError(f"{self.path} changed while the workflow ran; run it again")


def stored_poses(study: Study, recording: Recording) -> Path:
    """The file of MediaPipe's poses from a recording's original video, for a rule to ask for."""
    options = TrackingOptions(**recording.options.model_dump(include=set(TrackingOptions.model_fields)))
    job = PoseJob(path=recording.path, digest=study.sheet.digests[recording.path], options=options)
    code = code_key("video", "pose", "study/poses.py", "scripts/poses.py")
    name = key(job.digest, options, code, versions(*VIDEO_LIBRARIES))
    path, text = JOBS / f"{name}.json", job.model_dump_json()
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        write_text(path, text)
    return POSES / f"{name}.npz"
