"""The recordings sheet: its columns, and every check on its rows."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from pdscope.core import cells
from pdscope.core.digests import Digests, content_digests
from pdscope.core.errors import InputError
from pdscope.core.problems import Faults, Problem, Problems, faults_of, misspells
from pdscope.core.tables import Table, column_key, is_blank, read_table
from pdscope.scales.tasks import task_name
from pdscope.sheet.folder import VideoFolder, is_video_name, locate
from pdscope.sheet.recording import Recording
from pdscope.tremor.options import RecordingOptions

if TYPE_CHECKING:
    import pandas as pd

CellReaders = dict[str, Callable[[str], Any]]  # by column; each raises ValueError, worded for users

COLUMNS = (
    *("video", "participant"),
    *("task", "start", "end", "left_rating", "right_rating", "diagnosis", "medication", "dbs"),
    *("visit", "date", "site", "holdout", "mirrored", "capture_fps", "trunk_cm", "px_per_cm", "box"),
    *("pose", "accelerometer", "accelerometer_side"),
)
RATING_SCALES = {"mds-updrs": (4, 1.0), "tetras": (4, 0.5), "bain-findley": (10, 1.0)}  # top, step
MOST_ROWS = 100_000

# A bare `id` is not here: were it a recording's, each row would be a participant of its own.
_SYNONYMS = {
    "video": "video_file video_path video_name video_file_name file file_name file_path",
    "participant": "participant_id patient patient_id subject subject_id patno",
    "start": "start_s start_sec start_seconds start_time",
    "end": "end_s end_sec end_seconds end_time stop",
    **{
        f"{side}_rating": " ".join(
            f"{hand}_{word} {word}_{hand}"
            for hand in (side, side[0], f"{side}_hand", f"{side[0]}_hand", f"{side[0]}h")
            for word in ("rating", "score")
        )
        for side in ("left", "right")
    },
    "diagnosis": "dx",
    "medication": "medication_state med_state medication_status med_status medication_on_off meds_on_off",
    "dbs": "dbs_state dbs_status dbs_on_off",
    "date": "visit_date date_of_visit",
}
# Each known header, without spaces and punctuation, and the column that it means.
_NAMES = {key.replace("_", ""): name for name in COLUMNS for key in [name, *_SYNONYMS.get(name, "").split()]}


@dataclass(frozen=True)
class Sheet:
    """A sheet that has passed every check."""

    rows: list[Recording]
    digests: Digests  # of the content of each file or folder that the rows name
    ignored_columns: list[str]
    notes: list[str] = field(default_factory=list)

    @property
    def recordings(self) -> list[Recording]:
        """The rows that have a video."""
        return [row for row in self.rows if row.has_video]

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each recording, indexed by its row in the sheet, with a column for each option."""
        import pandas as pd

        records = [row.model_dump(exclude={"options"}) | row.options.model_dump() for row in self.rows]
        columns = [name for name in Recording.model_fields if name != "options"]
        return pd.DataFrame(records, columns=[*columns, *RecordingOptions.model_fields]).set_index("row")


def read_sheet(
    path: Path | str,
    scale: str = "mds-updrs",
    videos: Path | str | None = None,
    *,
    digests_of: Callable[[set[Path]], Digests] = content_digests,
) -> Sheet:
    """Read and check a recordings sheet.

    Parameters
    ----------
    path : str or Path
        A CSV, TSV or xlsx table with a row for each recording.
    scale : {"mds-updrs", "tetras", "bain-findley"}
        The scale of its ratings.
    videos : str or Path, optional
        The folder that holds the videos. By default, the sheet's.
    digests_of : callable, optional
        Hashes files, to find a video that is listed twice. A study passes one with a cache.

    Returns
    -------
    Sheet
        `rows` holds a `Recording` for each row, and `to_pandas()` gives them as a table.

    Raises
    ------
    InputError
        With every problem that was found, each with its row and column.

    Examples
    --------
    >>> read_sheet("recordings.csv").to_pandas().groupby("participant").size()  # doctest: +SKIP
    """
    if scale not in RATING_SCALES:
        raise InputError(f"scale: should be one of {', '.join(RATING_SCALES)}, but is {scale!r}")
    path, videos = Path(path), Path(videos) if videos else None
    table = read_table(path, lambda header: _bare(header) in _NAMES)
    if len(table.rows) > MOST_ROWS:
        raise Problems([Problem(path, f"has {len(table.rows):,} rows, and the limit is {MOST_ROWS:,}")])
    if videos is not None and not videos.is_dir():
        raise Problems([Problem(videos, "is not a folder, but `videos` in params.yaml names it")])
    folder = VideoFolder(videos or path.parent)
    table, notes = table.without_summaries(lambda row: any(_names_a_file(cell, folder) for cell in row))
    recordings, ignored, problems = _read_rows(table, scale, _file_readers(path.parent, folder))
    digests = digests_of({file for recording in recordings for file in recording.files})
    problems += [Problem(path, *conflict) for conflict in _conflicts(recordings, digests)]
    if problems:
        raise Problems(sorted(problems, key=lambda problem: problem.row or 0))
    return Sheet(recordings, digests, ignored, notes)


def recordings_of(rows: list[dict], folder: Path) -> list[Recording]:
    """What `read_sheet` will give once these rows are a sheet in `folder`. Their videos need not exist."""
    if not rows:
        return []
    grid = [[str(value) for value in row.values()] for row in rows]
    table = Table(folder / "recordings.csv", list(rows[0]), grid, list(range(2, len(rows) + 2)), 1, False)
    recordings, _, problems = _read_rows(table, "mds-updrs", {"video": folder.joinpath})
    if problems:
        raise Problems(problems)
    return recordings


def _names_a_file(text: str, folder: VideoFolder) -> bool:
    with suppress(ValueError):
        return is_video_name(text) or "/" in text or bool(text and folder.find(text))
    return False


def _bare(header: str) -> str:
    return column_key(header).replace("_", "")


def _find_columns(table: Table) -> tuple[dict[str, int], list[str], list[Problem]]:
    """The index of each known column, the headers of the others, and what is wrong with the headers."""
    places: dict[str, int] = {}
    faults: Faults = []
    headers = [_bare(header) for header in table.columns]
    for place, header in enumerate(headers):
        name = _NAMES.get(header)
        if name is None or (header != _bare(name) and _bare(name) in headers):  # a synonym gives way
            continue
        if name in places:
            faults.append((table.columns[place], f"means the same as column {table.columns[places[name]]}"))
        places.setdefault(name, place)
    absent = [name for name in COLUMNS if name not in places]
    for place, header in enumerate(headers):
        near = [name for name in absent if misspells(header, _bare(name)) and place not in places.values()]
        if near:
            absent.remove(near[0])
            message = f"is not a known column; did you mean {near[0]}? If not, give it a less similar name"
            faults.append((table.columns[place], message))
    required = ["participant"] if "pose" in places else ["video", "participant"]
    unused = [name for place, name in enumerate(table.columns) if name and place not in places.values()]
    advice = f"; if it is one of {', '.join(unused[:12])}, rename that" if unused else ""
    faults += [(None, f"has no column named {name}{advice}") for name in required if name in absent]
    return places, unused, [Problem(table.path, fault, table.header_row, column) for column, fault in faults]


def _file_readers(beside: Path, folder: VideoFolder) -> CellReaders:
    def readable(path: Path) -> Path:
        if not os.access(path, os.R_OK):
            raise ValueError(f"you have no permission to read {path}")
        return path

    def file(text: str, exists: Callable[[Path], bool] = os.path.isfile) -> Path:
        if not exists(path := locate(text, beside)):
            raise ValueError(f"there is no file {path} (paths are relative to the sheet)")
        return readable(path)

    def poses(text: str) -> list[str]:
        return [each for each in map(str.strip, text.split(";")) if each and file(each, os.path.exists)]

    return {"video": lambda text: readable(folder.find(text)), "pose": poses, "accelerometer": file}


def _cell_readers(table: Table, places: dict[str, int], scale: str) -> CellReaders:
    top, step = RATING_SCALES[scale]
    day_first = cells.day_comes_first(row[places["date"]] for row in table.rows if "date" in places)

    def rating(text: str) -> float | None:
        if cells.label(text).upper() in cells.UNABLE_TO_RATE:
            return None
        value = table.number(text)
        if not 0 <= value <= top or value % step:
            steps = f"0 to {top} in steps of {step:g}"
            raise ValueError(f"{text} is not on the {scale} scale ({steps}; ratings.scale)")
        return value

    return {
        "accelerometer_side": lambda text: cells.choice(text, cells.SIDES, "left or right"),
        "participant": cells.label,
        "task": task_name,
        "visit": cells.Labels(),
        "site": cells.Labels(),
        "diagnosis": lambda text: cells.choice(text, cells.DIAGNOSES, "PT, ET, DT, FT, NT or other"),
        "date": lambda text: cells.date(text, day_first),
        "capture_fps": lambda text: cells.quantity(text, table, "fps"),
        "trunk_cm": lambda text: cells.quantity(text, table, "cm"),
        "px_per_cm": table.number,
        "box": cells.box,
        **dict.fromkeys(["start", "end"], lambda text: cells.seconds(text, table)),
        **dict.fromkeys(["left_rating", "right_rating"], rating),
        **dict.fromkeys(["medication", "dbs"], lambda text: cells.choice(text, cells.ON_OFF, "on or off")),
        **dict.fromkeys(["holdout", "mirrored"], lambda text: cells.choice(text, cells.YES_NO, "yes or no")),
    }


def _read_rows(
    table: Table, scale: str, files: CellReaders
) -> tuple[list[Recording], list[str], list[Problem]]:
    """The rows that name a participant and a file, the columns that are not used, and every fault."""
    places, unused, problems = _find_columns(table)
    readers, recordings = _cell_readers(table, places, scale) | files, []
    for number, row in zip(table.row_numbers, table.rows, strict=True):
        values, faults = _read_row({name: row[place] for name, place in places.items()}, readers)
        for name, fault in faults:
            problems.append(Problem(table.path, fault, number, table.columns[places[name]] if name else None))
        poses = values.pop("pose", ())
        if "participant" in values and ("video" in values or poses):
            video = values.pop("video", None)
            values["has_video"] = bool(video)
            values["poses"] = [locate(pose, table.path.parent) for pose in poses]
            values["video"] = row[places["video"]] if video else poses[0]
            recordings.append(Recording(row=number, path=video or values["poses"][0], **values))
    return recordings, unused, problems


def _read_row(row: dict[str, str], readers: CellReaders) -> tuple[dict[str, Any], Faults]:
    """A row's valid values, and its faults by column."""
    values: dict[str, Any] = {}
    faults: Faults = []
    blank = {name for name, text in row.items() if is_blank(text)} - {"participant"}  # NA can be initials
    given = {name: text for name, text in row.items() if text and name not in blank}
    for name, text in given.items():
        try:
            values[name] = readers.get(name, str)(text)
        except ValueError as error:
            faults.append((name, str(error)))
    required = ["participant"] if "pose" in given else ["video" if "video" in row else "pose", "participant"]
    faults += [(name, "must be given") for name in required if name in row and name not in given]
    if "pose" in given and not {"video", "capture_fps"} & given.keys():
        faults.append(("pose", "pose files hold no frame rate, so a row without a video needs capture_fps"))
    options = {name: values.pop(name) for name in RecordingOptions.model_fields if name in values}
    try:
        values["options"] = RecordingOptions(**options)
    except ValidationError as invalid:
        faults += faults_of(invalid)
    return values, faults


def _conflicts(recordings: list[Recording], digests: Digests) -> Iterator[tuple[str, int, str]]:
    """Rows that contradict earlier ones, in ways that would count a person or a video twice."""
    people, first_rows = cells.People(), dict[str, Recording]()
    uses: dict[str, dict[object, Recording]] = defaultdict(dict)  # of each file, by whom they pick
    twins: dict[object, Recording] = {}
    for this in recordings:
        first = first_rows.setdefault(this.participant, this)
        if fault := people.fault(this.participant, f"row {this.row}"):
            yield fault, this.row, "participant"
        elif first.holdout != this.holdout:
            yield f"differs from row {first.row}; hold out all of a participant or none", this.row, "holdout"
        if this.path.stat().st_size == 0:  # empty files are alike, and each fails with its own cause
            continue
        content, options = digests[this.path], this.options
        clash = next((other for other in uses[content].values() if _may_be_one_person(this, other)), None)
        uses[content].setdefault((this.participant, options.box), this)
        twin = twins.setdefault((content, options.task, options.start, options.end, options.box), this)
        column = "video" if this.has_video else "pose"
        if clash is not None:
            yield f"is the same {column} as in row {clash.row}, under another participant", this.row, column
        elif twin is not this:
            yield f"is the same {column} as in row {twin.row}, with the same task and times", this.row, column


def _may_be_one_person(one: Recording, other: Recording) -> bool:
    """Whether two participants' rows of one video could pick one person. Only boxes rule that out."""
    if one.participant == other.participant:
        return False
    if (one_box := one.options.box) is None or (other_box := other.options.box) is None:
        return True
    return all(  # the centre of one lies within the other
        abs(start + size / 2 - start2 - size2 / 2) < max(size, size2) / 2
        for (start, size), (start2, size2) in ((one_box[axis::2], other_box[axis::2]) for axis in (0, 1))
    )
