"""Leave-one-out over 39 participants through the workflow, against a plain PyTorch loop on every core.

python -m benchmarks.tremor_type.folds [--epochs 4] [--clips 4] [--plain-folds 8] [--participants 39]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from pdscope.core.arrays import load_arrays

NODES = 7
HOPS = (torch.arange(NODES)[:, None] - torch.arange(NODES)).abs()


class PlainBlock(nn.Module):
    """A locally connected layer as it is usually written: one dense matrix, masked by the graph."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(NODES, inputs, NODES, outputs) / inputs**0.5)
        self.strength = nn.Parameter(torch.zeros(NODES, NODES))
        self.after = nn.Sequential(nn.BatchNorm1d(outputs), nn.LeakyReLU(0.2), nn.Dropout(0.2))

    def forward(self, features: Tensor) -> Tensor:
        mask = self.strength.masked_fill(HOPS > 1, -torch.inf).softmax(0)
        mixed = torch.einsum("fjc,jcid->fid", features, self.weight * mask[:, None, :, None])
        return self.after(mixed.flatten(0, 1)).view_as(mixed)


class PlainSpaPta(nn.Module):
    """The same network, in the paper's order: blocks, squeezing and fusion, pooling, and a linear layer."""

    def __init__(self) -> None:
        super().__init__()
        widths = [115, 115, 1, 1, 1, 1]
        self.blocks = nn.Sequential(PlainBlock(3, 64), PlainBlock(64, 128))
        self.squeezes = nn.ParameterList(torch.randn(NODES, 128, width) / 11 for width in widths)
        self.fuse = nn.Parameter(torch.randn(NODES, 128 + sum(widths), 128) / 19)
        self.classify = nn.Linear(128, 2)

    def forward(self, clips: Tensor) -> Tensor:
        parts = [features := self.blocks(clips.flatten(0, 1))]
        for hop, squeeze in enumerate(self.squeezes, 1):
            ring = nn.functional.normalize(HOPS.eq(hop).float(), p=1)
            parts.append(torch.einsum("fic,icd->fid", ring @ features, squeeze))
        fused = torch.einsum("fic,icd->fid", torch.cat(parts, 2), self.fuse)
        return self.classify(fused.unflatten(0, clips.shape[:2]).mean((1, 2)))


def plain_loop(inputs: Tensor, people: Tensor, epochs: int, folds: int) -> None:
    torch.set_num_threads(os.cpu_count() or 1)
    labels = people % 2
    for person in range(folds):
        network, train = PlainSpaPta(), torch.where(people != person)[0]
        optimiser = torch.optim.Adam(network.parameters(), 0.01, weight_decay=1e-4)
        for _ in range(epochs):
            for batch in train[torch.randperm(len(train))].split(8):
                optimiser.zero_grad()
                nn.functional.cross_entropy(network(inputs[batch]), labels[batch]).backward()
                optimiser.step()
        with torch.no_grad():
            network.eval()(inputs[people == person])


def random_study(folder: Path, participants: int, clips: int, epochs: int) -> None:
    """A study of AlphaPose files. Speed does not depend on what the poses are."""
    subprocess.run([sys.executable, "-m", "pdscope.cli", "init", folder], capture_output=True, check=True)
    rng, rows = np.random.default_rng(0), ["pose,participant,diagnosis,capture_fps"]
    for number in range(participants):
        points = rng.normal(rng.uniform(0, 500, (17, 2)), 2, (100 * clips, 17, 2))
        keypoints = np.insert(points, 2, 1, axis=2).reshape(len(points), -1).tolist()
        frames = [{"image_id": f"{n}.jpg", "keypoints": each} for n, each in enumerate(keypoints)]
        (folder / f"data/{number}.json").write_text(json.dumps(frames))
        rows.append(f"{number}.json,P{number},{('PT', 'ET')[number % 2]},30")
    (folder / "data/recordings.csv").write_text("\n".join(rows))
    analysis = {"models": ["spa_pta"], "ablations": [], "training": {"epochs": epochs, "device": "cpu"}}
    (folder / "params.yaml").write_text(json.dumps({"tremor_type": analysis}))


def seconds_until(rule: str, folder: Path) -> float:
    start, command = time.perf_counter(), [sys.executable, "-m", "snakemake", "tremor_type", "--until", rule]
    subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--clips", type=int, default=4, help="of each participant")
    parser.add_argument(
        "--plain-folds", type=int, default=8, help="all cost the same, so these are scaled up"
    )
    parser.add_argument("--participants", type=int, default=39)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        random_study(study := Path(scratch), args.participants, args.clips, args.epochs)
        seconds_until("tremor_type_clips", study)
        training_s, store = seconds_until("tremor_type_train", study), study / "results/store/tremor_type"
        # The study has two targets, and a final fold of each, so its time is scaled to one leave-one-out.
        ours = training_s * args.participants / len(list(store.glob("tremor_type_train/*/model.safetensors")))
        clips = load_arrays(next(store.glob("tremor_type_clips/*/features.npz")), 1)
    start = time.perf_counter()
    plain_loop(torch.tensor(clips["X"]), torch.tensor(clips["recording"]), args.epochs, args.plain_folds)
    peer = (time.perf_counter() - start) * args.participants / args.plain_folds
    figures = {"pdscope_s": ours, "plain_s": peer, "ratio": peer / ours, "load": os.getloadavg()[0]}
    print(json.dumps({name: round(value, 1) for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
