"""Everything that can be known to be wrong with a study before any job starts."""

from collections.abc import Callable, Mapping
from typing import Any

from pdscope.analyses.shortform.job import ShortFormJob
from pdscope.analyses.tremor_type.sources import Sources
from pdscope.core.errors import InputError
from pdscope.core.problems import Problem, Problems
from pdscope.sheet.folder import VideoFolder
from pdscope.study.plan import Study
from pdscope.study.settings import PARAMS, read_settings
from pdscope.study.system import require_opencv

# Each reads one kind of input, and raises Problems (or any InputError) if it cannot be used.
CHECKS: list[Callable[[Study], object]] = [
    lambda study: study.settings.is_demo or study.sheet,
    lambda study: Sources(study).check(),
    lambda study: ShortFormJob(study.settings).check(),
]


def check_study(overrides: Mapping[str, Any] | None = None) -> Study:
    """The study in the working directory. Raises Problems, with all of them."""
    settings, problems = read_settings(PARAMS, overrides)
    study = Study(settings)
    for check in CHECKS:
        try:
            check(study)
        except Problems as found:
            problems += found.problems
        except InputError as error:
            problems.append(Problem(PARAMS, str(error)))
    if problems:
        raise Problems(problems)
    if settings.is_demo or study.sheet.recordings:
        require_opencv()
    return study


def unlisted_videos(study: Study) -> list[str]:
    """A note, if the folder of videos holds any that the sheet leaves out."""
    if study.videos_path is None:
        return []
    listed = {row.path.resolve() for row in study.sheet.rows}
    left = [video for video in VideoFolder(study.videos_path).videos if video.resolve() not in listed]
    names = ", ".join(str(video.relative_to(study.videos_path)) for video in left[:10])
    more = " and more" if len(left) > 10 else ""
    return (
        [f"{len(left):,} video(s) in {study.videos_path} are not in the sheet: {names}{more}"] if left else []
    )
