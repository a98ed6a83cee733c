"""The paper's four tasks: what is asked of a recording, and the sheet's answer."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

TYPES = ("PT", "ET", "DT", "FT", "NT")
LABELS = {"tremor_type": "diagnosis", "tremor_level": "rating"}  # by section: the field that it learns


class Entry(BaseModel):
    """A recording as the models know it. It has no name, so that renaming a file trains nothing again."""

    poses: Path
    mirrored: bool = False
    participant: str
    task: str
    diagnosis: str | None = None
    rating: float | None = None  # the larger of the two hands'
    holdout: bool = False

    @property
    def level(self) -> int:
        """The rating, with a half point rounded up. 0 where there is none."""
        return math.floor((self.rating or 0) + 0.5)


@dataclass(frozen=True)
class Question:
    """`answer` is None for a recording that the task leaves out."""

    section: str
    title: str
    classes: tuple[str, ...]
    answer: Callable[[Entry], str | None]


QUESTIONS = {
    "binary": Question(
        "tremor_type",
        "Parkinsonian or not",
        ("PT", "not PT"),
        lambda entry: None if entry.diagnosis not in TYPES else "PT" if entry.diagnosis == "PT" else "not PT",
    ),
    "multiclass": Question(
        "tremor_type",
        "Five types",
        TYPES,
        lambda entry: entry.diagnosis if entry.diagnosis in TYPES else None,
    ),
    "restricted": Question(
        "tremor_level",
        "Levels 1, 2, 3",
        ("1", "2", "3"),
        lambda entry: str(entry.level) if 1 <= entry.level <= 3 else None,
    ),
    "merged": Question(
        "tremor_level",
        "Levels 1, 2, 3+",
        ("1", "2", "3+"),
        lambda entry: None if entry.level < 1 else str(entry.level) if entry.level < 3 else "3+",
    ),
}


def can_be_learnt(question: Question, entries: list[Entry], folds: int | str) -> bool:
    """Whether two classes have two participants each, and every fold can have one."""
    pairs = {(question.answer(entry), entry.participant) for entry in entries if not entry.holdout}
    people = [{person for answer, person in pairs if answer == name} for name in question.classes]
    enough = len(set().union(*people)) >= (folds if isinstance(folds, int) else 0)
    return enough and sum(len(each) >= 2 for each in people) >= 2
