"""The one reader of users' tables (CSV, TSV, xlsx), and the one writer of CSV."""

import csv
import datetime
import io
import itertools
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pdscope.study.problems import Problem, Problems

HEADER_WITHIN = 30  # rows; titles and notes may stand above the header
_DELIMITERS = ",;\t|"
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "–", "—", "."}
_INVISIBLE = re.compile("[\u200b\u200e\u200f\ufeff]")

Grid = list[list[str]]


@dataclass(frozen=True)
class Table:
    """A table as trimmed text, so that `007` and `1.10` stay as typed. Blank rows are left out."""

    path: Path
    columns: list[str]  # as written; a column without a name is ""
    rows: Grid  # each as long as `columns`
    row_numbers: list[int]  # as a spreadsheet shows them
    header_row: int
    decimal_comma: bool  # saved with semicolons, as spreadsheets do where the comma is decimal

    def number(self, text: str) -> float:
        """The value of a cell with a decimal point or comma. Raises ValueError, worded for users."""
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) and not self.decimal_comma:
            raise ValueError(
                f"{text!r} is ambiguous; write {text.replace(',', '.')} or {text.replace(',', '')}"
            )
        plain = text.replace(",", ".").replace("−", "-")
        if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", plain):
            raise ValueError(f"{text!r} is not a number")
        return float(plain)


def column_key(name: str) -> str:
    """A header without regard to case, spaces and punctuation: `Left Rating` is `left_rating`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", name).casefold()).strip("_")


def is_blank(text: str) -> bool:
    """Whether a cell is empty, or holds one of the usual marks for a missing value."""
    return text.casefold() in _BLANKS


def read_table(path: Path, known: Callable[[str], bool] = lambda name: False) -> Table:
    """Read a table, or raise Problems.

    `known` recognises column names, as written. It finds the header beneath a title, and the
    right worksheet. Where it recognises nothing, the header is the first well-filled row.
    """
    try:
        if path.suffix.lower() in {".xlsx", ".xlsm"}:
            sheets, decimal_comma = _read_workbook(path), False
        else:
            grid, delimiter = _read_text(path, known)
            sheets, decimal_comma = [grid], delimiter == ";"
    except OSError as error:
        raise Problems([Problem(path, f"cannot be read: {error.strerror or error}")]) from error
    sheets = [sheet for sheet in sheets if any(map(any, sheet))]
    if not sheets:
        raise Problems([Problem(path, "is empty")])
    grid = max(sheets, key=lambda sheet: _count(sheet[_header_index(sheet, known)], known))
    top = _header_index(grid, known)
    header = grid[top]
    body = {number: row for number, row in enumerate(grid[top + 1 :], top + 2) if any(row) and row != header}
    problems = [
        Problem(path, "appears more than once", top + 1, name)
        for name, count in Counter(header).items()
        if name and count > 1
    ]
    problems += [
        Problem(
            path, "has more cells than the header; put quotes round a value that holds a separator", number
        )
        for number, row in body.items()
        if any(row[len(header) :])
    ]
    if problems:
        raise Problems(problems)
    rows = [row[: len(header)] + [""] * (len(header) - len(row)) for row in body.values()]
    return Table(path, header, rows, list(body), top + 1, decimal_comma)


def csv_text(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """CSV in which no text can run as a spreadsheet formula. None and NaN are empty cells."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(map(_inert, row) for row in itertools.chain([columns], rows))
    return text.getvalue()


def _inert(value: object) -> object:
    if isinstance(value, str):
        value = value.replace("\r", "\n")  # the csv module leaves a lone carriage return unquoted
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return None if value != value else value


def _count(row: list[str], test: Callable[[str], bool]) -> int:
    return sum(test(cell) for cell in row if cell)


def _header_index(grid: Grid, known: Callable[[str], bool]) -> int:
    top = grid[:HEADER_WITHIN]
    names = [_count(row, known) for row in top]
    if any(names):
        return names.index(max(names))
    filled = [_count(row, bool) for row in top]
    return next((index for index, count in enumerate(filled) if count > max(filled) / 2), 0)


def _trim(text: str) -> str:
    return (text if text.isascii() else _INVISIBLE.sub("", text)).strip()


def _read_text(path: Path, known: Callable[[str], bool]) -> tuple[Grid, str]:
    def split(delimiter: str, limit: int | None = None) -> Grid:
        rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        return [[_trim(cell) for cell in row] for row in itertools.islice(rows, limit)]

    def fit(delimiter: str) -> tuple[int, int]:
        top = split(delimiter, HEADER_WITHIN) or [[]]
        header = top[_header_index(top, known)]
        return _count(header, known), sum(len(row) == len(header) > 1 for row in top) * len(header)

    try:
        text = path.read_text(encoding="utf-8-sig")
        delimiter = max(_DELIMITERS, key=fit)
        grid = split(delimiter)
    except (UnicodeDecodeError, csv.Error) as error:
        raise Problems(
            [Problem(path, 'is not a table in UTF-8; save it as "CSV UTF-8" or as xlsx')]
        ) from error
    # A quote that is never closed swallows the rows after it.
    for number, row in enumerate(grid, 1):
        if row and "\n" in row[-1] and text.count('"') % 2:
            raise Problems([Problem(path, "has a quotation mark that is never closed", number)])
    return grid, delimiter


def _read_workbook(path: Path) -> list[Grid]:
    import openpyxl

    try:
        with path.open("rb") as file:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs record a false size
            return [[[_as_shown(cell) for cell in row] for row in sheet.iter_rows()] for sheet in sheets]
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise Problems([Problem(path, "is not an xlsx workbook, or is locked by a password")]) from error


def _as_shown(cell: Any) -> str:
    """A worksheet's cell as its author saw it, with dates in ISO form."""
    value, style = cell.value, cell.number_format or ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, datetime.time) and "s" not in style:
        return f"{value.hour}:{value.minute:02}"  # Excel takes a typed 0:12 for hours and minutes
    if isinstance(value, int | float) and not isinstance(value, bool):
        if re.fullmatch(r"0+", style) and value == int(value):
            return f"{int(value):0{len(style)}}"
        if re.fullmatch(r"0\.0+", style) and float(shown := f"{value:.{len(style) - 2}f}") == value:
            return shown
        return f"{value:.15g}"
    return "" if value is None else _trim(str(value))
