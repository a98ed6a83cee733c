"""Which files of a download hold ratings, and which describe the participants."""

import filecmp
import re
from collections.abc import Mapping
from pathlib import Path

from pdscope.core.tables import WORKBOOKS, column_key, peek_header_cells
from pdscope.scales.names import is_known, rating_named, refusal

_SUFFIXES = {".csv", ".tsv", ".txt", *WORKBOOKS}
_ABOUT_PEOPLE = re.compile(
    r"pa(rticipa|tie)nt_status|(^|_)demographics|age_at_visit|case_control|^participants$"
)
_FEWEST_RATINGS = 3  # on one line; a data dictionary names one or two


def find_tables(source: Path, meanings: Mapping[str, str]) -> tuple[list[Path], list[Path]]:
    """The files that may hold ratings, and those about people. Other files are only peeked at."""
    if not source.exists():
        raise refusal(source, "does not exist")
    if source.suffix.lower() == ".zip" and source.is_file():
        raise refusal(source, "is a zip archive; unpack it and name the folder")
    if not source.is_dir():
        return [source], []
    tables = [
        path
        for path in sorted(source.rglob("*"))
        if path.suffix.lower() in _SUFFIXES
        and path.is_file()
        and not any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(source).parts)
        and "dictionary" not in path.name.casefold()
    ]
    workbooks = [path for path in tables if path.suffix.lower() in WORKBOOKS]
    rated = [path for path in tables if path not in workbooks and _names_ratings(path, meanings)]
    people = [path for path in tables if _ABOUT_PEOPLE.search(column_key(path.stem)) and path not in rated]
    others = [path for path in tables if path not in rated + people]
    rated += [path for path in others if path in workbooks and (not rated or "updrs" in path.name.casefold())]
    if not rated and len(others) != 1:
        raise refusal(source, "holds no table of MDS-UPDRS ratings; for another scale, name its file")
    return _without_copies(rated or others), _without_copies(people)


def _names_ratings(path: Path, meanings: Mapping[str, str]) -> bool:
    for names in peek_header_cells(path):
        spelled = {name for name in names if name.casefold() in meanings or rating_named(name)}
        # Measurements such as 1.2 and 301 look like item numbers, so those count only beside a key.
        if not any(map(is_known, names - spelled)):
            spelled = {name for name in spelled if not re.fullmatch(r"[\W\d_]+", name)}
        if len(spelled) >= _FEWEST_RATINGS:
            return True
    return False


def _without_copies(paths: list[Path]) -> list[Path]:
    """A file that was downloaded twice counts once."""
    return [p for at, p in enumerate(paths) if not any(filecmp.cmp(p, q, shallow=False) for q in paths[:at])]
