"""Speed and memory of the short-form search, against R's `leaps` on the same table in the same run.

python -m benchmarks.shortform [--table facsimile|demo] [--memory] [--demo]
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from pdscope.analyses.shortform.moments import Moments
from pdscope.analyses.shortform.search import Ranking, search
from pdscope.analyses.shortform.space import Space
from pdscope.scales.load import load_ratings
from pdscope.study.scaffold import create_study
from pdscope.synthetic.rating_tables import write_demo

FACSIMILE = Path(__file__).parents[2] / "shared/data/scales/facsimile_50.csv"
COMMAND = [sys.executable, "-m", "pdscope.cli", "shortform", "search", "--json"]
# The peer is charged only its own processor time for the search, which a busy machine does not inflate.
LEAPS = """x <- as.matrix(read.table(commandArgs(TRUE)[1]))
seconds <- system.time(fit <- leaps::regsubsets(x, rowSums(x), nvmax = 8, really.big = TRUE))[["user.self"]]
cat(seconds, format(summary(fit)$rsq[8], digits = 12), which(summary(fit)$which[8, -1]) - 1)"""


def fastest(work: Callable[[], object], repeats: int) -> float:
    """The least wall time, after one run that fills the caches."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times[1:])


def peak_mb(command: list[str], cwd: Path | None = None) -> float:
    process = subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return usage.ru_maxrss / 1024


def speed(source: Path, scratch: Path) -> bool:
    data = load_ratings(source)
    values = data.values[data.used]
    np.savetxt(scratch / "values.txt", values, "%d")
    answer = subprocess.check_output(["Rscript", "-e", LEAPS, scratch / "values.txt"], text=True).split()
    peer, peer_r2, peer_items = float(answer[0]), float(answer[1]), list(map(int, answer[2:]))

    def library(length: int = 8, **options: object) -> Ranking:
        return search(Moments.of(values, values.sum(axis=1)), Space(values.shape[1], length), **options)

    every = partial(library, keep=100_000, distribution=True)
    free = library(weights="free")
    met = free.subsets[0].tolist() == peer_items and abs(free.scores[0] - peer_r2) < 1e-9
    print(f"leaps: {peer:.1f} s; free weights give {'its answer' if met else 'ANOTHER ANSWER'}")
    for name, work, target, repeats in [
        ("every subset, top 100,000 and distribution", every, 25, 9),
        ("the same on one thread", partial(every, threads=1), None, 3),
        ("the same as a whole command", partial(peak_mb, [*COMMAND, str(source)]), 8, 5),
        ("free weights, every subset", partial(every, weights="free"), 4, 2),
        (
            "free weights as a whole command",
            partial(peak_mb, [*COMMAND, str(source), "--weights", "free"]),
            4,
            2,
        ),
        ("free weights, the best only", partial(library, weights="free"), None, 2),
        ("the best 8 only", library, None, 5),
        ("the best 12 only", partial(library, 12), None, 2),
    ]:
        seconds = fastest(work, repeats)
        met &= peer / seconds >= (target or 0)
        print(
            f"{name:45}{seconds:7.3f} s{peer / seconds:6.0f} x" + (f"  (target {target})" if target else "")
        )
    return met


def memory(source: Path, scratch: Path) -> bool:
    ties = np.tile(np.arange(100)[:, None] % 5, 50)
    np.savetxt(
        scratch / "ties.csv", ties, "%d", ",", header=",".join(f"q{n}" for n in range(50)), comments=""
    )
    peaks = []
    for name, arguments in [
        ("8 of 50", [source]),
        ("10 of 50, every subset", [source, "--length", 10]),
        ("14 of 50, pruned", [source, "--length", 14]),
        ("8 of 50, where all subsets tie", [scratch / "ties.csv"]),
    ]:
        start = time.perf_counter()
        peaks.append(peak_mb([*COMMAND, *map(str, arguments)]))
        print(f"{name:45}{peaks[-1]:7.0f} MB{time.perf_counter() - start:7.1f} s  (target 1,000 MB)")
    return max(peaks) < 1000


def demo(scratch: Path) -> bool:
    """The demo's tables through the whole workflow, from generating them to the report."""
    start = time.perf_counter()
    create_study(scratch / "study", demo=False)
    write_demo(scratch / "study/data", seed=1)
    tables = {"training": "data/training", "validation": "data/validation"}
    (scratch / "study/params.yaml").write_text(json.dumps({"recordings": None, "shortform": tables}))
    peak = peak_mb(
        [sys.executable, "-m", "snakemake", "--cores", "2", "results/report.html"], scratch / "study"
    )
    seconds = time.perf_counter() - start
    print(f"{'the workflow on generated tables':45}{peak:7.0f} MB{seconds:7.1f} s  (target 60 s)")
    return seconds <= 60


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", choices=["facsimile", "demo"], default="facsimile")
    parser.add_argument("--memory", action="store_true", help="measure peak memory instead")
    parser.add_argument("--demo", action="store_true", help="time the workflow instead")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        scratch, source = Path(folder), FACSIMILE
        if arguments.demo:
            sys.exit(not demo(scratch))
        if arguments.table == "demo":
            write_demo(scratch, seed=7)
            source = scratch / "training"
        if not source.exists() or not (arguments.memory or shutil.which("Rscript")):
            print("skipped: this needs R with leaps, and ../shared/data or --table demo")
            return
        sys.exit(not (memory if arguments.memory else speed)(source, scratch))


if __name__ == "__main__":
    main()
