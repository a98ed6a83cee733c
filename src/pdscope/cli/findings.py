"""An assessment in the terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from pdscope.tremor.result import Assessment, HandAssessment

if TYPE_CHECKING:
    from pdscope.analyses.predict import ModelOutput


@contextmanager
def progress_bar(video: Path) -> Iterator[Callable[[float], None]]:
    """A function that takes the fraction done. The bar shows only in a terminal."""
    hidden = not sys.stderr.isatty()
    with typer.progressbar(length=100, label=video.name, file=sys.stderr, hidden=hidden) as bar:
        yield lambda share: bar.update(max(round(100 * min(share, 1)) - bar.pos, 0))


def show(assessment: Assessment, *, in_full: bool) -> None:
    """Print the findings if `in_full`. Failures and warnings always go to standard error."""
    video = assessment.video
    if assessment.status == "failed":
        typer.echo(f"error: {video}: {assessment.reason}", err=True)
    elif in_full:
        typer.echo(f"{video}: {assessment.duration_s:.1f} s at {assessment.fps:g} frames per second")
        for side, hand in assessment.hands.items():
            typer.echo(f"  {side:5}  {_describe(hand)}")
        uncertainty = f" ± {assessment.scale_uncertainty:.0%}" if assessment.scale_uncertainty else ""
        typer.echo(f"  scale  {assessment.px_per_cm:.1f} px/cm{uncertainty} ({assessment.scale_source})")
    for warning in assessment.warnings:
        typer.echo(f"warning: {video}: {warning}", err=True)


def show_predictions(video: str, output: "ModelOutput", *, in_full: bool) -> None:
    """Print a model's probabilities if `in_full`. Failures and warnings always go to standard error."""
    predictions = output.predictions.items()
    if in_full and any(each.probabilities for _, each in predictions):
        origin = ", trained on GENERATED data" if output.generated else ""
        typer.echo(f"  model  {output.kind}{origin}: {output.predicts}")
        for name, each in predictions:
            if each.probabilities:
                proba = ", ".join(f"{label}: {p:.0%}" for label, p in each.probabilities.items())
                typer.echo(f"  {name:5}  predicted {each.label} ({proba})")
    failures = [f"no prediction ({name}): {each.reason}" for name, each in predictions if each.reason]
    for warning in failures + output.warnings:
        typer.echo(f"warning: {video}: {warning}", err=True)


def _describe(hand: HandAssessment) -> str:
    if hand.rating is None:
        return f"not rated: {hand.reason}"
    window = f"from {hand.start_s:.1f} to {hand.end_s:.1f} s"
    if not hand.tremor:
        return f"rating 0: no tremor above a noise floor of {hand.noise_floor_cm:.2f} cm, {window}"
    frequency = "frequency unknown" if hand.frequency_hz is None else f"{hand.frequency_hz:.2f} Hz"
    size = f"{hand.amplitude_cm:.2f} cm (peak {hand.peak_amplitude_cm:.2f} cm)"
    return f"rating {hand.rating}: {frequency}, {size}, {hand.constancy:.0%} of the time {window}"
