"""The steps that give a recording its pose in every frame, from any estimator."""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from pdscope.analyses.tremor_type.design import pose_file
from pdscope.analyses.tremor_type.recipe import PoseSource
from pdscope.analyses.tremor_type.settings import OpenPoseLayout, TremorTypeSettings
from pdscope.core.errors import Unmeasurable
from pdscope.core.files import write_text
from pdscope.core.problems import Problem, Problems
from pdscope.pose import alphapose
from pdscope.pose.sequence import PoseSequence
from pdscope.sheet.recording import Recording
from pdscope.study.analysis import Study
from pdscope.study.digests import cached_digests
from pdscope.study.files import PARAMS
from pdscope.study.step import Input, Step, Unkeyed
from pdscope.video.magnification import Magnification
from pdscope.video.options import TrackingOptions


class Poses(Step):
    """MediaPipe Pose on the original video."""

    output = "poses/poses/{key}.npz"
    batch_size: Unkeyed[int] = 16

    video: Input
    options: TrackingOptions
    magnification: Magnification | None = None

    def run(self, output: Path, threads: int) -> None:
        from pdscope.pose.estimate import estimate_poses

        estimate_poses(self.video.path, self.options, threads, self.magnification).save(output)


class MagnifiedPoses(Poses):
    output = "tremor_type/magnified_poses/{key}.npz"


class ReadPoses(Step):
    """AlphaPose's or OpenPose's output, on the video's timestamps if there is a video."""

    output = "tremor_type/read_poses/{key}.npz"
    batch_size: Unkeyed[int] = 16

    file: Input
    video: Input | None
    options: TrackingOptions
    layout: OpenPoseLayout = "auto"

    def run(self, output: Path, threads: int) -> None:
        from pdscope.pose.files import read_poses

        if self.video is None:
            assert self.options.capture_fps, "the sheet's check asks for it"
            read_poses(self.file.path, self.options.capture_fps, self.options, self.layout).save(output)
            return
        from pdscope.video.decode import Video

        source = Video(self.video.path, self.options.capture_fps)
        shown_s = np.array([frame.time_s for frame in source.frames(threads)])
        poses = read_poses(self.file.path, shown_s, self.options, self.layout)
        replace(poses, fps=source.fps, time_s=poses.time_s / source.slowdown).save(output)


class Magnify(Step):
    """A whole video, magnified and kept."""

    output = "tremor_type/magnify/{key}.mp4"

    video: Input
    capture_fps: float | None
    magnification: Magnification

    def run(self, output: Path, threads: int) -> None:
        from pdscope.video.encode import write_magnified

        write_magnified(self.video.path, output, self.magnification, self.capture_fps, threads)

    def temporary(self) -> Input:
        """The same video under the same key, but deleted once it has been read."""
        return MagnifyTemporarily(**dict(self)).product.model_copy(update={"key": self.key})


class MagnifyTemporarily(Magnify):
    output = "temporary/magnify_temporarily/{key}.mp4"


class AlphaPose(Step):
    """The user's installation, on a whole video. Another `box`, `start` or `end` does not run it again."""

    output = "tremor_type/alphapose/{key}.json"

    video: Input
    capture_fps: float | None
    files: list[Input]  # its script, configuration and weights
    options: tuple[str, ...]
    folder: Unkeyed[Path]
    command: Unkeyed[list[str]]

    def run(self, output: Path, threads: int) -> None:
        from pdscope.video.decode import Video

        write_text(output, "[]")  # a video that cannot be used is not shown to it, and gives no person
        with suppress(Unmeasurable):
            video = self.video.load(lambda path: Video(path, self.capture_fps))
            alphapose.run_alphapose(self.folder, [*self.command, *self.options], video.path, output, threads)


@dataclass
class PosePlan:
    """Chooses the steps that give a recording its poses from a source."""

    study: Study
    settings: TremorTypeSettings
    _planned: dict[tuple[int, PoseSource], Input] = field(default_factory=dict)

    def of(self, recording: Recording, source: PoseSource) -> Input:
        if (recording.row, source) not in self._planned:
            self._planned[recording.row, source] = self._step(recording, source).product
        return self._planned[recording.row, source]

    def magnify(self, recording: Recording) -> Magnify:
        video, capture_fps = self.study.video(recording), recording.options.capture_fps
        return Magnify(video=video, capture_fps=capture_fps, magnification=self.settings.magnification)

    @cached_property
    def alphapose(self) -> partial[AlphaPose]:
        """The step, but for its video. Raises Problems if AlphaPose is not installed as stated."""
        settings = self.settings.alphapose
        folder = Path(os.path.expanduser(settings.folder or ""))  # noqa: PTH111 (pathlib's can raise)
        python = Path(os.path.expanduser(settings.python or "")).absolute()  # noqa: PTH111
        names = {"folder": alphapose.SCRIPT, "config": settings.config, "checkpoint": settings.checkpoint}
        needed = {setting: folder / name for setting, name in names.items()}
        faults = [f"{name}: there is no file {path}" for name, path in needed.items() if not path.is_file()]
        if not (python.is_file() and os.access(python, os.X_OK)):
            faults.append("python: should be the path of the Python in AlphaPose's environment")
        if faults:
            raise Problems(Problem(PARAMS, f"tremor_type.alphapose.{fault}") for fault in faults)
        digests = cached_digests(needed.values())
        files = [Input(path=path, key=digests[path]) for path in needed.values()]
        model = "--cfg", settings.config, "--checkpoint", settings.checkpoint
        command = [str(python), alphapose.SCRIPT, *model]
        return partial(AlphaPose, files=files, options=settings.options, folder=folder, command=command)

    def _step(self, recording: Recording, source: PoseSource) -> Step:
        video, options = self.study.video(recording) if recording.has_video else None, recording.options
        if file := source.from_sheet and pose_file(source, recording):
            layout = self.settings.openpose_layout
            return ReadPoses(file=self.study.input(file), video=video, options=options, layout=layout)
        assert video
        if source.estimator == "mediapipe":
            kind = MagnifiedPoses if source.magnification else Poses
            return kind(video=video, options=options, magnification=source.magnification)
        shown = video
        if source.magnification:
            magnified = self.magnify(recording)
            shown = magnified.product if self.settings.keep_magnified else magnified.temporary()
        found = self.alphapose(video=shown, capture_fps=options.capture_fps)
        return ReadPoses(file=found.product, video=video, options=options)


def load_poses(poses: Input, mirrored: bool = False) -> PoseSequence:
    return poses.load(lambda path: PoseSequence.load(path, mirrored))
