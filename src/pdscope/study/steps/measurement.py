"""The measurement's steps: from each video to its findings and its page, and then the cohort's table."""

import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from pdscope.core.digests import digest
from pdscope.core.errors import Unmeasurable
from pdscope.core.files import write_text
from pdscope.sheet.recording import Recording
from pdscope.study.analysis import Analysis, Published
from pdscope.study.step import Input, Step, Unkeyed
from pdscope.tracking.tracks import Tracks
from pdscope.tremor.options import MeasurementSettings, RecordingOptions
from pdscope.tremor.result import Assessment
from pdscope.video.options import TrackingOptions

_REPORT = "../report.html"  # as a page links to it


class Track(Step):
    output = "measurement/track/{key}.npz"
    batch_size: Unkeyed[int] = 16

    video: Input
    options: TrackingOptions

    def run(self, output: Path, threads: int) -> None:
        from pdscope.tracking.track import track

        track(self.video.path, self.options, threads).save(output)


class Measure(Step):
    """The findings hold no name, so renaming a video changes nothing that is learnt from them."""

    output = "measurement/measure/{key}.json"
    batch_size: Unkeyed[int] = 256

    tracks: Input
    options: RecordingOptions
    settings: MeasurementSettings

    def assess(self, name: str = "") -> Assessment:
        from pdscope.tremor.assess import measure_or_fail

        return measure_or_fail(lambda: self.tracks.load(Tracks.load), name, self.options, self.settings)

    def run(self, output: Path, threads: int) -> None:
        write_text(output, self.assess().model_dump_json())


class Frame(Measure):
    """The frame that a page shows. It is stored so that drawing the page again decodes nothing."""

    output = "measurement/frame/{key}.png"

    video: Input

    def run(self, output: Path, threads: int) -> None:
        from PIL import Image

        from pdscope.video.decode import picture_at

        if not (evidence := self.assess().evidence):
            raise Unmeasurable("the recording could not be measured")
        image = Image.fromarray(picture_at(self.video.path, evidence.sketch.time_s))
        image.thumbnail((960, 960))
        image.save(output)


class Page(Measure):
    """It measures again, which is quicker than storing the signals that a page draws."""

    output = "measurement/page/{key}.html"

    name: str
    details: dict[str, str]
    generated: bool
    frame: Input | None

    def run(self, output: Path, threads: int) -> None:
        from PIL import Image

        from pdscope.report.recording import write_page

        assessment = self.assess(self.name)
        frame = np.asarray(self.frame.load(Image.open)) if self.frame and assessment.evidence else None
        write_page(
            assessment, output, frame=frame, details=self.details, generated=self.generated, report=_REPORT
        )


class MeasuredRecording(BaseModel):
    recording: Recording
    findings: Input
    page: str  # relative to the report


class Cohort(Step):
    """Writes measurements.csv and section.json."""

    output = "measurement/cohort/{key}"

    recordings: list[MeasuredRecording]
    digests: list[str] | None  # of the videos, unless they are the demo's
    truth: Input | None
    generated: bool
    scale: str
    ignored_columns: list[str]

    def run(self, output: Path, threads: int) -> None:
        from pdscope.analyses.cohort.statistics import cohort_statistics
        from pdscope.analyses.cohort.table import hand_rows, measurements_csv
        from pdscope.report.cohort import measurement_section

        digests = self.digests or [digest(each.recording.path) for each in self.recordings]
        rows: list = []
        for each, sha256 in zip(self.recordings, digests, strict=True):
            findings = each.findings.parse(Assessment)
            rows += hand_rows(each.recording, findings, each.page, self.generated, sha256)
        write_text(output / "measurements.csv", measurements_csv(rows))
        truth = self.truth.path if self.truth else None
        statistics = cohort_statistics(rows, self.scale, truth) if rows else None
        measurement_section(statistics, self.generated, self.ignored_columns).save(output / "section.json")


class _Products(NamedTuple):
    tracks: Input
    measured: MeasuredRecording
    page: Input


class Measurement(Analysis):
    name = "measurement"
    Settings = MeasurementSettings

    def check(self) -> None:
        _ = self.study.sheet

    def summary(self) -> str:
        if self.study.demo:
            return "the recordings are a generated demo cohort"
        if self.study.sheet_path is None:
            return "the study has no videos"
        rows, ignored = self.study.sheet.rows, self.study.sheet.ignored_columns
        summary = f"{len(rows)} recording(s) of {len({row.participant for row in rows})} participant(s)"
        return f"{summary}; columns not used: {', '.join(ignored)}" if ignored else summary

    @cached_property
    def recordings(self) -> list[_Products]:
        return [self._plan(recording) for recording in self.study.sheet.recordings]

    @cached_property
    def cohort(self) -> Input:
        study, sheet = self.study, self.study.sheet
        return Cohort(
            recordings=[each.measured for each in self.recordings],
            digests=None if study.demo else [sheet.digests[each.path] for each in sheet.recordings],
            truth=study.demo.product / "truth.csv" if study.demo else None,
            generated=study.generated,
            scale=study.settings.rating_scale,
            ignored_columns=sheet.ignored_columns,
        ).product

    @property
    def sections(self) -> list[Input]:
        return [self.cohort / "section.json"]

    @property
    def published(self) -> Published:
        pages = {each.measured.page.removeprefix("pages/"): each.page for each in self.recordings}
        return {"measurements.csv": self.cohort / "measurements.csv", "pages": pages}

    def _plan(self, recording: Recording) -> _Products:
        video = self.study.video(recording)
        tracks = Track(video=video, options=recording.options).product
        findings = Measure(tracks=tracks, options=recording.options, settings=self.settings)
        shows_frame = self.study.settings.report.show_frames
        page = Page(
            **dict(findings),
            name=recording.video,
            details=recording.details(),
            generated=self.study.generated,
            frame=Frame(**dict(findings), video=video).product if shows_frame else None,
        )
        # Unique, readable, and safe in a path and a link.
        words = re.sub(r"[^A-Za-z0-9]+", "-", f"{recording.participant}-{recording.path.stem}")
        link = f"pages/{recording.row:04}-{words[:60].strip('-')}.html"
        measured = MeasuredRecording(recording=recording, findings=findings.product, page=link)
        return _Products(tracks, measured, page.product)
