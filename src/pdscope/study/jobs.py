"""The two steps of each recording. A job holds all that it needs, and so reads no sheet."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel

from pdscope.core.errors import Unmeasurable
from pdscope.core.files import atomic_write, write_text
from pdscope.study.keys import require_unchanged
from pdscope.tracking.tracks import Tracks
from pdscope.tremor.options import MeasurementSettings, RecordingOptions
from pdscope.tremor.result import Assessment
from pdscope.video.options import TrackingOptions

_REFUSAL = "unmeasurable"


class TrackJob(BaseModel):
    """Follow the hands through a video: the one heavy step."""

    path: Path
    digest: str
    options: TrackingOptions

    def run(self, output: Path, threads: int) -> None:
        """Save the tracks, or why there are none. Any other failure saves nothing, to be tried again."""
        from pdscope.tracking.track import track

        with atomic_write(output) as draft:
            try:
                track(self.path, self.options, threads).save(draft)
            except Unmeasurable as reason:
                np.savez(draft, **{_REFUSAL: str(reason)})
            require_unchanged({self.path: self.digest})


class MeasureJob(BaseModel):
    """Measure the tremor in a recording's tracks, and draw its page."""

    video: str
    options: RecordingOptions
    settings: MeasurementSettings
    details: dict[str, str]
    generated: bool
    frame_from: Path | None  # the video, if the page is to show a frame of it

    def run(self, tracks: Path, findings: Path, page: Path, threads: int = 1) -> None:
        from pdscope.report.recording import write_page

        assessment = self._assess(tracks)
        frame = None
        if self.frame_from and assessment.evidence:
            from pdscope.video.decode import picture_at

            frame = picture_at(self.frame_from, assessment.evidence.sketch.time_s)
        write_page(
            assessment,
            page,
            frame=frame,
            details=self.details,
            generated=self.generated,
            report="../report.html",
        )
        write_text(findings, assessment.model_dump_json())

    def _assess(self, tracks: Path) -> Assessment:
        from pdscope.tremor.measure import measure

        try:
            stored = load_tracks(tracks)
        except Unmeasurable as reason:
            return Assessment.failure(self.video, str(reason))
        return measure(stored, self.video, self.options, self.settings)


def load_tracks(path: Path) -> Tracks:
    """What a `TrackJob` saved. Raises Unmeasurable if that was a refusal."""
    with np.load(path) as stored:
        if _REFUSAL in stored:
            raise Unmeasurable(str(stored[_REFUSAL]))
    return Tracks.load(path)
