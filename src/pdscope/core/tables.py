"""The one reader of users' tables (CSV, TSV, xlsx), and the one writer of CSV."""

import csv
import datetime
import io
import itertools
import re
import sys
import unicodedata
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pdscope.core.problems import Problem, Problems

if TYPE_CHECKING:
    import pandas as pd

HEADER_WITHIN = 30  # rows; titles and notes may stand above the header
LARGEST_MB, LARGEST_UNPACKED_MB = 200, 1000  # of a file, and of the XML in a workbook
WORKBOOKS = {".xlsx", ".xlsm"}
_SUMMARIES = {"total", "totals", "grand_total", "sum", "mean", "average", "median", "sd", "min", "max"}
_DELIMITERS = ",;\t|"
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "–", "—", "."}
_INVISIBLE = re.compile("[\u200b\u200e\u200f\ufeff]")
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, LookupError, RuntimeError, ValueError, SyntaxError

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
            decimal, thousands = text.replace(",", "."), text.replace(",", "")
            raise ValueError(f"{text!r} is ambiguous; write {decimal} or {thousands}")
        plain = text.replace(",", ".").replace("−", "-")
        if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", plain):
            raise ValueError(f"{text!r} is not a number")
        return float(plain)

    def without_summaries(
        self, is_data: Callable[[list[str]], bool] = lambda row: False
    ) -> tuple["Table", list[str]]:
        """The table without closing rows labelled Total, Mean and so on, and a note for each."""
        end = len(self.rows)
        for row in reversed(self.rows):
            if column_key(next(filter(None, row))) not in _SUMMARIES or is_data(row):
                break
            end -= 1
        notes = [f"{self.path.name}, row {n}: left out as a summary row." for n in self.row_numbers[end:]]
        return replace(self, rows=self.rows[:end], row_numbers=self.row_numbers[:end]), notes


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
        _require_size(path, path.stat().st_size, LARGEST_MB)
        if path.suffix.lower() in WORKBOOKS:
            grid, decimal_comma = _best_worksheet(path, _read_workbook(path), known), False
        else:
            grid, delimiter = _read_text(path, known)
            decimal_comma = delimiter == ";"
    except OSError as error:
        raise Problems([Problem(path, f"cannot be read: {error.strerror or error}")]) from error
    if not any(map(any, grid)):
        raise Problems([Problem(path, "is empty")])
    return _table_of(path, grid, _header_index(grid, known), decimal_comma)


def frame_table(frame: "pd.DataFrame") -> Table:
    """A DataFrame as if it had been saved as CSV, with its index if that has a name."""
    text = frame.to_csv(index=any(frame.index.names))
    grid = [list(map(_trim, row)) for row in csv.reader(io.StringIO(text))]
    return _table_of(Path("DataFrame"), grid, 0, decimal_comma=False)


def peek_header_cells(path: Path) -> Iterator[set[str]]:
    """The cells of each line of a text file that could be its header, split at every delimiter.

    This picks tables out of a folder, so no file may make it fail. `read_table` then checks the encoding.
    """
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for line in itertools.islice(iter(lambda: file.readline(2**16), ""), HEADER_WITHIN):
            yield {cell.strip('" \n') for cell in re.split(f"[{_DELIMITERS}]", line)}


def _table_of(path: Path, grid: Grid, top: int, decimal_comma: bool) -> Table:
    header, width = grid[top], len(grid[top])
    body = {number: row for number, row in enumerate(grid[top + 1 :], top + 2) if any(row) and row != header}
    repeated = [name for name, count in Counter(header).items() if name and count > 1]
    problems = [Problem(path, "appears more than once", top + 1, name) for name in repeated]
    too_long = "has more cells than the header; put quotes round a value that holds a separator"
    problems += [Problem(path, too_long, number) for number, row in body.items() if any(row[width:])]
    if problems:
        raise Problems(problems)
    rows = [row if len(row) == width else (row + [""] * width)[:width] for row in body.values()]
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


def _require_size(path: Path, size: int, limit_mb: int, state: str = "") -> None:
    if size > limit_mb * 10**6:
        message = f"is {size / 10**6:,.0f} MB{state}, and the limit for a table is {limit_mb:,} MB"
        raise Problems([Problem(path, f"{message}; remove the rows or columns that are not needed")])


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
    def split(delimiter: str) -> Iterator[list[str]]:
        with path.open(encoding="utf-8-sig") as file:
            for row in csv.reader(file, delimiter=delimiter, skipinitialspace=True):
                yield list(map(sys.intern, map(str.strip if plain else _trim, row)))  # most cells repeat

    def fit(delimiter: str) -> tuple[int, int]:
        top = list(itertools.islice(split(delimiter), HEADER_WITHIN)) or [[]]
        header = top[_header_index(top, known)]
        return _count(header, known), sum(len(row) == len(header) > 1 for row in top) * len(header)

    unclosed = "has a quotation mark that is never closed"  # it swallows the rows after it
    try:
        text = path.read_text(encoding="utf-8-sig")
        plain = text.isascii()
        delimiter = max(_DELIMITERS, key=fit)
        grid = list(split(delimiter))
    except UnicodeDecodeError as error:
        message = 'is not a table in UTF-8; save it as "CSV UTF-8" or as xlsx'
        raise Problems([Problem(path, message)]) from error
    except csv.Error as error:
        raise Problems([Problem(path, f"is not a table, or {unclosed}")]) from error
    if text.count('"') % 2:
        for number, row in enumerate(grid, 1):
            if any("\n" in cell for cell in row):
                raise Problems([Problem(path, unclosed, number)])
    return grid, delimiter


def _read_workbook(path: Path) -> dict[str, Grid]:
    import openpyxl

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # of styles and drop-downs
            unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
            _require_size(path, unpacked, LARGEST_UNPACKED_MB, " unpacked")
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs record a false size
            return {sheet.title: [list(map(_as_shown, row)) for row in sheet.iter_rows()] for sheet in sheets}
    except _DAMAGE as error:
        message = "is not an xlsx workbook, or is damaged or locked by a password"
        raise Problems([Problem(path, message)]) from error


def _best_worksheet(path: Path, sheets: dict[str, Grid], known: Callable[[str], bool]) -> Grid:
    """The one with the most known columns. A second like it holds rows that would go unread."""
    filled = {title: grid for title, grid in sheets.items() if sum(map(any, grid)) > 1} or sheets
    fits = {title: _count(grid[_header_index(grid, known)], known) for title, grid in filled.items() if grid}
    best = [title for title, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1 and fits[best[0]] > 1:
        message = f"has worksheets {best[0]!r} and {best[1]!r} with such a table; join them, or hide one"
        raise Problems([Problem(path, message)])
    return sheets[best[0]] if best else []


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
