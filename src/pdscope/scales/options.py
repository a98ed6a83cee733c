"""How rating tables are read."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from pdscope.core.settings import Strict


def _names(value: Any) -> Any:
    """A list, or one text with commas."""
    names = value if isinstance(value, list | tuple) else [] if value is None else [value]
    if numbers := [name for name in names if not isinstance(name, str)]:
        raise ValueError(f"write {numbers[0]} in quotes, since without them 1.10 is read as 1.1")
    return tuple(part.strip() for name in names for part in name.split(",") if part.strip())


def _codes(value: Any) -> Any:
    return _names([str(code) for code in value] if isinstance(value, list | tuple) else str(value))


Names = Annotated[tuple[str, ...], BeforeValidator(_names)]


class TableOptions(Strict):
    """How rating tables are read. Items are named by number, part (`III`), column or pattern (`SDS_*`)."""

    items: Names = ()  # those a form may hold; by default the whole scale
    total: Names = ()  # those whose sum is predicted; by default `items`
    id: str | None = None
    columns: str | None = None  # a table that says what each column is
    scale: Literal["auto", "mds-updrs", "other"] = "auto"
    cohort: Names = ("pd",)
    exams: Literal["both", "off", "on"] = "both"
    untreated_part_iv: Literal["missing", "zero"] = "missing"
    range: tuple[float, float] | None = None  # of another questionnaire's answers
    missing: Annotated[tuple[str, ...], BeforeValidator(_codes)] = ()
