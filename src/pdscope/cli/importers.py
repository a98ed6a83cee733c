"""`pdscope import`: a known data set's folder as a recordings sheet."""

from pathlib import Path
from typing import Annotated

import typer

from pdscope.core.errors import InputError

STUDY_SHEET = Path("data/recordings.csv")

app = typer.Typer(help="Write the recordings sheet of a known data set.", no_args_is_help=True)


@app.command("tim-tremor")
def tim_tremor(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="The folder that holds T001_Left and the rest.")
    ],
    out: Annotated[Path, typer.Option(metavar="CSV", help="The sheet to write.")] = STUDY_SHEET,
    labels: Annotated[
        Path | None, typer.Option(metavar="CSV", help="The label file, if not in FOLDER.")
    ] = None,
) -> None:
    """List a TIM-Tremor download's videos, labels and accelerometers. Nothing in it is changed."""
    from pdscope.core.files import write_text
    from pdscope.sheet.tim_tremor import import_tim_tremor

    if out.suffix.lower() != ".csv":
        raise InputError(f"{out}: the sheet's name must end in .csv")
    text, notes = import_tim_tremor(folder, out, labels)
    there = out.read_bytes().strip() if out.exists() else b""
    if len(there.splitlines()) > 1 and there != text.encode().strip():  # a new study's has only a header
        raise InputError(f"{out} already holds other rows; move it away, or name another sheet with --out")
    write_text(out, text)
    for note in notes:
        typer.echo(f"note: {note}", err=True)
    typer.echo(f"Wrote {len(text.splitlines()) - 1} recording(s) to {out}.")
    typer.echo("In params.yaml, set ratings.scale to bain-findley; then run: pdscope check")
