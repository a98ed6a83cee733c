"""Magnification at 1080p against vidmag's streaming mode, and the command's memory at two lengths.

pip install --target DIR --no-deps -C cmake.define.CMAKE_CUDA_COMPILER=NOTFOUND vidmag==0.2.0
PYTHONPATH=DIR python -m benchmarks.tremor_type.magnification [--seed 7] [--minutes 2]
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2

from benchmarks.assess_speed import clip, looped, run
from pdscope.synthetic.scene import Camera
from pdscope.video.decode import Video
from pdscope.video.frame import Region
from pdscope.video.magnification import Magnification
from pdscope.video.magnify import Picture, magnify_pictures

BACKENDS = ("cpu", "torch")  # those of vidmag that need no GPU


def rates(frames: Iterator[object], warm_up: int, count: int) -> dict[str, float]:
    list(islice(frames, warm_up))
    wall, cpu = time.perf_counter(), time.process_time()
    for _ in islice(frames, count):
        pass
    return {
        "fps": count / (time.perf_counter() - wall),
        "per_cpu_second": count / (time.process_time() - cpu),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--minutes", type=int, default=2, help="of the longer video; 0 leaves it out")
    args = parser.parse_args()
    video, whole = clip(args.seed, "tripod", 10, Camera()), Region(0, 0, 1920, 1080)
    # First, since a child's peak memory is never less than that of the process that starts it.
    with tempfile.TemporaryDirectory() as scratch:
        for path in [video, looped(video, args.minutes)] if args.minutes else [video]:
            seconds, megabytes = run(
                [sys.executable, "-m", "pdscope.cli", "magnify", path], Path(scratch, path.name)
            )
            print(f"pdscope magnify {path.name}: {seconds:.1f} s, {megabytes:.0f} MB", flush=True)
    cv2.setNumThreads(1)
    pictures = [Picture.of(frame, whole, 1) for frame in islice(Video(video).frames(), 200)]
    ours = rates(magnify_pictures(lambda: pictures, 30, Magnification()), 30, 140)
    from vidmag.stream import MotionStream

    colour = [each.packed().to_ndarray(format="bgr24") for each in pictures[:4]]
    peers = {
        name: rates(map(MotionStream(1080, 1920, alpha=4, backend=name).push, colour), 1, 3)
        for name in BACKENDS
    }
    ratio = {measure: ours[measure] / max(peer[measure] for peer in peers.values()) for measure in ours}
    figures = {"data": "generated", "pdscope": ours, "vidmag": peers, "ratio_to_the_faster": ratio}
    print(json.dumps(figures, indent=2), flush=True)


if __name__ == "__main__":
    main()
