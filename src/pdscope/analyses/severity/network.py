"""Teach the Conv-LSTM from clips, and ask it about others."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pdscope.analyses.severity.settings import NetworkSettings
from pdscope.models.augment import Augmentation
from pdscope.models.conv_lstm import FEATURES, ConvLstm, fastest_dtype
from pdscope.models.training import Epoch, Lesson, choose_device, oversample, train

_PICTURE_GAIN, _CHANGE_GAIN = 3.0, 30.0  # these bring a picture's contrast, and a mild tremor's, to about 1

Batch = tuple[list[Tensor], Tensor]


class Clip(Protocol):
    """Bytes as (frames, 32, 32, 3), in memory or on disk."""

    def __len__(self) -> int: ...
    def __getitem__(self, frames: slice, /) -> np.ndarray: ...


def prepare(pixels: np.ndarray, inputs: str) -> Tensor:
    """What the network is given, from pixels of 0 to 1. The first frame only serves as the second's past.

    `movement` adds each frame's change, enlarged. The first layer could learn that filter, but only slowly.
    """
    colour = np.array(cv2.mean(pixels.reshape(-1, *pixels.shape[2:]))[:3], np.float32)
    clip = torch.from_numpy(pixels - np.tile(colour, (*pixels.shape[1:3], 1)))
    gain = _CHANGE_GAIN if inputs == "movement" else 0
    return (clip[1:] * (_PICTURE_GAIN + gain)).sub_(clip[:-1], alpha=gain)


def fit(
    clips: Sequence[Clip],
    labels: np.ndarray,
    training: np.ndarray,
    validation: np.ndarray,
    classes: int,
    settings: NetworkSettings,
    checkpoint: Path | None = None,
    progress: Callable[[Epoch], None] = lambda epoch: None,
) -> tuple[ConvLstm, list[Epoch]]:
    """A network taught by oversampled, augmented batches, and its losses. Only the given rows are read."""
    device = choose_device(settings.device)
    dtype = fastest_dtype(device) if settings.precision == "auto" else torch.float32

    def example(clip: Clip, rng: np.random.Generator) -> Tensor:
        frames = min(settings.window_frames + 1, len(clip)) if settings.window_frames else len(clip)
        start = int(rng.integers(len(clip) - frames + 1))
        changed = Augmentation.draw(settings.augmentation, rng).apply(clip[start : start + frames])
        return prepare(changed, settings.inputs)

    def batches(rng: np.random.Generator) -> Iterator[Batch]:
        order = training[oversample(labels[training], rng)]
        for rows in np.array_split(order, -(-len(order) // settings.batch_size)):
            yield [example(clips[row], rng) for row in rows], torch.from_numpy(labels[rows])

    def loss(network: ConvLstm, batch: Batch) -> Tensor:
        return functional.cross_entropy(network(batch[0], dtype), batch[1].to(device))

    def validation_loss(network: ConvLstm) -> float:
        """Every class counts equally, as it does in training."""
        truth = labels[validation]
        probabilities = judge(network, [clips[row] for row in validation], settings.inputs, dtype)[0]
        surprise = -np.log(probabilities[np.arange(len(truth)), truth].clip(1e-12))
        return float(np.average(surprise, weights=1 / np.bincount(truth)[truth]))

    lesson = Lesson(lambda: ConvLstm(classes), batches, loss, validation_loss if len(validation) else None)
    return train(lesson, settings, checkpoint=checkpoint, progress=progress)


@torch.no_grad()
def judge(
    network: ConvLstm, clips: Sequence[Clip], inputs: str, dtype: torch.dtype = torch.float32
) -> tuple[np.ndarray, np.ndarray]:
    """Each whole clip's probabilities, and its 16 features."""
    features = torch.empty(len(clips), FEATURES, device=network.prediction.weight.device)
    for row, clip in enumerate(clips):
        features[row] = network.embed([prepare(clip[:] / np.float32(255), inputs)], dtype)[0]
    return network.prediction(features).softmax(1).cpu().numpy(), features.cpu().numpy()
