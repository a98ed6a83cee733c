"""What a column's name means: a rating of the MDS-UPDRS, a fact about the visit, or nothing."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from pdscope.core.errors import InputError
from pdscope.core.problems import Problem, Problems, did_you_mean
from pdscope.core.tables import column_key, read_table
from pdscope.scales.items import ITEM_OF, ITEMS, PARTS, Item

# The columns that can play each role, most trusted first.
ROLES = {
    "participant": "patno participant_id usubjid subject_id subjectid subjid subid sub_id patient_id "
    "record_id participant subject patient pid id",
    "visit": "event_id visit_name redcap_event_name event_name visit visit_id visitnum session session_id "
    "timepoint",
    "date": "infodt visit_date assessment_date date",
    "month": "visit_month month",
    "state": "pdstate upd23b_clinical_state_on_medication 3b mdsupdrs_3b med_state medication_state on_off "
    "state medication",
    "age": "age_at_visit age age_years",
    "first_age": "age_at_baseline enroll_age",
    "born": "birthdt",
    "sex": "sex gender",
    "stage": "nhy code_upd2hy_hoehn_and_yahr_stage hoehn_yahr hoehn_and_yahr hy h_y",
    "cohort": "cohort_definition enroll_cat case_control_other_latest case_control_other_at_baseline "
    "cohort diagnosis group",
}
_ROLE_KEYS = {key for keys in ROLES.values() for key in keys.split()}

_PPMI = {
    column.casefold(): rating
    for item in ITEMS.values()
    for column, rating in zip(item.ppmi, item.ratings, strict=True)
} | {"pn3rigrl": "3.3d"}
# AMP-PD's twin of each column, without `code_`, holds the answer's text. `code_upd1` is another scale.
_AMP_PD = re.compile(r"code_upd2([1-4])(\d\d)([a-e]?)_.*|upd2([1-4])(\d\d)([a-e]?)")
_NUMBERED = re.compile(
    r"(?:(?:mds_?updrs|updrs|mds)_?)?(?:(?:part|item|q|x|p)_?)?"
    r"(?:(?P<part>[1-4]|i{1,3}|iv)_(?:item_?)?(?P<item>\d\d?)|(?P<digit>[1-4])(?P<two>\d\d))"
    r"_?(?P<rest>[a-z].*)?"
)
_SITE_WORDS = {
    "r": "R", "rt": "R", "right": "R", "l": "L", "lt": "L", "left": "L",
    "upper": "UE", "arm": "UE", "ue": "UE", "lower": "LE", "leg": "LE", "le": "LE",
    "rue": "RUE", "lue": "LUE", "rle": "RLE", "lle": "LLE",
    "neck": "Neck", "lip": "LipJaw", "jaw": "LipJaw", "lipjaw": "LipJaw",
}  # fmt: skip
_HELPER_WORDS = {"num", "den", "pct", "percent", "hours", "hrs", "ol", "label", "text", "comment"}
_TOTAL_WORDS = {"total", "tot", "sum", "mean"}
LOST_ZERO = "a spreadsheet turns 1.10 into 1.1 unless the cell is text, so write it as 1_10"


@cache
def rating_named(column: str) -> str | None:
    """The rating (`3.4a`) or whole item (`3.4`) that a column's name spells, if any."""
    key = column_key(column)
    if key in _PPMI:
        return _PPMI[key]
    if match := _AMP_PD.fullmatch(key):
        part, number, letter = (group for group in match.groups() if group is not None)
        rating = f"{part}.{int(number)}{letter}"
        return rating if rating in ITEM_OF else None
    if not (match := _NUMBERED.fullmatch(key)):
        return None
    digit = _part_digit(match["part"] or match["digit"])
    item = ITEMS.get(f"{digit}.{int(match['item'] or match['two'])}")
    words = match["rest"].split("_") if match["rest"] else []
    return None if item is None or _HELPER_WORDS & set(words) else _rating_at(item, words)


def _part_digit(part: str) -> str:
    return part if part.isdigit() else str(PARTS.index(part.upper()) + 1)


def _rating_at(item: Item, words: list[str]) -> str | None:
    if words and words[0] in ("a", "b", "c", "d", "e"):
        return item.number + words[0] if item.number + words[0] in item.ratings else None
    places = [_SITE_WORDS[word] for word in words if word in _SITE_WORDS]
    if not item.sites or not places:
        return item.number
    for site in (*places, "".join(places), "".join(reversed(places))):
        if site in item.sites:
            return item.ratings[item.sites.index(site)]
    return None


def is_known(column: str) -> bool:
    """Whether this is surely a column's name. `1.5` and `P101` could as well be a value and an id."""
    doubtful = re.fullmatch(r"[a-z]?[\W_]*(\d[.,]\d+|\d{3})", column.casefold())
    return column_key(column) in _ROLE_KEYS or (rating_named(column) is not None and not doubtful)


def is_total(column: str) -> bool:
    name = column.casefold()
    return bool(_TOTAL_WORDS & set(re.findall("[a-z]+", name))) or name.endswith("total")


def parts_named(items: Iterable[str]) -> str:
    """`Part III`, or `Parts I, II`."""
    present = {ITEMS[item].part for item in items}
    return f"Part{'s' if len(present) > 1 else ''} {', '.join(part for part in PARTS if part in present)}"


def matching(selector: str, names: Sequence[str], mds_updrs: bool) -> list[str]:
    """The names that a name, a pattern or, on the MDS-UPDRS, a part or a column's spelling stands for."""
    if selector in names:
        return [selector]
    pattern = selector.casefold().replace("[", "[[]")
    if not mds_updrs:
        return [name for name in names if fnmatchcase(name.casefold(), pattern)]
    if "*" not in selector and (part := re.fullmatch(r"(?:part_?)?(i{1,3}|iv|[1-4])", column_key(selector))):
        return [name for name in names if name.startswith(_part_digit(part[1]))]
    if not set("*?") & set(selector):
        rating = rating_named(selector)
        return [name for name in names if rating and ITEM_OF[rating].number == name]
    spellings = {name: (name, name.replace(".", "_"), *ITEMS[name].ppmi) for name in names}
    return [name for name in names if any(fnmatchcase(s.casefold(), pattern) for s in spellings[name])]


def select(selectors: Iterable[str], names: Sequence[str], mds_updrs: bool, purpose: str) -> list[str]:
    """The names that any selector stands for, in their own order. Each selector must stand for one."""
    chosen: set[str] = set()
    for selector in selectors:
        if not (found := matching(selector, names, mds_updrs)):
            listed = ", ".join(names if len(names) <= 12 else [*names[:8], "...", names[-1]])
            hint = "" if mds_updrs else did_you_mean(selector, names)
            raise InputError(f"{purpose}: {selector!r} matches none of {listed}{hint}")
        chosen.update(found)
    return [name for name in names if name in chosen]


def refusal(path: Path, message: str, row: int | None = None) -> Problems:
    return Problems([Problem(path, message, row)])


def read_column_map(path: Path) -> Mapping[str, str]:
    """What each listed column is, from a table with the columns `column` and `meaning`."""
    table = read_table(path, lambda name: column_key(name) in {"column", "meaning"})
    keys = [column_key(name) for name in table.columns]
    if not {"column", "meaning"} <= set(keys):
        raise refusal(path, "a column map needs the columns `column` and `meaning`", table.header_row)
    meanings, problems = {}, []
    for number, row in zip(table.row_numbers, table.rows, strict=True):
        column, text = row[keys.index("column")], row[keys.index("meaning")]
        meaning = column_key(text) if column_key(text) in {*ROLES, "ignore"} else rating_named(text)
        if meaning is None:
            message = f"{text!r} is not a rating such as 1.13 or 3.4a, nor one of {', '.join(ROLES)}, ignore"
            problems.append(Problem(path, message, number, "meaning"))
        meanings[column.casefold()] = meaning or "ignore"
    if problems:
        raise Problems(problems)
    return meanings
