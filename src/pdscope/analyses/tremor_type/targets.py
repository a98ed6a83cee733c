"""The paper's four classification targets, and the folds of each. They come from the sheet alone."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from pydantic import BaseModel

from pdscope.models.folds import Fold, grouped_folds, leave_one_out
from pdscope.sheet.recording import Recording

TYPES = ("PT", "ET", "DT", "FT", "NT")
SECTIONS = ("tremor_type", "tremor_level")
FINAL = "final"  # the fold that trains on everyone, and tests the sheet's held-out cohort


@dataclass(frozen=True)
class Target:
    section: str
    title: str
    classes: tuple[str, ...]
    label: Callable[[Recording], str | None]  # None for a recording that it leaves out


def _type(recording: Recording) -> str | None:
    return recording.diagnosis if recording.diagnosis in TYPES else None


def _parkinsonian(recording: Recording) -> str | None:
    return _type(recording) and ("PT" if recording.diagnosis == "PT" else "not PT")


def _level(recording: Recording, above_two: dict[int, str], otherwise: str | None = None) -> str | None:
    """By the larger of the two hands' ratings, with a half point rounded up."""
    level = math.floor(max(recording.left_rating or 0, recording.right_rating or 0) + 0.5)
    return ({0: None, 1: "1", 2: "2"} | above_two).get(level, otherwise)


TARGETS = {
    "binary": Target(SECTIONS[0], "Parkinsonian or not", ("PT", "not PT"), _parkinsonian),
    "multiclass": Target(SECTIONS[0], "Five types", TYPES, _type),
    "restricted": Target(SECTIONS[1], "Levels 1, 2, 3", ("1", "2", "3"), lambda r: _level(r, {3: "3"})),
    "merged": Target(SECTIONS[1], "Levels 1, 2, 3+", ("1", "2", "3+"), lambda r: _level(r, {}, "3+")),
}


class Labels(BaseModel):
    """One target's label for each recording. It names none, so renaming a file trains nothing again."""

    target: str
    labels: list[str | None]
    participants: list[str]
    holdout: list[bool]
    folds: list[Fold] = []

    @classmethod
    def of(cls, target: str, recordings: Sequence[Recording]) -> Self:
        return cls(
            target=target,
            labels=list(map(TARGETS[target].label, recordings)),
            participants=[each.participant for each in recordings],
            holdout=[each.holdout for each in recordings],
        )

    def labelled(self, holdout: bool = False) -> list[tuple[str, str]]:
        """The label and participant of each labelled recording, outside or in the held-out cohort."""
        rows = zip(self.labels, self.participants, self.holdout, strict=True)
        return [(label, person) for label, person, held in rows if label and held == holdout]

    def fold_names(self, count: int | str) -> list[str]:
        """None, unless two classes have two participants each and every fold can have a participant."""
        pairs = set(self.labelled())
        people = len({person for _, person in pairs})
        sizes = [sum(label == name for label, _ in pairs) for name in TARGETS[self.target].classes]
        count = count if isinstance(count, int) else people
        return [*map(str, range(count)), FINAL] if people >= count and sum(n >= 2 for n in sizes) >= 2 else []

    def split(self, count: int | str) -> Self:
        """With its folds, which every model shares. The last fold's model is the one that is published."""
        y, groups = zip(*self.labelled(), strict=True)
        if isinstance(count, int):
            folds = grouped_folds(y, groups, count, validate=False)
        else:
            folds = leave_one_out(groups)
        held_out = {person for _, person in self.labelled(holdout=True)}
        final = Fold(FINAL, tuple(sorted(set(groups))), (), tuple(sorted(held_out)))
        return self.model_copy(update={"folds": [*folds, final]})
