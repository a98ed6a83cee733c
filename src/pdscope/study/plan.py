"""What a study has to compute, and the key under which each result is stored."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel

from pdscope.core.digests import digest
from pdscope.core.files import write_text
from pdscope.sheet.reader import Sheet, read_sheet
from pdscope.sheet.recording import Recording
from pdscope.study.batches import Steps
from pdscope.study.files import SCRATCH, STORE
from pdscope.study.jobs import MeasureJob, TrackJob
from pdscope.study.keys import code_key, import_key, key, versions
from pdscope.study.settings import Settings
from pdscope.video.options import TrackingOptions
from pdscope.video.signature import is_generated

DEMO_COHORTS = STORE / "demo"
JOBS = SCRATCH / "jobs"
TRACKS, FINDINGS, COHORTS = STORE / "tracks", STORE / "findings", STORE / "cohort"

VIDEO_LIBRARIES = (
    "av",
    "mediapipe",
    "numba",
    "numpy",
    "opencv-contrib-python",
    "opencv-contrib-python-headless",
    "scipy",
)
REPORT_LIBRARIES = ("jinja2", "matplotlib", "numpy", "pandas", "pillow", "scikit-learn", "scipy")


@dataclass(frozen=True)
class PlannedRecording:
    """A recording, and where its results are."""

    recording: Recording
    tracks: Path
    findings: Path
    page: Path

    @property
    def page_name(self) -> str:
        """The published page's name: unique, readable, and safe in a path and a link."""
        words = f"{self.recording.participant}-{self.recording.path.stem}"
        return f"{self.recording.row:04}-{re.sub(r'[^A-Za-z0-9]+', '-', words)[:60].strip('-')}.html"


@dataclass
class Study:
    """The study in the working directory. Its files are read when first asked for."""

    settings: Settings
    steps: Steps = field(default_factory=Steps)

    @cached_property
    def sheet_path(self) -> Path | None:
        if self.settings.is_demo:
            code = import_key("pdscope.synthetic.cohort"), code_key("study/demo.py", "scripts/demo_cohort.py")
            cohort = key(self.settings.demo, code, versions(*VIDEO_LIBRARIES))
            return DEMO_COHORTS / cohort / "recordings.csv"
        return Path(self.settings.recordings).expanduser() if self.settings.recordings else None

    @property
    def truth_path(self) -> Path | None:
        """The known answers, which only a generated cohort has."""
        return self.sheet_path.with_name("truth.csv") if self.settings.is_demo and self.sheet_path else None

    @property
    def videos_path(self) -> Path | None:
        """The folder of the videos, where it is not the sheet's."""
        given = self.settings.videos if self.settings.recordings and not self.settings.is_demo else None
        return Path(given).expanduser() if given else None

    @cached_property
    def sheet(self) -> Sheet:
        if self.sheet_path is None:
            return Sheet([], {}, [])
        return read_sheet(self.sheet_path, self.settings.rating_scale, self.videos_path)

    @cached_property
    def generated(self) -> bool:
        """Whether every video is generated. Of a real study, this opens only the first."""
        videos = [recording.path for recording in self.sheet.recordings]
        return self.settings.is_demo or (bool(videos) and all(map(is_generated, videos)))

    @cached_property
    def planned(self) -> list[PlannedRecording]:
        """Every recording, with its steps ordered."""
        return [self._plan(recording) for recording in self.sheet.recordings]

    @cached_property
    def sources(self) -> dict[str, str]:
        """Digests of the data, for the report's provenance."""
        if self.sheet_path is None:
            return {}
        videos = [self.sheet.digests[recording.path] for recording in self.sheet.rows]
        return {self.sheet_path.name: digest(self.sheet_path), "its recordings": key(videos)}

    @cached_property
    def cohort(self) -> Path:
        """The folder of the results that gather all recordings."""
        findings = [planned.findings for planned in self.planned]
        code = code_key(".", "scripts/cohort.py"), versions(*REPORT_LIBRARIES)
        return COHORTS / key(findings, self.sources, self.settings.ratings, self.truth_path, code)

    def summary(self) -> str:
        """The recordings in a few words."""
        if self.settings.is_demo:
            return "the recordings are a generated demo cohort"
        if self.sheet_path is None:
            return "the study has no videos"
        recordings, ignored = self.sheet.rows, self.sheet.ignored_columns
        people = {recording.participant for recording in recordings}
        summary = f"{len(recordings)} recording(s) of {len(people)} participant(s)"
        return f"{summary}; columns not used: {', '.join(ignored)}" if ignored else summary

    def _plan(self, recording: Recording) -> PlannedRecording:
        options = TrackingOptions(**recording.options.model_dump(include=set(TrackingOptions.model_fields)))
        tracking = TrackJob(path=recording.path, digest=self.sheet.digests[recording.path], options=options)
        # Without the path, so that a video can be moved or renamed and is not decoded again.
        code = import_key("pdscope.tracking.track"), code_key("study/jobs.py")
        track = key(tracking.digest, options, code, versions(*VIDEO_LIBRARIES))
        tracks = self.steps.order("track", tracking, TRACKS / f"{track}.npz")
        measuring = MeasureJob(
            video=recording.video,
            options=recording.options,
            settings=self.settings.measurement,
            details=recording.details(),
            generated=self.generated,
            frame_from=recording.path if self.settings.report.show_frames else None,
        )
        code = import_key("pdscope.tremor.measure", "pdscope.report.recording"), code_key("report/templates")
        name = key(track, measuring, code, versions(*REPORT_LIBRARIES))
        findings, page = FINDINGS / f"{name}.json", FINDINGS / f"{name}.html"
        self.steps.order("measure", measuring, findings, page, reads=[tracks], per_batch=256)
        return PlannedRecording(recording, tracks, findings, page)


def order_job(job: BaseModel, job_key: str) -> str:
    """Leave a job's file where its rule looks for it."""
    path, text = JOBS / f"{job_key}.json", job.model_dump_json()
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        write_text(path, text)
    return job_key
