"""The job that cuts one recording's clips. No rating and no training setting enters it."""

from pathlib import Path

from pydantic import BaseModel

from pdscope.analyses.severity.settings import CropSettings
from pdscope.core.errors import Unmeasurable
from pdscope.core.files import atomic_write
from pdscope.core.sides import SIDES
from pdscope.study.jobs import load_tracks
from pdscope.study.keys import require_unchanged
from pdscope.tremor.options import MeasurementSettings, RecordingOptions


def window_settings(settings: MeasurementSettings) -> MeasurementSettings:
    """Only those that move the time window, so that a change of the others decodes nothing."""
    return MeasurementSettings(
        min_held_s=settings.min_held_s, max_held_speed_cm_s=settings.max_held_speed_cm_s
    )


class CropJob(BaseModel):
    path: Path
    digest: str
    options: RecordingOptions
    measurement: MeasurementSettings
    settings: CropSettings

    def run(self, tracks: Path, output: Path, threads: int) -> None:
        """Save each hand's clip, or why it has none. Any other failure saves nothing, to be tried again."""
        from pdscope.analyses.severity.clips import hand_clips, save_clips

        try:
            followed = load_tracks(tracks)
            clips = hand_clips(self.path, followed, self.options, self.measurement, self.settings, threads)
        except Unmeasurable as reason:
            clips = dict.fromkeys(SIDES, str(reason))
        require_unchanged({self.path: self.digest})
        with atomic_write(output) as draft:
            save_clips(clips, draft)
