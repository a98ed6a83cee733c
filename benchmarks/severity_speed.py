"""Training throughput of the Conv-LSTM against plain PyTorch, augmentation included, on one core.

python -m benchmarks.severity_speed [--seed N]
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
import torch
from torch.nn import functional

from benchmarks.severity_plain import PlainConvLstm, plain_augment
from pdscope.analyses.severity import network
from pdscope.analyses.severity.contract import Clip
from pdscope.analyses.severity.models import ConvLstmModel, ConvLstmTraining
from pdscope.models.augment import Augmentation
from pdscope.models.conv_lstm import ConvLstm, fastest_dtype

TARGET_RATIO = 2.0
TOLERANCES = {torch.float32: 1e-4, torch.bfloat16: 0.01}  # of a probability
LABELS = np.arange(8) % 4
SETTINGS = ConvLstmTraining(epochs=1, device="cpu")


def moving_textures(frames: int, rng: np.random.Generator) -> list[np.ndarray]:
    """A clip for each label: smooth colours that swing at 5 Hz, with a camera's noise."""
    clips = []
    for label in LABELS:
        texture = cv2.resize(rng.uniform(20, 235, (8, 8, 3)), (32, 32))
        swing = 0.4 * label * np.sin(2 * np.pi * np.arange(frames) / 6)
        clip = np.array([cv2.warpAffine(texture, np.array([[1, 0, 0], [0, 1, y]]), (32, 32)) for y in swing])
        clips.append(rng.normal(clip, 1).clip(0, 255).astype(np.uint8))
    return clips


def plain_epoch(clips: list[np.ndarray]) -> None:
    plain, rng = PlainConvLstm(ConvLstm(4)), np.random.default_rng(0)
    optimiser = torch.optim.Adam(
        plain.parameters(), SETTINGS.learning_rate, weight_decay=SETTINGS.weight_decay
    )
    draws = [Augmentation.draw(SETTINGS.augmentation, rng) for _ in clips]
    batch = torch.stack(list(map(plain_augment, map(torch.from_numpy, clips), draws)))
    functional.cross_entropy(plain(batch), torch.from_numpy(LABELS)).backward()
    optimiser.step()


def own_epoch(clips: list[np.ndarray], precision: str) -> None:
    settings = SETTINGS.model_copy(update={"precision": precision})
    model = ConvLstmModel(n_classes=4, inputs=settings.inputs, training=settings)
    model.fit(np.array([Clip(len(clip), clip.__getitem__) for clip in clips]), LABELS)


def seconds(epochs: dict[str, Callable[[], None]], rounds: int) -> dict[str, float]:
    """The median CPU time of each, taken in turns, after one round to warm up."""
    times: dict[str, list[float]] = {name: [] for name in epochs}
    for _ in range(1 + rounds):
        for name, epoch in epochs.items():
            start = time.process_time()
            epoch()
            times[name].append(time.process_time() - start)
    return {name: float(np.median(each[1:])) for name, each in times.items()}


@torch.no_grad()
def largest_gap(clips: list[np.ndarray], dtype: torch.dtype, rng: np.random.Generator) -> float:
    """Between the probabilities of the two, each with its own augmentation, for equal weights and draws."""
    ours, gaps = ConvLstm(4).eval(), []
    plain = PlainConvLstm(ours).eval()
    for clip in clips:
        draw = Augmentation.draw(SETTINGS.augmentation, rng)
        own = ours([network.prepare(draw.apply(clip), SETTINGS.inputs)], dtype)
        pixels = plain_augment(torch.from_numpy(clip), draw).permute(1, 2, 3, 0).contiguous().numpy()
        other = plain(network.prepare(pixels, SETTINGS.inputs).permute(3, 0, 1, 2)[None])
        gaps.append(float((own.softmax(1) - other.softmax(1)).abs().max()))
    return max(gaps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(given.seed)
    rng, met = np.random.default_rng(given.seed), []
    dtypes = {"float32": torch.float32, "auto": fastest_dtype(torch.device("cpu"))}
    for frames in 90, 300:
        clips = moving_textures(frames, rng)
        own = {precision: partial(own_epoch, clips, precision) for precision in dtypes}
        taken = seconds({"plain": partial(plain_epoch, clips)} | own, given.rounds)
        print(f"{frames} frames, plain PyTorch: {len(clips) / taken['plain']:.2f} clips/s")
        for precision, dtype in dtypes.items():
            ratio, gap = taken["plain"] / taken[precision], largest_gap(clips, dtype, rng)
            rate = len(clips) / taken[precision]
            print(f"{frames} frames, {dtype}: {rate:.2f} clips/s, {ratio:.1f} times plain, gap {gap:.1e}")
            met += [ratio >= TARGET_RATIO, gap <= TOLERANCES[dtype]]
    sys.exit(0 if all(met) else "a target was missed")


if __name__ == "__main__":
    main()
