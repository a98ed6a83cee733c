"""The one training loop. It is seeded epoch by epoch, so a resumed run ends as an unbroken one does."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from pdscope.core.errors import InputError
from pdscope.core.files import atomic_write
from pdscope.models.settings import TrainingSettings

Network = TypeVar("Network", bound=nn.Module)
Batch = TypeVar("Batch")
_CHECKPOINT_S = 10.0  # the most work that a kill may cost, unless one epoch takes longer


@dataclass(frozen=True)
class Epoch:
    number: int  # from 1
    learning_rate: float
    loss: float
    validation_loss: float | None

    def __str__(self) -> str:
        checked = "" if self.validation_loss is None else f", validation {self.validation_loss:.4f}"
        return f"epoch {self.number}: loss {self.loss:.4f}{checked}, rate {self.learning_rate:.2g}"


@dataclass(frozen=True)
class TrainingTask(Generic[Network, Batch]):
    """What a study gives the loop. All its chance must come from the generator it is given, or torch's."""

    build: Callable[[], Network]
    batches: Callable[[np.random.Generator], Iterable[Batch]]  # one epoch's
    loss: Callable[[Network, Batch], Tensor]  # moves the batch to the network's device
    validation_loss: Callable[[Network], float] | None = None  # without it, the last epoch is kept


def choose_device(name: str) -> torch.device:
    """The device that a setting names, made deterministic."""
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise InputError("device is cuda, but PyTorch finds no CUDA device")
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True, warn_only=True)
    return torch.device("cuda")


def oversample(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As many indices as there are examples, shared equally between the classes that occur."""
    classes = rng.permutation(np.unique(labels))
    shares = np.bincount(np.arange(len(labels)) % len(classes))
    members = [rng.permutation(np.flatnonzero(labels == each)) for each in classes]
    return rng.permutation(np.concatenate(list(map(np.resize, members, shares))))


def train(
    task: TrainingTask[Network, Batch],
    settings: TrainingSettings,
    *,
    checkpoint: Path | None = None,
    progress: Callable[[Epoch], None] = lambda epoch: None,
) -> tuple[Network, list[Epoch]]:
    """The network of the epoch with the least validation loss, ready to predict, and every epoch's losses.

    The path of a checkpoint must be keyed by data, settings and code. It is the caller's to delete.
    """
    torch.manual_seed(settings.seed)
    network = task.build().to(choose_device(settings.device))
    optimiser = torch.optim.Adam(network.parameters(), weight_decay=settings.weight_decay, fused=True)
    history: list[Epoch] = []
    best: dict[str, Tensor] = {}
    if checkpoint and checkpoint.exists():
        history, best = _restore(checkpoint, network, optimiser)
    saved = time.monotonic()
    while len(history) < settings.epochs and (rate := next_rate(history, settings)) is not None:
        rng = np.random.default_rng([settings.seed, len(history)])
        torch.manual_seed(int(rng.integers(2**63)))
        optimiser.param_groups[0]["lr"] = rate
        loss = _run_epoch(network.train(), optimiser, task, rng)
        if not np.isfinite(loss):
            raise InputError(f"training diverged in epoch {len(history) + 1}: lower learning_rate")
        with torch.no_grad():
            checked = task.validation_loss(network.eval()) if task.validation_loss else None
        history.append(Epoch(len(history) + 1, rate, loss, checked))
        if best_epoch(history) is history[-1]:
            best = {name: value.clone() for name, value in network.state_dict().items()}
        if checkpoint and time.monotonic() - saved >= _CHECKPOINT_S:
            _save(checkpoint, network, optimiser, history, best)
            saved = time.monotonic()
        progress(history[-1])
    network.load_state_dict(best)
    return network.eval(), history


def reporter(name: str, interval_s: float = 10) -> Callable[[Epoch], None]:
    """Progress for a job: every epoch to standard error, its log, and some to the terminal."""
    shown = time.monotonic()

    def report(epoch: Epoch) -> None:
        nonlocal shown
        print(epoch, file=sys.stderr, flush=True)
        if time.monotonic() - shown >= interval_s:
            print(f"{name}, {epoch}", flush=True)
            shown = time.monotonic()

    return report


def best_epoch(history: list[Epoch]) -> Epoch:
    """The epoch whose network is kept: the last of those with the least validation loss."""
    return min(reversed(history), key=lambda epoch: epoch.validation_loss or 0)


def next_rate(history: list[Epoch], settings: TrainingSettings) -> float | None:
    """The learning rate after these epochs, or None once it has fallen far enough to stop."""
    falls, least, waited = 0, np.inf, 0
    if settings.schedule == "step":
        falls = len(history) // settings.patience
    else:
        for loss in (e.loss if e.validation_loss is None else e.validation_loss for e in history):
            least, waited = (loss, 0) if loss < least * (1 - 1e-4) else (least, waited + 1)
            if waited > settings.patience:
                falls, waited = falls + 1, 0
    rate = settings.learning_rate / settings.reduction**falls
    return None if falls and rate <= settings.stop_rate else rate


def _run_epoch(
    network: Network,
    optimiser: torch.optim.Adam,
    task: TrainingTask[Network, Batch],
    rng: np.random.Generator,
) -> float:
    losses = []
    for batch in task.batches(rng):
        optimiser.zero_grad()
        loss = task.loss(network, batch)
        loss.backward()
        optimiser.step()
        losses.append(loss.detach())
    return float(torch.stack(losses).mean())


def _save(
    path: Path, network: nn.Module, optimiser: torch.optim.Adam, history: list[Epoch], best: dict[str, Tensor]
) -> None:
    parts = {"network": network.state_dict(), "best": best} | optimiser.state_dict()["state"]
    tensors = {
        f"{part}/{name}": value.cpu().contiguous() for part in parts for name, value in parts[part].items()
    }
    with atomic_write(path) as draft:
        save_file(tensors, draft, {"history": json.dumps([asdict(epoch) for epoch in history])})


def _restore(
    path: Path, network: nn.Module, optimiser: torch.optim.Adam
) -> tuple[list[Epoch], dict[str, Tensor]]:
    parts: dict[str, dict[str, Tensor]] = {}
    with safe_open(path, "pt") as file:
        history = [Epoch(**epoch) for epoch in json.loads(file.metadata()["history"])]
        for label in file.offset_keys():
            part, name = label.split("/", 1)
            parts.setdefault(part, {})[name] = file.get_tensor(label)
    network.load_state_dict(parts.pop("network"))
    best = parts.pop("best")
    optimiser.load_state_dict(optimiser.state_dict() | {"state": {int(n): parts[n] for n in parts}})
    return history, best
