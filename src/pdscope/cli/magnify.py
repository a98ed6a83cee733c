"""`pdscope magnify`."""

from pathlib import Path
from typing import Annotated

import typer

from pdscope.errors import InputError, Unmeasurable


def magnify(
    video: Annotated[Path, typer.Argument(metavar="IN", help="The video to magnify.")],
    output: Annotated[Path, typer.Argument(metavar="OUT", help="The .mp4, .mov or .mkv file to write.")],
    band: Annotated[tuple[float, float], typer.Option(metavar="LOW HIGH", help="Rhythms, in Hz.")] = (3, 7),
    gain: Annotated[float, typer.Option(metavar="G", help="Small motion becomes 1 + G times as large.")] = 4,
    capture_fps: Annotated[
        float | None, typer.Option(metavar="F", min=1, help="The true frame rate of slow motion.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an OUT that was not made from IN.")] = False,
) -> None:
    """Make slight tremor visible. Sizes in the result are distorted: measure on the original."""
    import os

    from pydantic import ValidationError
    from rich.console import Console
    from rich.progress import Progress

    from pdscope.study.files import whole_file
    from pdscope.study.problems import explain
    from pdscope.video.encode import is_magnified, write_magnified
    from pdscope.video.magnification import Magnification

    try:
        settings = Magnification(band=band, gain=gain)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise InputError(f"--{(*error['loc'], 'band')[0]}: {explain(error)}") from invalid
    if output.is_dir():
        raise InputError(f"{output} is a folder; name the video to write")
    if not video.is_file():
        raise InputError(f"{video}: there is no such file")
    if output.exists() and output.samefile(video):
        raise InputError(f"{output} is the video itself; give the magnified one another name")
    if output.exists() and output.stat().st_size and not force and not is_magnified(output, video):
        raise InputError(f"{output} exists and is not a magnified copy of {video}; --force replaces it")
    console = Console(stderr=True)
    with (
        whole_file(output) as draft,
        Progress(console=console, transient=True, disable=not console.is_terminal) as bar,
    ):
        task = bar.add_task("Magnifying", total=1)
        try:
            frames = write_magnified(
                video,
                draft,
                settings,
                capture_fps,
                os.cpu_count() or 1,
                lambda share: bar.update(task, completed=share),
            )
        except Unmeasurable as reason:
            raise InputError(f"{video}: {reason}") from reason
    typer.echo(f"Wrote {output}: {frames} frames, with {band[0]:g}-{band[1]:g} Hz magnified.", err=True)
