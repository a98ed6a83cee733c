"""The Analysis contract, and the study's data that every analysis is given."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from pdscope.core.digests import digest
from pdscope.sheet.folder import VideoFolder
from pdscope.sheet.reader import Sheet, read_sheet, recordings_of
from pdscope.sheet.recording import Recording
from pdscope.study.digests import cached_digests
from pdscope.study.provenance import Sources
from pdscope.study.settings import StudySettings
from pdscope.study.step import Input
from pdscope.study.steps.demo import DemoCohort
from pdscope.video.signature import is_generated

# Under its name in results/: a product, a folder of products, or None for what this study does not have.
Published = dict[str, Input | dict[str, Input] | None]
A = TypeVar("A", bound="Analysis")


class Study:
    """The settings and recordings of the study in the working directory. The sheet is read on first use."""

    def __init__(self, settings: StudySettings) -> None:
        self.settings = settings
        self.demo = DemoCohort(settings=settings.demo) if settings.is_demo else None
        own = None if self.demo else settings.recordings
        self.sheet_path = Path(own).expanduser() if own else None
        self.videos_path = Path(settings.videos).expanduser() if own and settings.videos else None

    @cached_property
    def sheet(self) -> Sheet:
        if self.demo:  # planned, since its videos may not be drawn yet
            rows = [each.row for each in self.demo.plan()]
            return Sheet(recordings_of(rows, self.demo.product.path), {}, [])
        if self.sheet_path is None:
            return Sheet([], {}, [])
        return read_sheet(
            self.sheet_path, self.settings.rating_scale, self.videos_path, digests_of=cached_digests
        )

    def sheet_notes(self) -> list[str]:
        """What was left out: rows of the sheet, and videos in the folder that it does not list."""
        folder, listed = self.videos_path, {row.path.resolve() for row in self.sheet.rows}
        videos = VideoFolder(folder).videos if folder else []
        left = [os.path.relpath(video, folder) for video in videos if video.resolve() not in listed]
        names = ", ".join(left[:10]) + (" and more" if len(left) > 10 else "")
        unlisted = [f"{len(left):,} video(s) in {folder} are not in the sheet: {names}"] if left else []
        return self.sheet.notes + unlisted

    def input(self, path: Path) -> Input:
        """A file that the sheet names."""
        if self.demo:
            return self.demo.product / path.relative_to(self.demo.product.path)
        return Input(path=path, key=self.sheet.digests[path])

    def video(self, recording: Recording) -> Input:
        return self.input(recording.path)

    @cached_property
    def generated(self) -> bool:
        """Whether every video is generated. Of a real study, this opens only the first."""
        videos = [recording.path for recording in self.sheet.recordings]
        return self.settings.is_demo or (bool(videos) and all(map(is_generated, videos)))

    @cached_property
    def sources(self) -> Sources:
        if self.sheet_path is None:
            return {}
        folder, rows, digests = self.sheet_path.parent, self.sheet.rows, self.sheet.digests
        others = {file for row in rows for file in (*row.poses, row.accelerometer) if file}
        return {
            "the sheet": {self.sheet_path.name: digest(self.sheet_path)},
            "its videos": {row.video: digests[row.path] for row in rows if row.has_video},
            "its pose files and accelerometers": {
                os.path.relpath(file, folder): digests[file] for file in others
            },
        }


class Analysis(ABC):
    """One part of a study: its settings, its check, its steps, its report sections and its published files.

    Its name is that of its section in params.yaml, its stage in dvc.yaml and its folder in the store.
    """

    name: ClassVar[str]
    Settings: ClassVar[Any]  # with `for_demo()`, if the demo has values of its own

    def __init__(self, study: Study, earlier: Sequence["Analysis"] = ()) -> None:
        self.study, self.earlier = study, earlier
        settings = getattr(study.settings, self.name)
        self.settings = settings.for_demo() if study.demo and hasattr(settings, "for_demo") else settings

    def of(self, kind: type[A]) -> A:
        """An analysis earlier in the list, whose products this one reads."""
        return next(each for each in self.earlier if isinstance(each, kind))

    def check(self) -> None:  # noqa: B027 (it is optional)
        """Raise InputError for whatever would stop the analysis, before any job starts."""

    def summary(self) -> str:
        """Its data in a few words, for `pdscope check`."""
        return ""

    def notes(self) -> list[str]:
        """What a user should know before a run."""
        return []

    @property
    def sources(self) -> Sources:
        """The user's files that it reads, beyond those that the sheet names."""
        return {}

    @property
    @abstractmethod
    def sections(self) -> list[Input]:
        """Each a `report.section.Section`. With `published`, they lead to all of its steps."""

    @property
    @abstractmethod
    def published(self) -> Published: ...
