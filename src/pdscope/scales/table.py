"""One rating table, with its columns identified and its cells checked."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from pdscope.core.cells import UNABLE_TO_RATE, People, label
from pdscope.core.problems import Problem, Problems, did_you_mean
from pdscope.core.tables import Table, column_key, is_blank, read_table
from pdscope.scales.items import HIGHEST_RATING, ITEM_OF, ITEMS
from pdscope.scales.names import LOST_ZERO, ROLES, is_known, matching, rating_named
from pdscope.scales.options import TableOptions

MOST_PROBLEMS = 20
_USUAL_CODES = {-999, -99, -9, -8, -7, 77, 88, 98, 99, 101, 777, 888, 999, 9999}


class RatingTable:
    """A table of ratings, or of facts about participants. `meanings` is the user's column map."""

    def __init__(self, source: Path | Table, options: TableOptions, meanings: Mapping[str, str]) -> None:
        def known(name: str) -> bool:
            asked = name[:1].isalpha() and any(matching(s, [name], False) for s in options.items if s != "*")
            return asked or name.casefold() in meanings or name == options.id or is_known(name)

        try:
            raw = read_table(source, known) if isinstance(source, Path) else source
        except Problems as found:
            raise Problems(map(_with_lost_zero, found.problems)) from None
        self.raw, self.notes = raw.without_summaries()
        self.path, self.columns, self.options, self.meanings = raw.path, raw.columns, options, meanings
        by_column = zip(*self.raw.rows, strict=True) if self.raw.rows else [()] * len(self.columns)
        self.cells: dict[str, Sequence[str]] = dict(zip(self.columns, by_column, strict=True))
        self._by_key = {column_key(name): name for name in self.columns if name.casefold() not in meanings}

    def __len__(self) -> int:
        return len(self.raw.rows)

    @cached_property
    def ratings(self) -> dict[str, str]:
        """The column of each MDS-UPDRS rating, or of a whole item where its ratings are not given apart."""
        found: dict[str, list[str]] = {}
        for name in self.columns:
            if (rating := self.meanings.get(name.casefold()) or rating_named(name)) in ITEM_OF:
                found.setdefault(str(rating), []).append(name)
        for item in ITEMS.values():
            if item.sites and any(rating in found for rating in item.ratings):
                found.pop(item.number, None)
        for rating, names in found.items():
            if len(names) > 1:  # tables stacked from several releases spell one rating two ways
                self.cells[names[0]] = self._coalesce(rating, names)
        return {rating: names[0] for rating, names in found.items()}

    def _coalesce(self, rating: str, names: list[str]) -> list[str]:
        """The one value that each row has in these columns."""
        columns = [self.cells[name] for name in names]
        rows = [{cell for cell in row if not is_blank(cell)} for row in zip(*columns, strict=True)]
        if any(len(row) > 1 for row in rows):
            hint = LOST_ZERO if re.fullmatch(r"[123]\.1", rating) else "give one `ignore` in a column map"
            raise self.error(f"columns {' and '.join(names)} both hold {rating}; {hint}")
        return [min(row, default="") for row in rows]

    @cached_property
    def roles(self) -> dict[str, str]:
        """The column that gives each fact about a visit."""
        roles = {}
        for role, keys in ROLES.items():
            mapped = [name for name in self.columns if self.meanings.get(name.casefold()) == role]
            if names := mapped or [self._by_key[key] for key in keys.split() if key in self._by_key]:
                roles[role] = names[0]
        if self.options.id:
            if not (names := matching(self.options.id, self.columns, False)):
                hint = did_you_mean(self.options.id, self.columns)
                raise self.error(f"has no column {self.options.id!r} for the participant's id{hint}")
            roles["participant"] = names[0]
        return roles

    def has(self, *keys: str) -> bool:
        return all(key in self._by_key for key in keys)

    def text(self, role_or_key: str) -> list[str]:
        """A column's cells, with `2.0` as `2`. They are empty where the table lacks it."""
        name = (self.roles if role_or_key in ROLES else self._by_key).get(role_or_key)
        cells = self.cells[name] if name else [""] * len(self)
        plain = {cell: "" if is_blank(cell) else label(cell) for cell in set(cells)}
        return [plain[cell] for cell in cells]

    def numbers(self, role_or_key: str) -> np.ndarray:
        """A column that only describes the visit, in which whatever is not a number is unknown."""
        cells = self.text(role_or_key)
        return _map_cells(cells, {cell: self.number_or_nan(cell) for cell in set(cells)})

    def number_or_nan(self, cell: str) -> float:
        try:
            return self.raw.number(cell)
        except ValueError:
            return np.nan

    def item_values(self, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Rows by these items of the MDS-UPDRS, and the number of ratings that each row gives.

        An item is the sum of its ratings. It is infinite if one could not be made, or NaN if one is missing.
        """
        ratings = [rating for rating in self.ratings if ITEM_OF[rating].number in names]
        limits = {self.ratings[r]: (0, ITEMS[r].highest if r in ITEMS else HIGHEST_RATING) for r in ratings}
        cells, values = self._parse_columns(limits, rated=True), np.full((len(self), len(names)), np.nan)
        owner = np.array([names.index(ITEM_OF[rating].number) for rating in ratings], int)
        for item in set(owner):
            own = cells[:, owner == item]
            values[:, item] = np.where(np.isinf(own).any(axis=1), np.inf, own.sum(axis=1))
        return values, np.isfinite(cells).sum(axis=1)

    def answers(self, names: Sequence[str]) -> np.ndarray:
        """Rows by these columns of another questionnaire."""
        values = self._parse_columns(dict.fromkeys(names, self.options.range or (-1e9, 1e9)), rated=False)
        present = np.unique(values[~np.isnan(values)])
        ordinary = [value for value in present if value not in _USUAL_CODES]
        if self.options.range is None and ordinary and (span := ordinary[-1] - ordinary[0]) <= 12:
            suspect = (values > ordinary[-1] + 2 * span + 5) | (values < ordinary[0] - span)
            advice = "name it as a code for no answer (missing), or give the answers' range (range)"
            fault = f"lies far from the other answers, {ordinary[0]:g} to {ordinary[-1]:g}; {advice}"
            far = np.argwhere(suspect & np.isin(values, list(_USUAL_CODES)))
            self.raise_any([self.problem(f"{values[row, at]:g} {fault}", row, names[at]) for row, at in far])
        return values

    def problem(self, message: str, row: int | None = None, column: str | None = None) -> Problem:
        return Problem(self.path, message, None if row is None else self.raw.row_numbers[row], column)

    def error(self, message: str, row: int | None = None, column: str | None = None) -> Problems:
        return Problems([self.problem(message, row, column)])

    def _parse_columns(self, limits: Mapping[str, tuple[float, float]], rated: bool) -> np.ndarray:
        """Missing cells are NaN. If `rated`, cells are whole numbers, and infinite where unable to rate."""
        codes = dict.fromkeys(UNABLE_TO_RATE if rated else (), np.inf)
        codes |= {code.upper(): np.nan for code in self.options.missing}
        values, problems = np.empty((len(self), len(limits))), []
        for at, (name, (low, high)) in enumerate(limits.items()):
            cells, meaning, faults = self.cells[name], {}, {}
            for cell in set(cells):
                number = meaning[cell] = self.number_or_nan(cell)
                if (code := cell.upper() if np.isnan(number) else f"{number:g}") in codes or is_blank(cell):
                    meaning[cell] = codes.get(code, np.nan)
                elif rated and not (low <= number <= high and number.is_integer()):
                    allowed = f"a whole number from {low} to {high}, 101, UR or empty"
                    faults[cell] = f"{cell!r} is not a rating: {allowed}"
                elif np.isnan(number):
                    faults[cell] = f"{cell!r} is not a plain number; if it means no answer, name it (missing)"
                elif not low <= number <= high:
                    faults[cell] = f"{cell} is outside the range {low:g} to {high:g}"
            if faults:
                problems += [self.problem(faults[c], row, name) for row, c in enumerate(cells) if c in faults]
            values[:, at] = _map_cells(cells, meaning)
        self.raise_any(problems)
        return values

    def raise_any(self, problems: list[Problem]) -> None:
        if more := problems[MOST_PROBLEMS:]:
            problems[MOST_PROBLEMS:] = [self.problem(f"has {len(more):,} more such cells")]
        if problems:
            raise Problems(problems)


def require_one_spelling(tables: Sequence[RatingTable]) -> None:
    """Raise if a participant's id is written two ways, in one table or across them."""
    people = People()
    for table in tables:
        first_rows = {name: row for row, name in reversed(list(enumerate(table.text("participant")))) if name}
        table.raise_any([
            table.problem(fault, row, table.roles["participant"])
            for name, row in sorted(first_rows.items(), key=lambda each: each[1])
            if (fault := people.fault(name, f"row {table.raw.row_numbers[row]} of {table.path.name}"))
        ])  # fmt: skip


def _with_lost_zero(problem: Problem) -> Problem:
    """A repeated column 1.1 was 1.10 before a spreadsheet saved it."""
    mangled = re.fullmatch(r"[123][.,]1", problem.column or "")
    return replace(problem, message=f"{problem.message}; {LOST_ZERO}") if mangled else problem


def _map_cells(cells: Sequence[str], meaning: Mapping[str, float]) -> np.ndarray:
    return np.fromiter(map(meaning.__getitem__, cells), float, len(cells))
