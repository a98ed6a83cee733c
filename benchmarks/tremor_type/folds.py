"""Leave-one-out over 39 participants, against a plain PyTorch loop over folds that uses every core.

python -m benchmarks.tremor_type.folds [--epochs 4] [--clips 4] [--plain-folds 8]
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from pdscope.analyses.tremor_type.clips import cut_clips
from pdscope.analyses.tremor_type.questions import Entry
from pdscope.analyses.tremor_type.recipe import PoseSource, Recipe
from pdscope.analyses.tremor_type.settings import Training
from pdscope.analyses.tremor_type.validation import validate
from pdscope.pose.sequence import PoseSequence
from pdscope.pose.skeleton import Joint

PARTICIPANTS, NODES = 39, 7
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


def plain_loop(recipe: Recipe, entries: list[Entry], folds: int) -> None:
    torch.set_num_threads(os.cpu_count() or 1)
    clips = [
        torch.from_numpy(cut_clips(PoseSequence.load(e.poses), recipe.clips)[:, :, :NODES]) for e in entries
    ]
    people = torch.arange(len(entries)).repeat_interleave(len(clips[0]))
    inputs, labels = torch.cat(clips), people % 2
    for person in range(folds):
        network, train = PlainSpaPta(), torch.where(people != person)[0]
        optimiser = torch.optim.Adam(network.parameters(), 0.01, weight_decay=1e-4)
        for _ in range(recipe.training.epochs):
            for batch in train[torch.randperm(len(train))].split(8):
                optimiser.zero_grad()
                nn.functional.cross_entropy(network(inputs[batch]), labels[batch]).backward()
                optimiser.step()
        with torch.no_grad():
            network.eval()(inputs[people == person])


def random_entries(folder: Path, clips: int) -> list[Entry]:
    """Speed does not depend on what the poses are."""
    rng, frames, entries = np.random.default_rng(0), 100 * clips, []
    for number in range(PARTICIPANTS):
        points = rng.normal(rng.uniform(0, 500, (len(Joint), 2)), 2, (frames, len(Joint), 2))
        poses = PoseSequence(
            "mediapipe", 30, np.arange(frames) / 30, points, np.ones(points.shape[:2]), points[:0]
        )
        poses.save(path := folder / f"{number}.npz")
        entries.append(
            Entry(poses=path, participant=str(number), task="rest", diagnosis=("PT", "ET")[number % 2])
        )
    return entries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--clips", type=int, default=4, help="of each participant")
    parser.add_argument(
        "--plain-folds", type=int, default=8, help="all cost the same, so these are scaled up"
    )
    args = parser.parse_args()
    training = Training(epochs=args.epochs, device="cpu")
    recipe = Recipe(model="spa_pta", source=PoseSource(estimator="mediapipe"), training=training)
    with tempfile.TemporaryDirectory() as scratch:
        entries, start = random_entries(Path(scratch), args.clips), time.perf_counter()
        validate(recipe, entries, ["binary"], "leave-one-out", threads=os.cpu_count() or 1)
        ours, start = time.perf_counter() - start, time.perf_counter()
        plain_loop(recipe, entries, args.plain_folds)
        peer = (time.perf_counter() - start) * PARTICIPANTS / args.plain_folds
    figures = {"pdscope_s": ours, "plain_s": peer, "ratio": peer / ours, "load": os.getloadavg()[0]}
    print(json.dumps({name: round(value, 1) for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
