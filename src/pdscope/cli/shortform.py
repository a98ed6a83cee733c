"""`pdscope shortform`: search for a short form, and score visits with one."""

import json
from collections.abc import Container
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from pdscope.cli.options import checked
from pdscope.core.errors import InputError

app = typer.Typer(
    help="Find and use short forms of a rating scale.", no_args_is_help=True, rich_markup_mode=None
)


def _option(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text)


Texts = list[str] | None
Source = Annotated[Path, Argument(metavar="TABLE_OR_FOLDER", help="A PPMI or AMP-PD folder, or one table.")]
Id = Annotated[str | None, _option("COLUMN", "The participant's column, if not a usual one.")]
Columns = Annotated[str | None, _option("PATH", "A column map: a table of `column` and `meaning`.")]
Missing = Annotated[Texts, _option("CODES", "Values that mean no answer, as in 99,-9.")]
Range = Annotated[tuple[float, float] | None, _option("LOW HIGH", "Of another questionnaire's answers.")]
PartIV = Annotated[Literal["missing", "zero"], Option(help="Part IV where the untreated were not asked it.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Items = Annotated[Texts, _option("ITEMS", "Those to choose from: 1.13,2.5 or III or 'SDS_*,STAI_*'.")]
Weights = Annotated[Literal["sum", "free"], Option(help="A plain sum, or a weight for each item.")]
Exams = Annotated[Literal["both", "off", "on"], Option(help="Which to use at a visit that has both.")]
Validate = Annotated[bool, Option("--validate", help="Add credible intervals and a nested estimate.")]
Curve = Annotated[int, Option(min=0, max=12, help="Also find the best form of each length up to this.")]


@app.command()
def search(
    context: typer.Context,
    source: Source,
    length: Annotated[int, Option(help="Items in the form.")] = 8,
    items: Items = None,
    total: Annotated[Texts, _option("ITEMS", "Those whose sum is predicted. By default, --items.")] = None,
    include: Annotated[Texts, _option("ITEMS", "Those that every form holds.")] = None,
    exclude: Annotated[Texts, _option("ITEMS", "Those that no form holds. They stay in the total.")] = None,
    quota: Annotated[Texts, _option("ITEMS=N", "As in III=2, I=1.. or II=1..3.")] = None,
    weights: Weights = "sum",
    top: Annotated[int, Option(help="Forms to list.")] = 40,
    validate: Validate = False,
    curve: Curve = 0,
    save: Annotated[Path | None, _option("PATH", "Save the best form, for `score --form`.")] = None,
    save_remote: Annotated[Path | None, _option("PATH", "Save the best remote form.")] = None,
    id: Id = None,
    columns: Columns = None,
    scale: Annotated[Literal["auto", "mds-updrs", "other"], Option(help="What the table holds.")] = "auto",
    cohort: Annotated[str, _option("NAMES", "Cohorts to keep, as in pd,prodromal, or all.")] = "pd",
    exams: Exams = "both",
    untreated_part_iv: PartIV = "missing",
    missing: Missing = None,
    range: Range = None,
    threads: Annotated[int | None, Option(min=1, help="By default, one for each core.")] = None,
    as_json: Json = False,
) -> None:
    """Find the items whose sum best predicts the total, among every possible subset."""
    from pdscope.analyses.shortform.settings import CommandOptions

    if malformed := [text for text in quota or [] if "=" not in text]:
        raise InputError(f"--quota: write ITEMS=N, as in III=2..4, not {malformed[0]!r}")
    quotas = dict(text.rsplit("=", 1) for text in quota or [])
    options = checked(CommandOptions, quotas=quotas, **_given(context, CommandOptions.model_fields))

    from pdscope.analyses.shortform.api import search_short_form
    from pdscope.cli.shortform_text import as_text
    from pdscope.core.progress import ProgressDisplay

    with ProgressDisplay("searching") as progress:
        extras: dict[str, Any] = {"validate": validate, "save": save, "save_remote": save_remote}
        result = search_short_form(source, **dict(options), **extras, progress=progress, warn=_warn)
    typer.echo(json.dumps(result.as_json(), indent=1, allow_nan=False) if as_json else as_text(result))


@app.command()
def score(
    context: typer.Context,
    source: Source,
    form: Annotated[str, _option("remote|PATH", "The published remote form, or a saved one.")] = "remote",
    id: Id = None,
    columns: Columns = None,
    untreated_part_iv: PartIV = "missing",
    missing: Missing = None,
    range: Range = None,
    as_json: Json = False,
) -> None:
    """Estimate each visit's total from a short form's items, and print the estimates as CSV."""
    from pdscope.analyses.shortform.forms import Form
    from pdscope.analyses.shortform.scoring import score_visits
    from pdscope.core.tables import csv_text
    from pdscope.scales.options import TableOptions

    options = checked(TableOptions, **_given(context, TableOptions.model_fields))
    records, warnings = score_visits(source, Form.load(form), options)
    for warning in warnings:
        _warn(warning)
    if as_json:
        typer.echo(json.dumps(records, indent=1))
    else:
        typer.echo(csv_text(list(records[0]), (record.values() for record in records)), nl=False)


def _given(context: typer.Context, fields: Container[str]) -> dict[str, Any]:
    """The command's parameters that are named after a model's fields."""
    return {name: value for name, value in context.params.items() if name in fields}


def _warn(warning: str) -> None:
    typer.echo(f"note: {warning}", err=True)
