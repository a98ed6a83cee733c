"""The job that trains the Conv-LSTM for one fold."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from pdscope.analyses.severity import network
from pdscope.analyses.severity.clips import StoredClip
from pdscope.analyses.severity.hands import Hands
from pdscope.analyses.severity.learning import Learnt, learn_fold, save_answers
from pdscope.analyses.severity.splitting import Split
from pdscope.models.bundle import weights_of
from pdscope.models.training import Epoch
from pdscope.study.files import SCRATCH


def train_fold(hands: Hands, split: Split, output: Path, progress: Callable[[Epoch], None]) -> None:
    """Write the answers of the fold that `output` is named for, and its model beside them."""
    torch.set_num_threads(1)  # folds run side by side, and sums keep one order on any number of cores
    cv2.setNumThreads(1)
    settings, classes = hands.settings.training, len(hands.settings.classes)
    clips: list[Any] = [StoredClip.open(Path(str(each.clips)), side) for each, side in hands.each()]
    failures = {row: clip for row, clip in enumerate(clips) if isinstance(clip, str)}
    checkpoint = SCRATCH / "checkpoints" / f"{output.parent.name}-{output.stem}.safetensors"

    def learner(
        labels: np.ndarray, training: np.ndarray, validation: np.ndarray, asked: np.ndarray
    ) -> Learnt:
        trained, history = network.fit(
            clips, labels, training, validation, classes, settings, checkpoint, progress
        )
        # On the CPU, as `assess --model` does it, so that both give the same answer.
        judged = network.judge(trained.cpu(), [clips[row] for row in asked], settings.inputs)
        return Learnt(weights_of(trained.state_dict()), *judged, [asdict(epoch) for epoch in history])

    fold = split.all[output.stem]
    save_answers([learn_fold("conv_lstm", learner, failures, hands, split, fold, output.parent)], output)
    checkpoint.unlink(missing_ok=True)
