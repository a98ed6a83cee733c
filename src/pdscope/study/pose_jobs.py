"""The jobs that give a recording its per-frame poses. Each is a small file, so that it reads no sheet."""

from abc import abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from pdscope.core.errors import Unmeasurable
from pdscope.core.files import atomic_write, write_text
from pdscope.study.keys import require_unchanged
from pdscope.video.magnification import Magnification
from pdscope.video.options import TrackingOptions

if TYPE_CHECKING:
    from pdscope.pose.sequence import PoseSequence


class _VideoJob(BaseModel):
    video: Path | None
    digest: str | None
    options: TrackingOptions
    other_digests: dict[Path, str] = {}  # of what it reads beside the video

    def _check_unchanged(self) -> None:
        require_unchanged(self.other_digests | ({self.video: str(self.digest)} if self.video else {}))


class _PoseJob(_VideoJob):
    def run(self, output: Path, threads: int) -> None:
        """Save the poses, or why there are none. Any other failure saves nothing, to be tried again."""
        from pdscope.pose.sequence import PoseSequence

        with atomic_write(output) as draft:
            try:
                self._poses(threads).save(draft)
            except Unmeasurable as reason:
                PoseSequence.save_refusal(draft, reason)
            self._check_unchanged()

    @abstractmethod
    def _poses(self, threads: int) -> "PoseSequence": ...


class MediaPipeJob(_PoseJob):
    """MediaPipe Pose on every frame of one video, magnified on the way if asked."""

    video: Path
    magnification: Magnification | None = None

    def _poses(self, threads: int) -> "PoseSequence":
        from pdscope.pose.estimate import estimate_poses

        return estimate_poses(self.video, self.options, threads, self.magnification)


class PoseFileJob(_PoseJob):
    """Read AlphaPose's or OpenPose's output, on the video's timestamps if there is a video."""

    file: Path
    layout: Literal["auto", "body_25", "body_25b"] = "auto"

    def _poses(self, threads: int) -> "PoseSequence":
        import numpy as np

        from pdscope.pose.files import read_poses

        if self.video is None:
            assert self.options.capture_fps, "the sheet's check asks for it"
            return read_poses(self.file, self.options.capture_fps, self.options, self.layout)
        from pdscope.video.decode import Video

        source = Video(self.video, self.options.capture_fps)
        shown_s = np.array([frame.time_s for frame in source.frames(threads)])
        poses = read_poses(self.file, shown_s, self.options, self.layout)
        return replace(poses, fps=source.fps, time_s=poses.time_s / source.slowdown)


class MagnifyJob(_VideoJob):
    """Write a whole video magnified. One that cannot be magnified gives an empty file."""

    video: Path
    magnification: Magnification

    def run(self, output: Path, threads: int) -> None:
        from pdscope.video.encode import write_magnified

        with atomic_write(output) as draft:
            try:
                write_magnified(self.video, draft, self.magnification, self.options.capture_fps, threads)
            except Unmeasurable:
                draft.write_bytes(b"")
            self._check_unchanged()


class AlphaPoseJob(_VideoJob):
    """Run the user's AlphaPose. A video that cannot be used is not shown to it, and gives no person."""

    video: Path
    folder: Path
    command: list[str]

    def run(self, output: Path, magnified: Path | None, threads: int) -> None:
        from pdscope.pose.alphapose import run_alphapose
        from pdscope.video.decode import Video

        try:
            Video(magnified or self.video, self.options.capture_fps)
        except Unmeasurable:
            self._check_unchanged()
            write_text(output, "[]")
            return
        with atomic_write(output) as draft:
            run_alphapose(self.folder, self.command, magnified or self.video, draft, threads)
            self._check_unchanged()
