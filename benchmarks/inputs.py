"""Processor time and peak memory of whole commands, on input of the usual size and of ten times that.

python -m benchmarks.inputs [CASE...]
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import av
import numpy as np
import openpyxl

from pdscope.core.tables import csv_text
from pdscope.study.scaffold import create_study
from pdscope.synthetic.rating_tables import Design, write_download
from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Camera, Rhythm, Scene, Tremor

MOST_GROWTH = 12  # for ten times the input
CLIP_S = 5
Command = list[object]


@cache
def clip(scratch: Path) -> Path:
    render(Scene(5, "raised", Tremor(Rhythm(12, 5)), seconds=CLIP_S, camera=Camera()), scratch / "clip.mp4")
    return scratch / "clip.mp4"


@cache
def looped(scratch: Path, repeats: int) -> Path:
    with av.open(path := scratch / f"{repeats}.mp4", "w") as output:
        for repeat in range(repeats):
            with av.open(clip(scratch)) as source:
                if not repeat:
                    stream = output.add_stream_from_template(source.streams.video[0])
                for packet in (packet for packet in source.demux(video=0) if packet.size):
                    shift = int(repeat * CLIP_S / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    output.mux(packet)
    return path


def length(scratch: Path, times: int) -> Command:
    """assess, 10 s of 1080p"""
    return ["assess", looped(scratch, 2 * times)]


def window(scratch: Path, times: int) -> Command:
    """assess, the last 10 s of a minute"""
    return ["assess", looped(scratch, 12 * times), "--start", 12 * times * CLIP_S - 10]


def pixels(scratch: Path, times: int) -> Command:
    """assess, 5 s of 2 megapixels"""
    width, height = (2 * round(side * times**0.5 / 2) for side in Camera().size)
    with av.open(clip(scratch)) as source, av.open(path := scratch / f"{width}px.mp4", "w") as output:
        stream = output.add_stream("libx264", 30, {"preset": "ultrafast"}, width=width, height=height)
        for frame in source.decode(video=0):
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return ["assess", path]


def sheet(scratch: Path, times: int) -> Command:
    """check, a sheet of 1,000 recordings"""
    if not (scratch / "params.yaml").exists():
        create_study(scratch, demo=False)
    rows = [[f"v{row}", f"P{row // 4}", 2, 1, "2024-03-05"] for row in range(1000 * times)]
    for name, *_ in rows:
        (scratch / f"data/{name}.mp4").write_text(str(name))
    columns = ["video", "participant", "left_rating", "right_rating", "date"]
    (scratch / "data/recordings.csv").write_text(csv_text(columns, rows))
    return ["check"]


def download(scratch: Path, times: int) -> Command:
    """search, a PPMI folder of 16,000 visits"""
    write_download(scratch / f"ppmi{times}", Design(rows=16_000 * times, complete=7600 * times), seed=3)
    return ["shortform", "search", scratch / f"ppmi{times}"]


def survey(rows: int, items: int) -> list[list[object]]:
    rng = np.random.default_rng(0)
    answers = (rng.normal(2, 1, (rows, 1)) + rng.normal(size=(rows, items))).round().clip(0, 4).astype(int)
    return [[f"q_{item}" for item in range(items)], *answers.tolist()]


def workbook(scratch: Path, times: int) -> Command:
    """search, an xlsx of 1,000 rows"""
    book = openpyxl.Workbook(write_only=True)
    worksheet = book.create_sheet()
    for row in survey(1000 * times, 50):
        worksheet.append(row)
    book.save(scratch / "survey.xlsx")
    return ["shortform", "search", "survey.xlsx"]


def items(scratch: Path, times: int) -> Command:
    """search, 3 of 50 items"""
    columns, *rows = survey(2000, 50 * times)
    (scratch / "survey.csv").write_text(csv_text(list(map(str, columns)), rows))
    return ["shortform", "search", "survey.csv", "--length", 3]


CASES: list[Callable[[Path, int], Command]] = [length, window, pixels, sheet, download, workbook, items]


def cost(command: Command, scratch: Path) -> np.ndarray:
    """Seconds and MB, by GNU time: a child of this process would start with this one's peak."""
    timed = ["time", "-f", "%U %S %M", sys.executable, "-m", "pdscope.cli", *map(str, command)]
    done = subprocess.run(timed, cwd=scratch, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    user, system, kilobytes = map(float, done.stderr.splitlines()[-1].split())
    return np.array([user + system, kilobytes / 1024])


def main() -> None:
    met = True
    with tempfile.TemporaryDirectory() as folder:
        for case in (case for case in CASES if case.__name__ in sys.argv[1:] or not sys.argv[1:]):
            usual, tenfold = (cost(case(Path(folder), times), Path(folder)) for times in (1, 10))
            met &= bool((tenfold <= MOST_GROWTH * usual).all())
            figures = "{:6.1f} s{:6.0f} MB; tenfold{:6.1f} s{:6.0f} MB".format(*usual, *tenfold)
            print(f"{case.__doc__:42}{figures}", flush=True)
    sys.exit(not met)


if __name__ == "__main__":
    main()
