"""Train the Conv-LSTM on clips, and apply it to others."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pdscope.analyses.severity.contract import Clip
from pdscope.models.augment import Augmentation
from pdscope.models.bundle import Weights, state_of, weights_of
from pdscope.models.conv_lstm import FEATURES, ConvLstm, fastest_dtype
from pdscope.models.estimator import Validation
from pdscope.models.training import Epoch, TrainingTask, choose_device, oversample, train

if TYPE_CHECKING:
    from pdscope.analyses.severity.models import ConvLstmModel

_PICTURE_GAIN, _CHANGE_GAIN = 3.0, 30.0  # these bring a picture's contrast, and a mild tremor's, to about 1

Batch = tuple[list[Tensor], Tensor]


def prepare(pixels: np.ndarray, inputs: str) -> Tensor:
    """The network's input, from pixels of 0 to 1. It is a frame shorter, since each needs the one before.

    `movement` adds the frame differences, amplified. The first layer could learn that, but only slowly.
    """
    colour = np.array(cv2.mean(pixels.reshape(-1, *pixels.shape[2:]))[:3], np.float32)
    clip = torch.from_numpy(pixels - np.tile(colour, (*pixels.shape[1:3], 1)))
    gain = _CHANGE_GAIN if inputs == "movement" else 0
    return (clip[1:] * (_PICTURE_GAIN + gain)).sub_(clip[:-1], alpha=gain)


def fit(
    model: "ConvLstmModel", clips: np.ndarray, y: np.ndarray, validation: Validation
) -> tuple[Weights, list[Epoch]]:
    """Train on oversampled, augmented batches. Gives the best epoch's weights, and every epoch's losses."""
    torch.set_num_threads(1)  # folds run side by side, and sums keep one order on any number of cores
    cv2.setNumThreads(1)
    settings, device = model.training, choose_device(model.training.device)
    dtype = fastest_dtype(device) if settings.precision == "auto" else torch.float32

    def sample(clip: Clip, rng: np.random.Generator) -> Tensor:
        frames = min(settings.window_frames + 1, clip.frames) if settings.window_frames else clip.frames
        start = int(rng.integers(clip.frames - frames + 1))
        pixels = clip.read(slice(start, start + frames))
        return prepare(Augmentation.draw(settings.augmentation, rng).apply(pixels), model.inputs)

    def batches(rng: np.random.Generator) -> Iterator[Batch]:
        order = oversample(y, rng)
        for rows in np.array_split(order, -(-len(order) // settings.batch_size)):
            yield [sample(clip, rng) for clip in clips[rows]], torch.from_numpy(y[rows])

    def loss(network: ConvLstm, batch: Batch) -> Tensor:
        return functional.cross_entropy(network(batch[0], dtype), batch[1].to(device))

    def validation_loss(network: ConvLstm) -> float:
        """Every class counts equally, as it does in training."""
        assert validation is not None
        proba, truth = _forward(network, validation[0], model.inputs, dtype)[0], validation[1]
        nll = -np.log(proba[np.arange(len(truth)), truth].clip(1e-12))
        return float(np.average(nll, weights=1 / np.bincount(truth)[truth]))

    build = partial(ConvLstm, model.n_classes)
    task = TrainingTask(build, batches, loss, validation_loss if validation else None)
    network, history = train(task, settings, checkpoint=model.checkpoint, progress=model.progress)
    return weights_of(network.state_dict()), history


def predict(model: "ConvLstmModel", clips: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """On one thread of the CPU, so that the workflow and `assess --model` give the same answer."""
    torch.set_num_threads(1)
    network = ConvLstm(model.n_classes).eval()
    network.load_state_dict(state_of(model.weights))
    return _forward(network, clips, model.inputs, torch.float32)


@torch.no_grad()
def _forward(
    network: ConvLstm, clips: np.ndarray, inputs: str, dtype: torch.dtype
) -> tuple[np.ndarray, np.ndarray]:
    """Each whole clip's probabilities, and its 16 features."""
    features = torch.empty(len(clips), FEATURES, device=network.prediction.weight.device)
    for row, clip in enumerate(clips):
        features[row] = network.embed([prepare(clip.read(slice(None)) / np.float32(255), inputs)], dtype)[0]
    return network.prediction(features).softmax(1).cpu().numpy(), features.cpu().numpy()
