"""Time and memory of `pdscope assess`, as whole processes, against a plain loop of MediaPipe Pose.

python -m benchmarks.assess_speed [--seed 7] [--memory]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path

import av

from benchmarks.clips.suite import CACHE
from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Camera, Rhythm, Scene, Tremor

ASSESS = [sys.executable, "-m", "pdscope.cli", "assess", "--json"]
POSE_LOOP = """
import sys, cv2, mediapipe
video, pose = cv2.VideoCapture(sys.argv[1]), mediapipe.solutions.pose.Pose()
while (frame := video.read()[1]) is not None:
    pose.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
"""
DECODE = """
import sys, av
container = av.open(sys.argv[1])
container.streams.video[0].thread_type = "AUTO"
for frame in container.decode(video=0):
    pass
"""


def clip(seed: int, name: str, mm: float, camera: Camera) -> Path:
    """1,000 generated frames of 1080p, with tremor in both hands."""
    path = CACHE / f"speed-seed{seed}-{name}.mp4"
    if not path.exists():
        left, right = Tremor(Rhythm(mm, 5.3, waxing=0.2), "mixed"), Tremor(Rhythm(mm / 3, 5.1), "pronation")
        render(Scene(seed, "forward", left, right, seconds=1000 / 30, camera=camera), path)
    return path


def looped(source: Path, minutes: int) -> Path:
    """The same packets again and again, which takes no encoding."""
    path = source.with_stem(f"{source.stem}-{minutes}min")
    with av.open(source) as short, av.open(path, "w") as long:
        original = short.streams.video[0]
        stream, length = long.add_stream_from_template(original), original.duration
        for lap in range(round(Fraction(60 * minutes) / (length * original.time_base))):
            short.seek(0)
            for packet in short.demux(video=0):
                if packet.size:
                    packet.pts, packet.dts = packet.pts + lap * length, packet.dts + lap * length
                    packet.stream = stream
                    long.mux(packet)
    return path


def run(command: list[str], video: Path) -> tuple[float, float]:
    """Seconds and peak megabytes of one process."""
    start = time.perf_counter()
    process = subprocess.Popen([*command, str(video)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed on {video}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--memory", action="store_true", help="compare about 1 and 10 minutes of video")
    args = parser.parse_args()
    clips = {
        "tripod, 1 cm": clip(args.seed, "tripod", 10, Camera()),
        "hand-held, 6 cm": clip(args.seed, "hand-held", 60, Camera(shake=1, crf=19)),
    }
    figures: dict[str, object] = {"data": "generated"}
    if args.memory:
        for minutes in (1, 10):
            seconds, megabytes = run(ASSESS, looped(clips["tripod, 1 cm"], minutes))
            figures[f"{minutes} min"] = {"seconds": round(seconds, 1), "megabytes": round(megabytes)}
    for name, video in ({} if args.memory else clips).items():
        peer = run([sys.executable, "-c", POSE_LOOP], video)[0]
        decode = run([sys.executable, "-c", DECODE], video)[0]
        ours = sorted(run(ASSESS, video)[0] for _ in range(3))[1]
        figures[name] = {
            "pose_loop_s": round(peer, 2),
            "assess_s": round(ours, 2),
            "assess_ratio": round(peer / ours, 1),
            "decoding_ratio": round(peer / decode, 1),
        }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
