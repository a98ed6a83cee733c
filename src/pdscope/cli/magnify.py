"""`pdscope magnify`."""

from pathlib import Path
from typing import Annotated

import typer

from pdscope.cli.options import checked
from pdscope.core.errors import InputError, Unmeasurable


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
    import cv2

    from pdscope.cli.findings import progress_bar
    from pdscope.core.files import atomic_write
    from pdscope.video.encode import is_magnified, write_magnified
    from pdscope.video.magnification import Magnification

    settings = checked(Magnification, band=band, gain=gain)
    if output.is_dir():
        raise InputError(f"{output} is a folder; name the video to write")
    if not video.is_file():
        raise InputError(f"{video}: there is no such file")
    if output.exists() and output.samefile(video):
        raise InputError(f"{output} is the video itself; give the magnified one another name")
    if output.exists() and output.stat().st_size and not force and not is_magnified(output, video):
        raise InputError(f"{output} exists and is not a magnified copy of {video}; --force replaces it")
    with atomic_write(output) as draft, progress_bar(video) as progress:
        try:
            frames = write_magnified(video, draft, settings, capture_fps, cv2.getNumberOfCPUs(), progress)
        except Unmeasurable as reason:
            raise InputError(f"{video}: {reason}") from reason
    typer.echo(f"Wrote {output}: {frames} frames, with {band[0]:g}-{band[1]:g} Hz magnified.", err=True)
