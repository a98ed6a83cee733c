"""`pdscope init` and `pdscope check`."""

from pathlib import Path
from typing import Annotated

import typer


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to make the study in.")],
    demo: Annotated[bool, typer.Option("--demo", help="Study a generated cohort.")] = False,
) -> None:
    """Make a study folder, in which `snakemake` and `dvc repro` run."""
    from pdscope.study.scaffold import create_study

    create_study(folder, demo=demo)
    typer.echo(f"Made a study in {folder}. In that folder:")
    if not demo:
        typer.echo("  list your videos in data/recordings.csv, and run: pdscope check")
    typer.echo("  build the report with: snakemake --cores all results/report.html")


def check() -> None:
    """Check the study in this folder, and list every problem with its settings, sheets and files."""
    from pdscope.shortform.job import ShortFormJob
    from pdscope.study.check import check_study

    study = check_study()
    summaries = study.summary(), ShortFormJob(study.settings).summary()
    typer.echo(f"No problems: {'; '.join(filter(None, summaries))}.")
