"""`pdscope magnify`."""

from pathlib import Path
from typing import Annotated

import typer

from pdscope.cli.options import checked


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
    from pdscope.cli.findings import progress_bar
    from pdscope.video import encode
    from pdscope.video.magnification import Magnification

    checked(Magnification, band=band, gain=gain)
    with progress_bar(video) as progress:
        frames = encode.magnify(
            video, output, band=band, gain=gain, capture_fps=capture_fps, force=force, progress=progress
        )
    typer.echo(f"Wrote {output}: {frames} frames, with {band[0]:g}-{band[1]:g} Hz magnified.", err=True)
