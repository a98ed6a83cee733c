"""`pdscope init` and `pdscope check`."""

from pathlib import Path
from typing import Annotated

import typer


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to make the study in.")],
    demo: Annotated[bool, typer.Option("--demo", help="Study a generated cohort.")] = False,
    videos: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Your videos. They stay where they are.")
    ] = None,
    sheet: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your spreadsheet. Without it, one is started for you."),
    ] = None,
) -> None:
    """Make a study folder, in which `snakemake` and `dvc repro` run."""
    from pdscope.study.scaffold import create_study

    create_study(folder, demo=demo, sheet=sheet, videos=videos)
    typer.echo(f"Made a study in {folder}. In that folder:")
    if not demo and not sheet:
        todo = "fill in each video's participant" if videos else "list your videos and their participants"
        typer.echo(f"  {todo} in data/recordings.csv")
    if not demo:
        typer.echo("  see whether anything needs mending with: pdscope check")
    typer.echo("  build the report with: snakemake --cores all results/report.html")


def check() -> None:
    """Check the study in this folder, and list every problem with its settings, sheets and files."""
    from pdscope.analyses.shortform.job import ShortFormJob
    from pdscope.analyses.tremor_type.plan import TremorTypeStudy
    from pdscope.study.check import check_study, unlisted_videos

    study = check_study()
    summaries = study.summary(), ShortFormJob(study.settings).summary()
    notes = [] if study.settings.is_demo else study.sheet.notes + unlisted_videos(study)
    for note in notes + TremorTypeStudy(study).notes():
        typer.echo(f"note: {note}", err=True)
    typer.echo(f"No problems: {'; '.join(filter(None, summaries))}.")
