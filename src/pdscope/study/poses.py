"""Where each recording's per-frame poses are stored. Asking for a path orders the jobs behind it."""

import os
from pathlib import Path

from pdscope.analyses.tremor_type.settings import AlphaPoseSettings, Estimator
from pdscope.core.problems import Problem, Problems
from pdscope.pose import alphapose
from pdscope.sheet.recording import Recording
from pdscope.study.files import SCRATCH, STORE
from pdscope.study.keys import code_key, file_digests, import_key, key, versions
from pdscope.study.plan import VIDEO_LIBRARIES, Study, order_job
from pdscope.study.pose_jobs import AlphaPoseJob, MagnifyJob, MediaPipeJob, PoseFileJob
from pdscope.study.settings import PARAMS
from pdscope.video.magnification import Magnification
from pdscope.video.options import TrackingOptions

POSES, ALPHAPOSE = STORE / "poses", STORE / "alphapose"
KEPT_VIDEOS, PASSING_VIDEOS = STORE / "magnified", SCRATCH / "magnified"


def stored_poses(study: Study, recording: Recording, magnification: Magnification | None = None) -> Path:
    """MediaPipe's poses from a recording's video."""
    job = MediaPipeJob(**_video(study, recording), magnification=magnification)
    return study.steps.order("poses", job, POSES / f"{_key(job, 'pdscope.pose.estimate')}.npz")


def stored_file_poses(study: Study, recording: Recording, file: Path) -> Path:
    """The poses in one of the files or folders that the sheet names."""
    layout, digest = study.settings.tremor_type.openpose_layout, study.sheet.digests[file]
    job = PoseFileJob(**_video(study, recording), file=file, layout=layout, other_digests={file: digest})
    name = _key(job, "pdscope.pose.files", digest)
    return study.steps.order("read_poses", job, POSES / "read" / f"{name}.npz")


def stored_magnified(study: Study, recording: Recording, magnification: Magnification) -> Path:
    """A recording's whole video, magnified. Unless kept, it is deleted once AlphaPose has read it."""
    job = MagnifyJob(**_video(study, recording, whole=True), magnification=magnification)
    folder = KEPT_VIDEOS if study.settings.tremor_type.keep_magnified else PASSING_VIDEOS
    return folder / f"{_order(job, 'pdscope.video.encode')}.mp4"


class AlphaPose:
    """The user's installation. Its script, configuration and weights are in the keys; its place is not."""

    def __init__(self, settings: AlphaPoseSettings) -> None:
        self._folder = Path(os.path.expanduser(settings.folder or ""))  # noqa: PTH111 (pathlib's can raise)
        python = Path(os.path.expanduser(settings.python or "")).absolute()  # noqa: PTH111
        names = {"folder": alphapose.SCRIPT, "config": settings.config, "checkpoint": settings.checkpoint}
        needed = {setting: self._folder / name for setting, name in names.items()}
        faults = [f"{name}: there is no file {path}" for name, path in needed.items() if not path.is_file()]
        if not (python.is_file() and os.access(python, os.X_OK)):
            faults.append("python: should be the path of the Python in AlphaPose's environment")
        if faults:
            raise Problems(Problem(PARAMS, f"tremor_type.alphapose.{fault}") for fault in faults)
        self._command = [str(python), alphapose.SCRIPT, "--cfg", settings.config]
        self._command += ["--checkpoint", settings.checkpoint, *settings.options]
        self._digests = file_digests(needed.values())
        self._key = key(list(self._digests.values()), settings.options)

    def stored_poses(self, study: Study, recording: Recording, magnification: Magnification | None) -> Path:
        """Its poses from a recording's video. Another `box`, `start` or `end` does not run it again."""
        shown = stored_magnified(study, recording, magnification).stem if magnification else "original"
        video = _video(study, recording, whole=True)
        job = AlphaPoseJob(**video, folder=self._folder, command=self._command, other_digests=self._digests)
        name = f"{shown}-{_order(job, 'pdscope.pose.alphapose', self._key, shown)}"
        reading = PoseFileJob(**_video(study, recording), file=ALPHAPOSE / f"{name}.json")
        stored = POSES / "alphapose" / f"{_key(reading, 'pdscope.pose.files', name)}.npz"
        return study.steps.order("read_poses", reading, stored, after=[reading.file])


def estimator_of(file: Path) -> Estimator:
    return "openpose" if file.is_dir() and not (file / alphapose.RESULTS).is_file() else "alphapose"


def _video(study: Study, recording: Recording, whole: bool = False) -> dict:
    used = {"capture_fps"} if whole else set(TrackingOptions.model_fields)
    options = TrackingOptions(**recording.options.model_dump(include=used))
    if not recording.has_video:
        return {"video": None, "digest": None, "options": options}
    return {"video": recording.path, "digest": study.sheet.digests[recording.path], "options": options}


def _order(job: MagnifyJob | AlphaPoseJob, module: str, *more: str) -> str:
    return order_job(job, _key(job, module, *more))


def _key(job: MediaPipeJob | PoseFileJob | MagnifyJob | AlphaPoseJob, module: str, *more: str) -> str:
    # Without the paths, so that a file can be moved or renamed and is not decoded again.
    content = job.model_dump(exclude={"video", "file", "folder", "command", "other_digests"})
    code = import_key(module, "pdscope.video.decode"), code_key("study/pose_jobs.py")
    return key(content, more, code, versions(*VIDEO_LIBRARIES))
