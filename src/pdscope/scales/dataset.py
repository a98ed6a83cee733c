"""Ratings as the analyses see them, with every row that was read accounted for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from pdscope.core.cells import person
from pdscope.scales.options import TableOptions

if TYPE_CHECKING:
    import pandas as pd

REPEAT = "repeat of another row for the same visit and state"
EMPTY = "exam with no ratings"
NO_ID = "no participant id"


@dataclass(frozen=True)
class Visits:
    """An array for each fact, with an entry for each row. What is unknown is "" or NaN."""

    participant: np.ndarray
    visit: np.ndarray
    state: np.ndarray
    month: np.ndarray
    age: np.ndarray
    sex: np.ndarray
    stage: np.ndarray  # Hoehn and Yahr
    cohort: np.ndarray
    row: np.ndarray  # in the table; 0 where several were joined

    def __getitem__(self, rows: np.ndarray) -> "Visits":
        return Visits(*(fact[rows] for fact in vars(self).values()))


@dataclass(frozen=True)
class Dataset:
    """A row for each assessment: one exam, with the questionnaires of its visit."""

    options: TableOptions  # with which it was read
    mds_updrs: bool
    names: list[str]  # the columns of `values`
    items: list[str]  # those a form may hold
    total_items: list[str]
    values: np.ndarray  # NaN where missing
    visits: Visits
    cause: np.ndarray  # why a row is dropped; "" where it is used
    eligible: np.ndarray  # rows that are used, or would be if they were complete
    warnings: list[str]

    @property
    def used(self) -> np.ndarray:
        return self.cause == ""

    @property
    def participants(self) -> int:
        """The number of people in the used rows."""
        return len(np.unique(self.people()))

    def dropped(self) -> dict[str, int]:
        """The number of rows dropped for each cause, commonest first. A row has one cause."""
        return dict(Counter(self.cause[~self.used]).most_common())

    def of(self, items: Sequence[str]) -> np.ndarray:
        """Every row's values of these items."""
        return self.values[:, [self.names.index(item) for item in items]]

    def total(self) -> np.ndarray:
        return self.of(self.total_items).sum(axis=1)

    def used_values(self, items: Sequence[str]) -> np.ndarray:
        return self.of(items)[self.used]

    def used_total(self) -> np.ndarray:
        return self.total()[self.used]

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each assessment: its visit, its items, their `total`, and why it is `dropped`, if so."""
        import pandas as pd

        facts = pd.DataFrame(vars(self.visits) | {"total": self.total(), "dropped": self.cause})
        return facts.mask(facts.eq("")).join(pd.DataFrame(self.values, columns=self.names), rsuffix="_item")

    def dropping(self, rows: np.ndarray, cause: str) -> "Dataset":
        """Leave out rows that do not belong in the study at all."""
        rows = rows & self.eligible
        causes = np.where(rows, cause, self.cause).astype(object)
        return replace(self, cause=causes, eligible=self.eligible & ~rows)

    def shares_people_with(self, other: "Dataset") -> np.ndarray:
        """The rows of participants whom the other data set uses. AMP-PD writes PPMI's ids as PP-3001."""
        known = {person(name.casefold().removeprefix("pp-")) for name in other.visits.participant[other.used]}
        own = [person(name.casefold().removeprefix("pp-")) for name in self.visits.participant]
        return np.array([bool(name) and name in known for name in own], bool)

    def people(self, rows: np.ndarray | None = None) -> np.ndarray:
        """A number from 0 for the participant of each used row, or of `rows`. Without ids, all differ."""
        ids = self.visits.participant[self.used if rows is None else rows]
        return np.unique(ids.astype(str), return_inverse=True)[1] if any(ids) else np.arange(len(ids))
