"""Where a study's poses can come from, and where each recording's are stored."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pdscope.analyses.tremor_type.recipe import PoseSource
from pdscope.analyses.tremor_type.settings import Estimator
from pdscope.core.problems import Problem, Problems
from pdscope.sheet.recording import Recording
from pdscope.study import poses
from pdscope.study.plan import Study
from pdscope.study.settings import PARAMS

_NEEDS = {
    "mediapipe": "videos",
    "alphapose": "tremor_type.alphapose.folder, or AlphaPose files in the sheet's pose column",
    "openpose": "OpenPose folders in the sheet's pose column",
}


@dataclass
class Sources:
    """The estimators that the settings and the sheet offer."""

    study: Study
    _stored: dict[tuple[PoseSource, int], Path] = field(default_factory=dict)  # by source and row

    def check(self) -> None:
        """Raises Problems if the settings ask for poses that cannot be had."""
        settings = self.study.settings.tremor_type
        if settings.alphapose.folder is not None:
            self._alphapose  # noqa: B018 (making it checks it)
        if settings.pose == "auto" or self.study.settings.is_demo:
            return
        try:
            rows = self.study.sheet.rows
        except Problems:  # the sheet's own check reports these
            return
        if rows and self.main is None:
            message = f"tremor_type.pose: {settings.pose} needs {_NEEDS[settings.pose]}"
            raise Problems([Problem(PARAMS, message)])

    @cached_property
    def all(self) -> list[PoseSource]:
        """Every estimator at hand, as the settings would have it run, the preferred first."""
        settings = self.study.settings.tremor_type
        magnification = settings.magnification if settings.magnify else None
        run: list[Estimator] = ["mediapipe", "alphapose"] if settings.alphapose.folder else ["mediapipe"]
        sources = [PoseSource(estimator=name, magnification=magnification) for name in run]
        sources += [PoseSource(estimator=name, from_sheet=True) for name in ("alphapose", "openpose")]
        return list(filter(self._coverage, sources))

    @cached_property
    def main(self) -> PoseSource | None:
        """The one that the models learn from."""
        wanted = self.study.settings.tremor_type.pose
        return max((s for s in self.all if wanted in ("auto", s.estimator)), key=self._coverage, default=None)

    def covers(self, source: PoseSource, recording: Recording) -> bool:
        return bool(_files(source, recording)) if source.from_sheet else recording.has_video

    def stored(self, source: PoseSource, recording: Recording) -> Path:
        """A recording's poses. Asking orders the jobs behind them."""
        if (source, recording.row) not in self._stored:
            if source.from_sheet:
                path = poses.stored_file_poses(self.study, recording, _files(source, recording)[0])
            else:
                finder = poses if source.estimator == "mediapipe" else self._alphapose
                path = finder.stored_poses(self.study, recording, source.magnification)
            self._stored[source, recording.row] = path
        return self._stored[source, recording.row]

    @cached_property
    def _alphapose(self) -> poses.AlphaPose:
        return poses.AlphaPose(self.study.settings.tremor_type.alphapose)

    def _coverage(self, source: PoseSource) -> int:
        return sum(self.covers(source, each) for each in self.study.sheet.rows)


def _files(source: PoseSource, recording: Recording) -> list[Path]:
    return [file for file in recording.poses if poses.estimator_of(file) == source.estimator]
