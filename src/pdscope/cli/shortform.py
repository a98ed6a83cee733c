"""`pdscope shortform`: search for a short form, and score visits with one."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from pdscope.cli.options import checked
from pdscope.core.errors import InputError

app = typer.Typer(
    help="Find and use short forms of a rating scale.", no_args_is_help=True, rich_markup_mode=None
)


def _items(text: str) -> Any:
    return Option(metavar="ITEMS", help=text, show_default=False)


Source = Annotated[
    Path, typer.Argument(metavar="TABLE_OR_FOLDER", help="A PPMI or AMP-PD folder, or one table.")
]
Id = Annotated[
    str | None, Option("--id", metavar="COLUMN", help="The participant's column, if not a usual one.")
]
Columns = Annotated[
    str | None, Option(metavar="PATH", help="A column map: a table of `column` and `meaning`.")
]
Missing = Annotated[
    list[str] | None, Option(metavar="CODES", help="Values that mean no answer, as in 99,-9.")
]
Range = Annotated[
    tuple[float, float] | None,
    Option("--range", metavar="LOW HIGH", help="Of another questionnaire's answers."),
]
PartIV = Annotated[Literal["missing", "zero"], Option(help="Part IV where the untreated were not asked it.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


@app.command()
def search(
    source: Source,
    length: Annotated[int, Option(help="Items in the form.")] = 8,
    items: Annotated[
        list[str] | None, _items("Those to choose from: 1.13,2.5 or III or 'SDS_*,STAI_*'.")
    ] = None,
    total: Annotated[list[str] | None, _items("Those whose sum is predicted. By default, --items.")] = None,
    include: Annotated[list[str] | None, _items("Those that every form holds.")] = None,
    exclude: Annotated[list[str] | None, _items("Those that no form holds. They stay in the total.")] = None,
    quota: Annotated[
        list[str] | None, Option(metavar="ITEMS=N", help="As in III=2, I=1.. or II=1..3.")
    ] = None,
    weights: Annotated[
        Literal["sum", "free"], Option(help="A plain sum, or a weight for each item.")
    ] = "sum",
    top: Annotated[int, Option(help="Forms to list.")] = 40,
    validate: Annotated[
        bool, Option("--validate", help="Add credible intervals and a nested estimate.")
    ] = False,
    curve: Annotated[
        int, Option(min=0, max=12, help="Also find the best form of each length up to this.")
    ] = 0,
    save: Annotated[
        Path | None, Option(metavar="PATH", help="Save the best form, for `score --form`.")
    ] = None,
    save_remote: Annotated[Path | None, Option(metavar="PATH", help="Save the best remote form.")] = None,
    id_column: Id = None,
    columns: Columns = None,
    scale: Annotated[Literal["auto", "mds-updrs", "other"], Option(help="What the table holds.")] = "auto",
    cohort: Annotated[
        str, Option(metavar="NAMES", help="Cohorts to keep, as in pd,prodromal, or all.")
    ] = "pd",
    exams: Annotated[
        Literal["both", "off", "on"], Option(help="Which to use at a visit that has both.")
    ] = "both",
    untreated_part_iv: PartIV = "missing",
    missing: Missing = None,
    answers: Range = None,
    threads: Annotated[int | None, Option(min=1, help="By default, one for each core.")] = None,
    as_json: Json = False,
) -> None:
    """Find the items whose sum best predicts the total, among every possible subset."""
    from pdscope.analyses.shortform.settings import CommandOptions

    if malformed := [text for text in quota or [] if "=" not in text]:
        raise InputError(f"--quota: write ITEMS=N, as in III=2..4, not {malformed[0]!r}")
    options = checked(
        CommandOptions, length=length, items=items, total=total, include=include, exclude=exclude,
        weights=weights, quotas=dict(text.rsplit("=", 1) for text in quota or []), top=top, id=id_column,
        columns=columns, scale=scale, cohort=cohort, exams=exams, untreated_part_iv=untreated_part_iv,
        missing=missing, range=answers, curve=curve, threads=threads,
    )  # fmt: skip

    from pdscope.analyses.shortform.api import search_short_form
    from pdscope.cli.shortform_text import as_text
    from pdscope.core.progress import ProgressDisplay

    with ProgressDisplay("searching") as progress:
        result = search_short_form(
            source, **dict(options), validate=validate, save=save, save_remote=save_remote,
            progress=progress, warn=_warn,
        )  # fmt: skip
    typer.echo(json.dumps(result.as_json(), indent=1, allow_nan=False) if as_json else as_text(result))


@app.command()
def score(
    source: Source,
    form: Annotated[
        str, Option(metavar="remote|PATH", help="The published remote form, or a saved one.")
    ] = "remote",
    id_column: Id = None,
    columns: Columns = None,
    untreated_part_iv: PartIV = "missing",
    missing: Missing = None,
    answers: Range = None,
    as_json: Json = False,
) -> None:
    """Estimate each visit's total from a short form's items, and print the estimates as CSV."""
    from pdscope.analyses.shortform.forms import Form
    from pdscope.analyses.shortform.scoring import score_visits
    from pdscope.core.tables import csv_text
    from pdscope.scales.options import TableOptions

    reading = {"id": id_column, "columns": columns, "missing": missing, "range": answers}
    options = checked(TableOptions, untreated_part_iv=untreated_part_iv, **reading)
    records, warnings = score_visits(source, Form.load(form), options)
    for warning in warnings:
        _warn(warning)
    if as_json:
        typer.echo(json.dumps(records, indent=1))
    else:
        typer.echo(csv_text(list(records[0]), (record.values() for record in records)), nl=False)


def _warn(warning: str) -> None:
    typer.echo(f"note: {warning}", err=True)
