"""The page of one recording. A template draws its charts, since Matplotlib is slower than measuring."""

import base64
import io
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor
from pydantic import BaseModel

from pdscope.core.files import write_text
from pdscope.core.sides import Side
from pdscope.core.signal import BAND_HZ, runs
from pdscope.report.html import SIDE_COLOURS, render
from pdscope.tremor.result import Assessment, HandSignal, Sketch

_SMALLEST_SCALE_CM = 0.2  # of the charts, so that a still hand's noise looks small
_TOP_HZ = 15.0
_TRACE_POINTS = 2400
_FRAME_SIDE = 960


def write_page(
    assessment: Assessment,
    path: Path,
    *,
    frame: np.ndarray | None = None,
    details: Mapping[str, str] | None = None,
    generated: bool = False,
    report: str | None = None,
    model: BaseModel | None = None,
) -> None:
    """Write a self-contained page. It holds no pixel of the video, unless `frame` (upright RGB) is given.

    `details` are facts to list under the title, and `report` is a link back to the study's report.
    `model` is a trained model's output.
    """
    evidence = assessment.evidence
    page = render(
        "recording.html",
        assessment=assessment,
        charts=_charts(evidence.signals) if evidence and evidence.signals else {},
        scene=_Scene(evidence.sketch) if evidence else None,
        frame=None if frame is None else _frame_address(frame),
        details=details or {},
        generated=generated,
        report=report,
        model=model,
    )
    write_text(path, page)


@dataclass(frozen=True)
class _Axis:
    """A range of values, laid over 0 to 100% of a chart."""

    label: str
    low: float
    high: float

    def at(self, value: np.ndarray | float) -> np.ndarray:
        return np.round(100 * (np.asarray(value) - self.low) / (self.high - self.low), 2)

    @property
    def ticks(self) -> dict[str, float]:
        rough = (self.high - self.low) / 6
        power = 10 ** math.floor(math.log10(rough))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
        counts = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
        return {f"{count * step:g}".replace("-", "−"): float(self.at(count * step)) for count in counts}


@dataclass(frozen=True)
class _Charts:
    """One hand's trace, spectrum and spectrogram. Both hands share the axes."""

    signal: HandSignal
    colour: str
    time: _Axis
    displacement: _Axis
    frequency: _Axis
    size: _Axis
    full_colour_cm: float

    @property
    def trace(self) -> str:
        time, values = self.signal.time_s, self.signal.displacement_cm
        if len(time) > _TRACE_POINTS:  # keep the extremes of each stretch, so that no burst is lost
            starts = np.linspace(0, len(time), _TRACE_POINTS // 2, endpoint=False).astype(int)
            extremes = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
            time, values = np.repeat(time[starts], 2), np.column_stack(extremes).ravel()
        return _path(self.time.at(time), 100 - self.displacement.at(values))

    @property
    def spectrum(self) -> str:
        return _path(self.frequency.at(self.signal.frequency_hz), 100 - self.size.at(self.signal.spectrum_cm))

    def spans(self, flags: np.ndarray) -> list[tuple[float, float]]:
        """The left edge and width of each stretch in which a flag is set."""
        edges = (self.time.at(self.signal.time_s[[run.start, run.stop - 1]]) for run in runs(flags))
        return [(start, round(end - start, 2)) for start, end in edges]

    @property
    def spectrogram(self) -> dict[str, object]:
        """The attributes of an SVG image, from white to the hand's colour."""
        shades = np.clip(np.nan_to_num(self.signal.spectrogram_cm[::-1]) / self.full_colour_cm, 0, 1)
        image = Image.fromarray((63 * shades).round().astype(np.uint8))
        image.putpalette(np.linspace(255, ImageColor.getrgb(self.colour), 64).astype(np.uint8).tobytes())
        left, right = self.time.at(self.signal.spectrogram_time_s[[0, -1]])
        bottom, top = 100 - self.frequency.at(self.signal.frequency_hz[[0, -1]])
        box = {"x": left, "y": top, "width": max(right - left, 1), "height": bottom - top}
        return {"href": _address(image, "png"), **box}


def _charts(signals: Mapping[Side, HandSignal]) -> dict[str, _Charts]:
    def largest(*arrays: np.ndarray) -> float:
        return 1.1 * max(float(np.nanmax(array, initial=_SMALLEST_SCALE_CM)) for array in arrays)

    both = list(signals.values())
    swing = largest(*(signal.envelope_cm[signal.assessed] for signal in both)) / 2
    sizes = [signal.spectrum_cm[signal.frequency_hz >= BAND_HZ[0]] for signal in both]
    axes = (
        _Axis("Time (s)", min(s.time_s[0] for s in both), max(s.time_s[-1] for s in both)),
        _Axis("Displacement (cm)", -1.15 * swing, 1.15 * swing),
        _Axis("Frequency (Hz)", 0, min(_TOP_HZ, max(signal.frequency_hz[-1] for signal in both))),
        _Axis("Peak to peak (cm)", 0, largest(*sizes)),
    )
    full_colour_cm = largest(*(signal.spectrogram_cm[signal.frequency_hz >= BAND_HZ[0]] for signal in both))
    return {
        side: _Charts(signal, SIDE_COLOURS[side], *axes, full_colour_cm) for side, signal in signals.items()
    }


@dataclass(frozen=True)
class _Scene:
    """The sketch, as SVG paths in the picture's own pixels."""

    sketch: Sketch

    @property
    def unit(self) -> float:
        """The length by which strokes and letters are sized."""
        return max(self.sketch.size) / 100

    def line(self, points: np.ndarray) -> str:
        return _path(*points.T)

    def dots(self, points: np.ndarray) -> str:
        return "".join(f"M{x:.0f} {y:.0f}h0" for x, y in points if math.isfinite(x + y))

    def around(self, outline: np.ndarray) -> str:
        """A view box that holds one hand."""
        low, high = np.nanmin(outline, axis=0), np.nanmax(outline, axis=0)
        side = 1.4 * max(*(high - low), 1)
        return " ".join(f"{value:.0f}" for value in (*((low + high - side) / 2), side, side))


def _path(x: np.ndarray, y: np.ndarray) -> str:
    """An SVG line that breaks where a value is missing."""
    known = np.isfinite(x) & np.isfinite(y)
    commands = np.where(np.append(False, known[:-1]), "L", "M")
    points = zip(commands[known], x[known], y[known], strict=True)
    return "".join(f"{command}{a:.5g} {b:.4g}" for command, a, b in points)


def _frame_address(frame: np.ndarray) -> str:
    image = Image.fromarray(frame)
    image.thumbnail((_FRAME_SIDE, _FRAME_SIDE))
    return _address(image, "jpeg")


def _address(image: Image.Image, kind: str) -> str:
    encoded = io.BytesIO()
    image.save(encoded, kind)
    return f"data:image/{kind};base64,{base64.b64encode(encoded.getvalue()).decode()}"
