"""`pdscope assess`: measure videos without setting up a study."""

import json
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

import pdscope
from pdscope.cli.options import checked
from pdscope.core.errors import InputError

Option = typer.Option


def assess(
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEO...", show_default=False)],
    as_json: Annotated[bool, Option("--json", help="Print a list with one object per video.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write a page for each video here.")] = None,
    start: Annotated[float | None, Option(metavar="S", help="Assess from this time in a player.")] = None,
    end: Annotated[float | None, Option(metavar="S", help="Assess up to this time in a player.")] = None,
    task: Annotated[str, Option(help="postural or rest: which held posture to look for.")] = "postural",
    mirrored: Annotated[bool, Option("--mirrored", help="The video is a mirrored selfie.")] = False,
    capture_fps: Annotated[
        float | None, Option(metavar="F", help="The rate at which slow motion was filmed.")
    ] = None,
    trunk_cm: Annotated[
        float | None, Option(metavar="CM", help="From between the shoulders to between the hips.")
    ] = None,
    px_per_cm: Annotated[float | None, Option(metavar="N", help="The scale at the hands.")] = None,
    box: Annotated[
        tuple[float, float, float, float] | None, Option(metavar="X Y W H", help="Pixels around the subject.")
    ] = None,
    model: Annotated[
        Path | None,
        Option(metavar="PATH", help="Also give the probabilities of a model that a study trained."),
    ] = None,
    show_frame: Annotated[
        bool, Option("--show-frame", help="Put a frame, face included, on the page.")
    ] = False,
) -> None:
    """Measure each hand's tremor in Hz and cm, and rate it on the MDS-UPDRS."""
    from pdscope.cli import findings
    from pdscope.scales.tasks import task_name
    from pdscope.tremor.assess import TrackedVideo
    from pdscope.tremor.options import RecordingOptions

    try:  # as the sheet reads it, since an unknown task would have another posture rated
        task = task_name(task)
    except ValueError as misspelt:
        raise InputError(f"--task {misspelt}") from misspelt
    options = checked(
        RecordingOptions, start=start, end=end, task=task, mirrored=mirrored, capture_fps=capture_fps,
        trunk_cm=trunk_cm, px_per_cm=px_per_cm, box=box,
    )  # fmt: skip
    trained = pdscope.load_model(model) if model else None
    if out is not None:
        out.mkdir(parents=True, exist_ok=True)
    records = []
    for video, name in zip(videos, _page_names(videos), strict=True):
        with findings.progress_bar(video) as progress:
            tracked = TrackedVideo(video, options, progress=progress)
            assessment, output = tracked.assess(), trained.apply(tracked) if trained else None
        findings.show(assessment, in_full=not as_json)
        if output is not None:
            findings.show_predictions(assessment.video, output, in_full=not as_json)
        if out is not None:
            from pdscope.report.recording import write_page
            from pdscope.video.decode import picture_at
            from pdscope.video.signature import is_generated

            evidence = assessment.evidence
            frame = picture_at(video, evidence.sketch.time_s) if show_frame and evidence else None
            write_page(assessment, out / name, frame=frame, model=output, generated=is_generated(video))
            typer.echo(f"wrote {out / name}", err=True)
        records.append(assessment.model_dump() | ({"model": output.model_dump()} if output else {}))
    if as_json:
        print(json.dumps(records, indent=2, allow_nan=False))
    if any(record["status"] == "failed" for record in records):
        raise typer.Exit(1)


def _page_names(videos: list[Path]) -> list[str]:
    """Each video's name, numbered where folders hold the same one."""
    names: dict[str, str] = {}  # by lower case, which some file systems go by
    for video in videos:
        choices = (f"{video.stem}-{n}.html" if n > 1 else f"{video.stem}.html" for n in count(1))
        name = next(name for name in choices if name.lower() not in names)
        names[name.lower()] = name
    return list(names.values())
