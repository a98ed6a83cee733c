"""Peak memory of training and testing one fold, at the paper's size: 2,742 clips of 10 s.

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
from pdscope.analyses.severity.dataset import SeverityDataset
from pdscope.analyses.severity.models import ConvLstmModel, ConvLstmTraining
from pdscope.analyses.severity.validation import validate
from pdscope.models.bundle import Card
from pdscope.study.step import Input
from pdscope.study.steps.severity import StoredRecording

TARGET_GB = 4
HANDS_BY_CLASS = np.array([1545, 933, 175, 89])  # the paper's Table 2
CARD = Card(study="severity", kind="conv_lstm", predicts="", classes=[*"0123"], trained_on="", generated=True)


def stored_study(folder: Path, count: int) -> tuple[list[StoredRecording], SeverityDataset]:
    """Two recordings of each participant, with their clips on disk."""
    rng = np.random.default_rng(0)
    clips = moving_textures(300, rng)
    labels = rng.choice(4, (count, 2), p=HANDS_BY_CLASS / HANDS_BY_CLASS.sum())
    recordings = []
    for row, (left, right) in enumerate(labels):
        path = folder / f"{row}.safetensors"
        save_clips({"left": clips[left], "right": clips[right]}, path)
        recordings.append(StoredRecording(clips=Input(path=path, key="")))
    return recordings, SeverityDataset(
        participants=[f"P{hand // 4}" for hand in range(labels.size)],
        labels=labels.ravel().tolist(),
        holdout=[False] * labels.size,
        sites=[None] * labels.size,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=HANDS_BY_CLASS.sum())
    parser.add_argument("--epochs", type=int, default=1)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        recordings, dataset = stored_study(Path(folder), given.clips // 2)
        split, start = dataset.split(count=5, seed=0, generated=True), time.process_time()

        def progress(epoch: object) -> None:
            print(f"{epoch}, after {time.process_time() - start:.0f} s of CPU")

        training = ConvLstmTraining(epochs=given.epochs, device="cpu")
        model = ConvLstmModel(n_classes=4, inputs=training.inputs, training=training, progress=progress)
        list(validate(model, recordings, split, ["0"], CARD))
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts in KiB
    print(f"{len(dataset.labels)} clips of 10 s: peak resident memory {peak_gb:.2f} GB")
    sys.exit(0 if peak_gb <= TARGET_GB else "the target was missed")


if __name__ == "__main__":
    main()
