"""The whole measurement of one video."""

from collections.abc import Callable
from pathlib import Path

from threadpoolctl import threadpool_limits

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
    """Each hand's tremor in Hz and cm, with its rating. A video that cannot be measured says why."""
    options = options or RecordingOptions()
    try:
        tracks = track(Path(video), options, threads, progress)
    except InputError as error:
        return Assessment.failure(str(video), str(error))
    with threadpool_limits(1):
        return measure(tracks, str(video), options, settings or MeasurementSettings())
