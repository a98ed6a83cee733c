"""The commands that make and keep a study."""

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
        typer.echo("  look for problems with: pdscope check")
    typer.echo("  build the report with: snakemake --cores all results/report.html")


def check() -> None:
    """Check the study in this folder, and list every problem with its settings, sheets and files."""
    from pdscope.study.run import Run

    run = Run()
    for note in run.plan.study.sheet_notes() + run.notes():
        typer.echo(f"note: {note}", err=True)
    summaries = (analysis.summary() for analysis in run.plan.analyses.values())
    typer.echo(f"No problems: {'; '.join(filter(None, summaries))}.")


def upgrade() -> None:
    """Bring the files of the study in this folder up to date, and keep your edits."""
    from pdscope.study.upgrade import upgrade_study

    changed = upgrade_study()
    typer.echo(f"Updated {', '.join(map(str, changed))}." if changed else "The study is up to date.")


def prune(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would be deleted.")] = False,
) -> None:
    """Delete the stored products of earlier settings, data and code, trained models included."""
    from pdscope.study.plan import Plan
    from pdscope.study.store import prune_store

    sizes = prune_store(Plan.checked().products, dry_run)
    for path in sizes if dry_run else ():
        typer.echo(path)
    done = "Would delete" if dry_run else "Deleted"
    typer.echo(f"{done} {len(sizes):,} product(s), {sum(sizes.values()) / 1e6:,.1f} MB.")
