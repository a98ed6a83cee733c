"""Loading a file, a folder or a DataFrame of ratings as a Dataset."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pdscope.core.problems import validated
from pdscope.core.tables import frame_table
from pdscope.scales import mds_updrs, questionnaire
from pdscope.scales.dataset import Dataset
from pdscope.scales.folder import find_tables
from pdscope.scales.items import ITEM_OF, ITEMS, PARTS
from pdscope.scales.names import matching, read_column_map, refusal
from pdscope.scales.options import TableOptions
from pdscope.scales.table import RatingTable, require_one_spelling

if TYPE_CHECKING:
    import pandas as pd

_ANY_SURVEY = re.compile(r"(q|item|part|p|x|i{1,3}|iv)[\W_]*\d|\d{3}$", re.IGNORECASE)


def load_ratings(source: "Path | str | pd.DataFrame", **options: Any) -> Dataset:
    """Read ratings on the MDS-UPDRS or on any other questionnaire.

    Parameters
    ----------
    source : str, Path or DataFrame
        A PPMI or AMP-PD folder, or one table with a column for each item.
    **options
        `items`, `total`, `id`, `columns`, `scale`, `cohort`, `exams`, `untreated_part_iv`, `range` and
        `missing`, as in the `shortform` section of params.yaml.

    Returns
    -------
    Dataset
        Every assessment that was read, with the cause for each that cannot be used.

    Raises
    ------
    InputError
        If an option or a table cannot be used.

    Examples
    --------
    >>> load_ratings("ppmi", items="III", exams="off").to_pandas()  # doctest: +SKIP
    """
    return load_dataset(source, validated(TableOptions, options))


def load_dataset(source: "Path | str | pd.DataFrame", options: TableOptions) -> Dataset:
    """`load_ratings`, for options that have been validated."""
    meanings = _column_map(options)
    if isinstance(source, str | Path):
        path = Path(source)
        rated, about_people = find_tables(path, meanings)
        tables = [RatingTable(each, options, meanings) for each in rated]
    else:
        tables, about_people = [RatingTable(frame_table(source), options, meanings)], []
        path = tables[0].path
    if len(tables) > 1:
        tables = [table for table in tables if table.ratings] or tables
    if not any(map(len, tables)):
        raise refusal(path, "has a header but no rows")
    if tables[0].has("updrs_1", "updrs_2", "updrs_3") and not tables[0].has("updrs_5"):
        raise tables[0].error("has only each part's total, and a short form needs the items' ratings")
    if _is_mds_updrs(tables, options):
        people = [RatingTable(each, TableOptions(), meanings) for each in about_people]
        require_one_spelling(tables + people)
        return mds_updrs.assemble(tables, [each for each in people if "participant" in each.roles], options)
    if len(tables) > 1:
        raise refusal(path, "holds several tables; for a scale other than the MDS-UPDRS, name one file")
    require_one_spelling(tables)
    return questionnaire.assemble(tables[0], options)


def source_files(source: Path | str, options: TableOptions) -> list[Path]:
    """Every file whose content can change what `load_dataset` gives."""
    rated, about_people = find_tables(Path(source), _column_map(options))
    return [*rated, *about_people, *([Path(options.columns)] if options.columns else [])]


def _column_map(options: TableOptions) -> Mapping[str, str]:
    return read_column_map(Path(options.columns)) if options.columns else {}


def _is_mds_updrs(tables: list[RatingTable], options: TableOptions) -> bool:
    if options.scale != "auto":
        return options.scale == "mds-updrs"
    asked = [s for s in (*options.items, *options.total) if not matching(s, list(ITEMS), True)]
    if any(matching(selector, table.columns, False) for selector in asked for table in tables):
        return False
    columns = {rating: name for table in tables for rating, name in table.ratings.items()}
    if tables[0].meanings and columns:
        return True
    if sum(not _ANY_SURVEY.match(name) for name in columns.values()) >= 3:
        return True
    # Survey tools name any question Q1_2, so such names must spell out whole parts and nothing else.
    items = {ITEM_OF[rating].number for rating in columns}
    parts = {ITEMS[item].part for item in items}
    whole = items == {name for name in ITEMS if ITEMS[name].part in parts}
    return whole and (PARTS[2] in parts or len(parts) > 1)
