"""Peak memory of the workflow's job that trains one fold, at the paper's size: 2,742 clips of 10 s.

    python -m benchmarks.severity_memory

It writes 2.5 GB of clips to a temporary folder, and trains for one epoch on whole clips.
"""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.severity_speed import moving_textures
from pdscope.analyses.severity.clips import save_clips
from pdscope.analyses.severity.hands import Filmed, Hands
from pdscope.analyses.severity.network_job import train_fold
from pdscope.analyses.severity.settings import NetworkSettings, SeveritySettings
from pdscope.analyses.severity.splitting import split
from pdscope.sheet.recording import Recording
from pdscope.tremor.options import MeasurementSettings

TARGET_GB = 4
HANDS_BY_CLASS = np.array([1545, 933, 175, 89])  # the paper's Table 2


def stored_study(folder: Path, recordings: int, epochs: int) -> Hands:
    rng, filmed = np.random.default_rng(0), []
    clips = moving_textures(300, rng)
    for row in range(recordings):
        left, right = rng.choice(4, 2, p=HANDS_BY_CLASS / HANDS_BY_CLASS.sum())
        path = folder / f"{row}.safetensors"
        save_clips({"left": clips[left], "right": clips[right]}, path)
        ratings = {"left_rating": left, "right_rating": right}
        recording = Recording(row=row, video=path.name, path=path, participant=f"P{row // 2}", **ratings)
        filmed.append(Filmed(recording=recording, page="", tracks=path, findings=path, clips=path))
    settings = SeveritySettings(training=NetworkSettings(epochs=epochs, device="cpu"))
    return Hands(settings=settings, measurement=MeasurementSettings(), scale="mds-updrs", filmed=filmed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=HANDS_BY_CLASS.sum())
    parser.add_argument("--epochs", type=int, default=1)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        hands = stored_study(Path(folder), given.clips // 2, given.epochs)
        folds, start = split(hands), time.process_time()

        def progress(epoch: object) -> None:
            print(f"{epoch}, after {time.process_time() - start:.0f} s of CPU")

        train_fold(hands, folds, Path(folder) / "memory" / "0.json", progress)
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts in KiB
    print(f"{len(hands.each())} clips of 10 s: peak resident memory {peak_gb:.2f} GB")
    sys.exit(0 if peak_gb <= TARGET_GB else "the target was missed")


if __name__ == "__main__":
    main()
