"""What is wrong with a study's input, collected so that a user sees all of it at once."""

import difflib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from pdscope.core.errors import InputError

Model = TypeVar("Model", bound=BaseModel)
Faults = list[tuple[str | None, str]]  # messages, each after the name of its field or column, if it has one


@dataclass(frozen=True)
class Problem:
    """One fault, with its place. Rows are numbered as an editor or a spreadsheet shows them."""

    file: Path
    message: str
    row: int | None = None
    column: str | None = None

    def __str__(self) -> str:
        place = [str(self.file)]
        if self.row is not None:
            place.append(f"row {self.row}")
        if self.column is not None:
            place.append(f"column {self.column}")
        return f"{', '.join(place)}: {self.message}"


class Problems(InputError):
    """Every fault that was found."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        alike = defaultdict(list)
        for problem in self.problems:
            alike[replace(problem, row=None)].append(problem)
        lines = [f"{first}{_also_in(rest)}" for first, *rest in alike.values()]
        heading = [f"{len(self.problems):,} problems:"] if len(self.problems) > 1 else []
        super().__init__("\n  ".join([*heading, *lines]))


@contextmanager
def collecting(problems: list[Problem], file: Path, prefix: str = "") -> Iterator[None]:
    """Catch an InputError and add it to `problems`. One that names no place is put down to `file`."""
    try:
        yield
    except Problems as found:
        problems += found.problems
    except InputError as error:
        problems.append(Problem(file, f"{prefix}{error}"))


def _also_in(others: list[Problem]) -> str:
    """The other rows that have the same fault, with neighbours as ranges."""
    rows = [other.row for other in others if other.row]
    runs = [[row for _, row in run] for _, run in groupby(enumerate(rows), lambda at: at[1] - at[0])]
    listed = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f" (also in row{'s' if len(rows) > 1 else ''} {listed})" if rows else ""


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """The end of a message that suggests the nearest choice, or nothing if none is near."""
    nearest = difflib.get_close_matches(name, list(choices), n=1)
    return f"; did you mean {nearest[0]}?" if nearest else ""


def misspells(word: str, name: str) -> bool:
    return sorted(word) == sorted(name) or difflib.SequenceMatcher(None, word, name).ratio() >= 0.8


def validated(model: type[Model], given: Mapping[str, Any], label: Callable[[str], str] = str) -> Model:
    """Options as a model, where None means the default. Raises InputError, which labels each fault."""
    if unknown := [name for name in given if name not in model.model_fields]:
        hint = did_you_mean(unknown[0], model.model_fields)
        raise InputError(f"{label(unknown[0])}: is not an option{hint}")
    try:
        return model(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as invalid:
        faults = [f"{label(name)}: {fault}" if name else fault for name, fault in faults_of(invalid)]
        raise InputError("; ".join(faults)) from invalid


def faults_of(invalid: ValidationError) -> Faults:
    return [(str(error["loc"][0]) if error["loc"] else None, explain(error)) for error in invalid.errors()]


def explain(error: ErrorDetails) -> str:
    """One of pydantic's errors, in a user's words."""
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    if error["type"] == "missing":
        return "must be given"
    expected = error["msg"].removeprefix("Input ")
    if error["type"] == "model_type":
        expected = "should be a section of settings"
    return f"{expected}, but is {'empty' if error['input'] is None else repr(error['input'])}"
