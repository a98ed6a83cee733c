"""The one training loop. Each epoch is seeded anew, so a resumed run equals an uninterrupted one."""

import json
import os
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
        validation = "" if self.validation_loss is None else f", validation {self.validation_loss:.4f}"
        return f"epoch {self.number}: loss {self.loss:.4f}{validation}, rate {self.learning_rate:.2g}"


@dataclass(frozen=True)
class TrainingTask(Generic[Network, Batch]):
    """A network, its data and its loss. All randomness must come from the given generator, or torch's."""

    build: Callable[[], Network]
    batches: Callable[[np.random.Generator], Iterable[Batch]]  # one epoch's
    loss: Callable[[Network, Batch], Tensor]  # moves the batch to the network's device
    validation_loss: Callable[[Network], float] | None = None  # without it, the last epoch is kept


def choose_device(name: str) -> torch.device:
    """The device that a setting names. CUDA is switched to deterministic algorithms."""
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise InputError("device is cuda, but PyTorch finds no CUDA device")
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True, warn_only=True)
    return torch.device("cuda")


def oversample(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Class-balanced resampling: as many indices as examples, equally many of each class that occurs."""
    classes = rng.permutation(np.unique(labels))
    counts = np.bincount(np.arange(len(labels)) % len(classes))
    members = [rng.permutation(np.flatnonzero(labels == each)) for each in classes]
    return rng.permutation(np.concatenate(list(map(np.resize, members, counts))))


def train(
    task: TrainingTask[Network, Batch],
    settings: TrainingSettings,
    *,
    checkpoint: Path | None = None,
    progress: Callable[[Epoch], None] = lambda epoch: None,
) -> tuple[Network, list[Epoch]]:
    """Train with Adam. Return the network of the best epoch, in eval mode, and every epoch's losses.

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
        network.train()
        losses = []
        for batch in task.batches(rng):
            optimiser.zero_grad()
            loss = task.loss(network, batch)
            loss.backward()
            optimiser.step()
            losses.append(loss.detach())
        train_loss = float(torch.stack(losses).mean())
        if not np.isfinite(train_loss):
            raise InputError(f"training diverged in epoch {len(history) + 1}: lower learning_rate")
        with torch.no_grad():
            val_loss = task.validation_loss(network.eval()) if task.validation_loss else None
        history.append(Epoch(len(history) + 1, rate, train_loss, val_loss))
        if best_epoch(history) is history[-1]:
            best = {name: value.clone() for name, value in network.state_dict().items()}
        if checkpoint and time.monotonic() - saved >= _CHECKPOINT_S:
            _save(checkpoint, network, optimiser, history, best)
            saved = time.monotonic()
        progress(history[-1])
    network.load_state_dict(best)
    return network.eval(), history


def best_epoch(history: list[Epoch]) -> Epoch:
    """The epoch whose network is kept: the last of those with the least validation loss."""
    return min(reversed(history), key=lambda epoch: epoch.validation_loss or 0)


def next_rate(history: list[Epoch], settings: TrainingSettings) -> float | None:
    """The learning rate after these epochs, as by ReduceLROnPlateau or StepLR, or None to stop early."""
    reductions, best, bad_epochs = 0, np.inf, 0
    if settings.schedule == "step":
        reductions = len(history) // settings.patience
    else:
        for loss in (e.loss if e.validation_loss is None else e.validation_loss for e in history):
            best, bad_epochs = (loss, 0) if loss < best * (1 - 1e-4) else (best, bad_epochs + 1)
            if bad_epochs > settings.patience:
                reductions, bad_epochs = reductions + 1, 0
    rate = settings.learning_rate / settings.reduction**reductions
    return None if reductions and rate <= settings.stop_rate else rate


def _save(
    path: Path, network: nn.Module, optimiser: torch.optim.Adam, history: list[Epoch], best: dict[str, Tensor]
) -> None:
    parts = {"network": network.state_dict(), "best": best} | optimiser.state_dict()["state"]
    tensors = {
        f"{part}/{name}": value.cpu().contiguous() for part in parts for name, value in parts[part].items()
    }
    with atomic_write(path) as tmp_path:
        save_file(tensors, tmp_path, {"history": json.dumps([asdict(epoch) for epoch in history])})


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
