"""The motor tasks of the MDS-UPDRS that pdscope measures. A recording may also name any other task."""

import re
from dataclasses import dataclass
from typing import Literal

from pdscope.core.problems import misspells


@dataclass(frozen=True)
class MotorTask:
    name: str
    spellings: tuple[str, ...]
    item: str  # of the MDS-UPDRS, to which a rating of this task belongs
    posture: Literal["highest", "lowest"]  # which of the postures that a hand holds is measured


POSTURAL = MotorTask("postural", ("postural", "posture"), "3.15", "highest")
REST = MotorTask("rest", ("rest", "resting"), "3.17", "lowest")
TASKS = {task.name: task for task in (POSTURAL, REST)}


def task_name(text: str) -> str:
    """A task's name in its one spelling. Raises ValueError for what looks like a slip."""
    typed = " ".join(text.casefold().split())
    for task in TASKS.values():
        if re.sub(r"^[\W_]+|[\W_]+$", "", typed) in task.spellings:
            return task.name
        if misspells(typed, task.name) and not typed.startswith(task.name):
            raise ValueError(f"{text!r} looks like a misspelling of {task.name}")
    return typed


def is_at_rest(task: str) -> bool:
    """Whether a task is rest or a variant of it, such as TIM-Tremor's `rest_in_supination`."""
    return task.strip().lower().startswith(REST.name)
