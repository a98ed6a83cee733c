"""The workflow on one core against the library in one process, and on two cores against one."""

import shutil
import sys
from pathlib import Path

from ruamel.yaml import YAML

from benchmarks.workflow.studies import LABELS, SNAKEMAKE, clip, new_study, timed

ASSESS = """
import sys
from pdscope.tremor.assess import assess
assert all(assess(video, threads=1).status == "ok" for video in sys.argv[1:])
"""
EVERY_STEP = """
import sys
from pathlib import Path
from pdscope.pose.estimate import estimate_poses
from pdscope.analyses.severity.clips import hand_clips
from pdscope.study.plan import Settings
from pdscope.tremor.measure import measure
from pdscope.tremor.options import RecordingOptions
from pdscope.tracking.track import track
options, settings = RecordingOptions(), Settings()
for video in map(Path, sys.argv[1:]):
    tracks = track(video, options, 1)
    assert measure(tracks, video.name, options, settings.measurement).status == "ok"
    hand_clips(video, tracks, options, settings.measurement, settings.severity.crop)
    for magnification in None, settings.tremor_type.magnification:
        estimate_poses(video, options, 1, magnification)
"""


def unlabelled(folder: Path, count: int, seed: int) -> dict:
    """The whole run, report and pages included, against `assess` alone."""
    clips = [clip(seed, number).read_bytes() for number in range(count)]
    videos = new_study(folder, clips, "participant", [f"P{number}" for number in range(count)])
    return _compare(folder, videos, ASSESS, [], ["track", "measure", "page"])


def labelled(folder: Path, count: int, seed: int) -> dict:
    """Every per-recording step: tracks, findings, crops, and poses from original and magnified video."""
    count = max(count // 6, 4)
    clips = [clip(seed, number).read_bytes() for number in range(count)]
    rows = [f"P{number},2,1,{('PT', 'ET')[number % 2]}" for number in range(count)]
    videos = new_study(folder, clips, f"participant,{LABELS}", rows)
    params = YAML().load(folder / "params.yaml")
    params["severity"]["folds"] = 3
    YAML().dump(params, folder / "params.yaml")
    rules = ["measure", "severity_crop", "poses", "magnified_poses"]
    return _compare(folder, videos, EVERY_STEP, ["--until", *rules], rules)


STUDIES = {"unlabelled": unlabelled, "labelled": labelled}


def _compare(folder: Path, videos: list[Path], peer: str, options: list[str], rules: list[str]) -> dict:
    timed([sys.executable, "-c", peer, str(videos[0])], folder)  # so that numba compiles before the clock
    library = timed([sys.executable, "-c", peer, *map(str, videos)], folder)
    runs = []
    for cores in "1", "2":
        shutil.rmtree(folder / "results", ignore_errors=True)
        runs.append(timed([*SNAKEMAKE, "results/report.html", "--cores", cores, *options], folder))
        for rule in rules:
            assert len(list(folder.glob(f"results/store/*/{rule}/*"))) == len(videos), rule
    one, two = runs
    return {
        "recordings": len(videos),
        "library": library.summary(),
        "one_core": one.summary(),
        "two_cores": two.summary(),
        "overhead_s_per_recording": round((one.seconds - library.seconds) / len(videos), 2),
        "overhead_cpu_s_per_recording": round((one.cpu_seconds - library.cpu_seconds) / len(videos), 2),
        "two_against_one": round(one.seconds / two.seconds, 2),
        "cores_used_of_one": round(one.cpu_seconds / one.seconds, 2),
    }
