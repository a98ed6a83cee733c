"""A TIM-Tremor download (Pintea et al. 2018) as a recordings sheet."""

import os
import re
from pathlib import Path

from pdscope.core.errors import InputError
from pdscope.core.problems import Problem, Problems
from pdscope.core.tables import csv_text, read_table

LABELS = "TIM-Tremor-labeling.csv"
COLUMNS = ["video", "participant", "task", "left_rating", "right_rating", "diagnosis", "mirrored"]
COLUMNS += ["accelerometer", "accelerometer_side"]

_PATIENT = re.compile(r"(T\d{3})_(left|right)", re.IGNORECASE)
# By code, with the word that names each in the label file.
_DIAGNOSES = {
    "no": "NT",
    "parkinsonian": "PT",
    "essential": "ET",
    "dystonic": "DT",
    "functional": "FT",
    "other": "other",
}
_TASKS = {"hands_in_pronation": "postural"}  # arms held forward, palms down


def import_tim_tremor(folder: Path, sheet: Path, labels: Path | None = None) -> tuple[str, list[str]]:
    """The text of a sheet that is to lie at `sheet`, and notes on what had to be decided."""
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder")
    patients = sorted(path for path in folder.glob("*") if path.is_dir() and _PATIENT.fullmatch(path.name))
    if not patients:
        raise InputError(f"{folder} holds no folder named like T001_Left, so it is not TIM-Tremor's")
    labels = labels or _named(folder, LABELS)
    if labels is None:
        raise InputError(f"{folder} holds no {LABELS}: give its place with --labels")
    known, notes = _read_labels(labels)

    def relative(path: Path | None) -> str | None:
        return Path(os.path.relpath(path.resolve(), sheet.parent.resolve())).as_posix() if path else None

    rows = []
    for patient in patients:
        name, seen_side = patient.name.upper().split("_")
        if name not in known:
            notes.append(f"{name} is not in {labels.name}, and has no ratings or diagnosis")
        own_side = "left" if seen_side == "RIGHT" else "right"  # the videos are mirrored
        for task in sorted(path for path in patient.glob("[!.]*") if path.is_dir()):
            if (video := _named(task, "kinect.avi")) is None:
                notes.append(f"{patient.name}/{task.name} holds no kinect.avi, and is left out")
                continue
            sensor = _named(task, "kinect_accelerometer.tsv")
            kind = _TASKS.get(task.name.lower(), task.name.lower())
            rated = known.get(name, ("", "", ""))
            rows.append([relative(video), name, kind, *rated, "yes", relative(sensor), sensor and own_side])
    if not rows:
        raise InputError(f"{folder} holds no video at a path like T001_Left/Rest/kinect.avi")
    return csv_text(COLUMNS, rows), notes


def _named(folder: Path, name: str) -> Path | None:
    return next((path for path in sorted(folder.iterdir()) if path.name.lower() == name.lower()), None)


def _read_labels(path: Path) -> tuple[dict[str, tuple[str, str, str]], list[str]]:
    """Each patient's two ratings, which are of their own left and right, and their diagnosis."""
    headers = ("recording", "tremor rating", "diagnosis")
    table = read_table(path, lambda header: header.lower().startswith(headers))
    if len(table.columns) < 5:
        expected = "patient, arm, left rating, right rating, diagnosis"
        raise InputError(f"{path} should have five columns: {expected}")
    known, notes, problems = {}, [], []
    for number, (name, _, left, right, text, *_) in zip(table.row_numbers, table.rows, strict=True):
        found = re.findall(r"(\d)\s*[-–]\s*([a-z]+)", re.sub(r"\(.*?\)", "", text.lower()))
        if not found or any(word not in _DIAGNOSES for _, word in found):
            problems.append(Problem(path, f"{text!r} is not a diagnosis like '2 - Essential tremor'", number))
            continue
        code, word = found[0]
        diagnosis = _DIAGNOSES[word] if len(found) == 1 else "other"
        if len(found) > 1:
            notes.append(f"{name} has {len(found)} diagnoses, and is entered as other")
        elif int(code) != list(_DIAGNOSES).index(word):
            notes.append(f"{name}'s code and words disagree ({text}); the words were taken: {diagnosis}")
        known[name.upper()] = (left, right, diagnosis)
    if problems:
        raise Problems(problems)
    return known, notes
