"""The whole measurement of one video."""

from collections.abc import Callable
from pathlib import Path

from pdscope.core.errors import InputError
from pdscope.tracking.track import track
from pdscope.tremor.measure import measure
from pdscope.tremor.options import MeasurementSettings, RecordingOptions
from pdscope.tremor.result import Assessment


def assess(
    video: Path | str,
    options: RecordingOptions | None = None,
    settings: MeasurementSettings | None = None,
    *,
    threads: int | None = None,
    progress: Callable[[float], None] = lambda share: None,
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
    options = options or RecordingOptions()
    try:
        tracks = track(Path(video), options, threads, progress)
    except InputError as error:
        return Assessment.failure(str(video), str(error))
    return measure(tracks, str(video), options, settings or MeasurementSettings())
