"""A trained model as one safetensors file: arrays, and a card that says what they are. It holds no code."""

import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from pdscope.core.errors import InputError
from pdscope.core.files import atomic_write

FORMAT_VERSION = 1

Weights = dict[str, np.ndarray]


class Card(BaseModel):
    """What a model is, how its input is prepared, and what it has shown. It names no participant."""

    version: int = FORMAT_VERSION
    study: str  # the analysis that trained it, and applies it
    kind: str  # its name in that analysis's table of models
    predicts: str  # in a few words
    classes: list[str] = Field(min_length=2)  # in the order of its probabilities
    preprocessing: dict[str, Any] = {}
    scores: dict[str, float | None] = {}  # on participants who were held out
    trained_on: str  # one sentence
    generated: bool


class Prediction(BaseModel):
    """A model's answer for one hand or one video. Where there is none, `reason` says why."""

    status: Literal["ok", "failed"]
    reason: str | None = None
    label: str | None = None
    probabilities: dict[str, float] | None = None

    @classmethod
    def of(cls, classes: Sequence[str], proba: np.ndarray, label: int) -> Self:
        if np.shape(proba) != (len(classes),) or not np.isfinite(proba).all():
            raise InputError("the model is damaged: it does not give a probability for each of its classes")
        rounded = {name: round(float(value), 4) for name, value in zip(classes, proba, strict=True)}
        return cls(status="ok", label=classes[label], probabilities=rounded)

    @classmethod
    def failure(cls, reason: object) -> Self:
        return cls(status="failed", reason=str(reason))


@dataclass(frozen=True)
class Bundle:
    """A card, and the weights of one or more members, whose probabilities are averaged."""

    card: Card
    members: Sequence[Weights]

    def save(self, path: Path) -> None:
        arrays = {
            f"{number}/{name}": np.array(value, order="C")
            for number, member in enumerate(self.members)
            for name, value in member.items()
        }
        card = json.loads(self.card.model_dump_json())
        notes = json.dumps(card | {"checksum": _checksum(card, arrays)})
        with atomic_write(Path(path)) as tmp_path:
            tmp_path.write_bytes(save(arrays, {"pdscope": notes}))

    @classmethod
    def load(cls, path: Path) -> Self:
        if not Path(path).is_file():
            raise InputError(f"{path}: there is no such model file")
        members: dict[int, Weights] = {}
        try:
            with safe_open(path, "np") as file:
                card = json.loads(file.metadata()["pdscope"])
                if card["version"] > FORMAT_VERSION:
                    raise InputError(f"{path} was written by a later pdscope: upgrade to use it")
                arrays = {label: file.get_tensor(label) for label in file.offset_keys()}
            if card.pop("checksum") != _checksum(card, arrays):
                raise InputError(f"{path} is damaged: it has changed since it was saved")
            for label, array in arrays.items():
                number, name = label.split("/", 1)
                members.setdefault(int(number), {})[name] = array
            if not members:
                raise InputError(f"{path} holds no model: its study had too little to learn from")
            return cls(Card.model_validate(card), [members[number] for number in range(len(members))])
        except (SafetensorError, AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged, or is not a pdscope model") from error


@contextmanager
def trusting_the_model() -> Iterator[None]:
    """For code that only a model file's own contents can make fail."""
    try:
        yield
    except (LookupError, RuntimeError, TypeError, ValueError) as error:
        raise InputError("the model is damaged: its weights or preprocessing do not fit its kind") from error


def _checksum(card: dict[str, Any], arrays: Weights) -> int:
    """Any bytes are valid weights, so without this a damaged model would still give answers."""
    contents = {
        name: (each.dtype.str, each.shape, zlib.crc32(each.tobytes())) for name, each in arrays.items()
    }
    return zlib.crc32(json.dumps([card, contents], sort_keys=True).encode())


def weights_of(state: Mapping[str, Any]) -> Weights:
    """A network's `state_dict()` as arrays."""
    return {name: value.detach().cpu().numpy() for name, value in state.items()}


def state_of(weights: Weights) -> dict[str, Any]:
    """Arrays for a network's `load_state_dict()`."""
    import torch

    return {name: torch.tensor(value) for name, value in weights.items()}
