"""The whole measurement of one video."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from pdscope.core.errors import InputError, Unmeasurable
from pdscope.tracking.tracks import Tracks
from pdscope.tremor.measure import measure
from pdscope.tremor.options import MeasurementSettings, RecordingOptions
from pdscope.tremor.result import Assessment

Progress = Callable[[float], None]


def assess(
    video: Path | str,
    options: RecordingOptions | None = None,
    settings: MeasurementSettings | None = None,
    *,
    threads: int | None = None,
    progress: Progress = lambda share: None,
) -> Assessment:
    """Measure each hand's tremor in Hz and cm, and rate it on the MDS-UPDRS.

    Parameters
    ----------
    video : str or Path
        Any video that FFmpeg reads, at 14 frames per second or more.
    options : RecordingOptions, optional
        The task, the scale, and which part of the video to read.
    settings : MeasurementSettings, optional
        The thresholds of the measurement.
    threads : int, optional
        All available cores by default. The result does not depend on it.
    progress : callable, optional
        Called with the fraction done.

    Returns
    -------
    Assessment
        A video that cannot be measured raises nothing: `status` is "failed", and `reason` says why.
    """
    return TrackedVideo(video, options or RecordingOptions(), threads, progress).assess(settings)


def measure_or_fail(
    tracks: Callable[[], Tracks], video: str, options: RecordingOptions, settings: MeasurementSettings
) -> Assessment:
    """The measurement of the tracks, or a failed assessment with the reason why there are none."""
    try:
        return measure(tracks(), video, options, settings)
    except Unmeasurable as reason:
        return Assessment.failure(video, str(reason))


class TrackedVideo:
    """A video whose hands are tracked on first use, and only once, for the measurement and for any model."""

    def __init__(
        self,
        video: Path | str,
        options: RecordingOptions,
        threads: int | None = None,
        progress: Progress = lambda share: None,
    ) -> None:
        import cv2

        self.name, self.path, self.options, self.progress = str(video), Path(video), options, progress
        self.threads = threads or cv2.getNumberOfCPUs()  # those that this process may use

    def tracks(self) -> Tracks:
        """Raises Unmeasurable if there are none."""
        if isinstance(self._tracked, str):
            raise Unmeasurable(self._tracked)
        return self._tracked

    def assess(self, settings: MeasurementSettings | None = None) -> Assessment:
        return measure_or_fail(self.tracks, self.name, self.options, settings or MeasurementSettings())

    @cached_property
    def _tracked(self) -> Tracks | str:
        from pdscope.tracking.track import track

        try:
            return track(self.path, self.options, self.threads, self.progress)
        except InputError as error:
            return str(error)
