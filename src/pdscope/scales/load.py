"""The way in: a file or a folder becomes a Dataset."""

import re
from collections.abc import Mapping
from pathlib import Path

from pdscope.analyses.shortform.settings import TableOptions
from pdscope.core.problems import Problem, Problems
from pdscope.scales import mds_updrs, questionnaire
from pdscope.scales.dataset import Dataset
from pdscope.scales.folder import find_tables
from pdscope.scales.items import ITEM_OF, ITEMS, PARTS
from pdscope.scales.names import matching, read_column_map
from pdscope.scales.sheet import Sheet, require_one_spelling

_ANY_SURVEY = re.compile(r"(q|item|part|p|x|i{1,3}|iv)[\W_]*\d|\d{3}$", re.IGNORECASE)


def load_ratings(source: Path | str, options: TableOptions | None = None) -> Dataset:
    """Read a PPMI or AMP-PD folder, or one wide table. Raises InputError."""
    source, options = Path(source), options or TableOptions()
    meanings = _column_map(options)
    rated, about_people = find_tables(source, meanings)
    sheets = [Sheet.read(path, options, meanings) for path in rated]
    if len(sheets) > 1:
        sheets = [sheet for sheet in sheets if sheet.ratings] or sheets
    if not any(map(len, sheets)):
        raise Problems([Problem(source, "has a header but no rows")])
    if sheets[0].has("updrs_1", "updrs_2", "updrs_3") and not sheets[0].has("updrs_5"):
        raise Problems(
            [sheets[0].problem("has only each part's total, and a short form needs the items' ratings")]
        )
    if _is_mds_updrs(sheets, options):
        people = [Sheet.read(path, TableOptions(), meanings) for path in about_people]
        require_one_spelling(sheets + people)
        return mds_updrs.assemble(
            sheets, [sheet for sheet in people if "participant" in sheet.roles], options
        )
    if len(sheets) > 1:
        raise Problems(
            [Problem(source, "holds several tables; for a scale other than the MDS-UPDRS, name one file")]
        )
    require_one_spelling(sheets)
    return questionnaire.assemble(sheets[0], options)


def source_files(source: Path | str, options: TableOptions) -> list[Path]:
    """Every file whose content can change what `load_ratings` gives."""
    rated, about_people = find_tables(Path(source), _column_map(options))
    return [*rated, *about_people, *([Path(options.columns)] if options.columns else [])]


def _column_map(options: TableOptions) -> Mapping[str, str]:
    return read_column_map(Path(options.columns)) if options.columns else {}


def _is_mds_updrs(sheets: list[Sheet], options: TableOptions) -> bool:
    if options.scale != "auto":
        return options.scale == "mds-updrs"
    asked = [s for s in (*options.items, *options.total) if not matching(s, list(ITEMS), True)]
    if any(matching(selector, sheet.table.columns, False) for selector in asked for sheet in sheets):
        return False
    columns = {rating: name for sheet in sheets for rating, name in sheet.ratings.items()}
    if sheets[0].meanings and columns:
        return True
    if sum(not _ANY_SURVEY.match(name) for name in columns.values()) >= 3:
        return True
    # Survey tools name any question Q1_2, so such names must spell out whole parts and nothing else.
    items = {ITEM_OF[rating].number for rating in columns}
    parts = {ITEMS[item].part for item in items}
    whole = items == {name for name in ITEMS if ITEMS[name].part in parts}
    return whole and (PARTS[2] in parts or len(parts) > 1)
