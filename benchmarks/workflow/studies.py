"""Studies to time, and the clock."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from benchmarks.clips.suite import CACHE
from pdscope.study.scaffold import create_study
from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Camera, Rhythm, Scene, Tremor

SNAKEMAKE = [sys.executable, "-m", "snakemake"]
LABELS = "left_rating,right_rating,diagnosis"


def clip(seed: int, number: int) -> Path:
    """One of two generated clips of 10 s at 1080p: from a tripod, and hand-held."""
    path = CACHE / f"workflow-seed{seed}-{number % 2}.mp4"
    if not path.exists():
        tremors = Tremor(Rhythm(20, 5.3, waxing=0.2), "mixed"), Tremor(Rhythm(6, 5.1), "pronation")
        render(Scene(seed + number % 2, "forward", *tremors, 10, Camera(shake=number % 2)), path)
    return path


def new_study(folder: Path, contents: list[bytes], header: str, rows: list[str]) -> list[Path]:
    """A study of these videos. Each ends in a box that players skip, so that no two are the same file."""
    create_study(folder, demo=False)
    videos = [folder / "data" / f"{number}.mp4" for number in range(len(contents))]
    for number, (video, content) in enumerate(zip(videos, contents, strict=True)):
        video.write_bytes(content + b"\0\0\0\x0cfree" + number.to_bytes(4, "big"))
    lines = [f"video,{header}", *(f"{video.name},{row}" for video, row in zip(videos, rows, strict=True))]
    (folder / "data/recordings.csv").write_text("\n".join(lines))
    return videos


@dataclass
class Timing:
    seconds: float = 0
    cpu_seconds: float = 0
    output: str = ""
    megabytes: dict[str, int] = field(default_factory=dict)  # the peak of each rule's jobs, and of "main"

    def summary(self) -> dict:
        return {"s": round(self.seconds, 1), "cpu_s": round(self.cpu_seconds, 1), "mb": self.megabytes}


def timed(command: list[str], folder: Path) -> Timing:
    """One whole process."""
    timing, before, start = Timing(), os.times(), time.perf_counter()
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    threading.Thread(target=_watch_memory, args=(process, timing.megabytes), daemon=True).start()
    timing.output = process.communicate()[0]
    if process.returncode:
        raise RuntimeError(timing.output[-4000:])
    timing.seconds = time.perf_counter() - start
    timing.cpu_seconds = sum(os.times()[2:4]) - sum(before[2:4])
    return timing


def _watch_memory(main: psutil.Process, peaks: dict[str, int]) -> None:
    while main.is_running():
        with suppress(psutil.Error, OSError, IndexError):
            for process in main, *main.children(recursive=True):
                log = Path(f"/proc/{process.pid}/fd/2").readlink()  # results/logs/RULE/...
                peak_kb = Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
                if process is main or log.parent.parent.name == "logs":
                    rule = "main" if process is main else log.parent.name
                    peaks[rule] = max(peaks.get(rule, 0), int(peak_kb) // 1024)
        time.sleep(0.25)
