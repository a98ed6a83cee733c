"""The Step contract. A step's fields are its inputs and settings, and `run` writes its one product.

The product is stored under a key, which is a digest of those fields and of the code that `run` can reach.
A stale product is therefore never asked for, whatever its timestamp says.
"""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import (
    BaseModel,
    Field,
    ImportString,
    PlainSerializer,
    SerializationInfo,
    WrapSerializer,
    model_serializer,
)

from pdscope.core.digests import digest_of
from pdscope.core.errors import Unmeasurable
from pdscope.study.code import code_key
from pdscope.study.files import CHECKPOINTS, STORE

T = TypeVar("T")
FAILURE = b"unmeasurable: "  # a product that begins so holds the reason why there is none


# A step is serialised in two ways: whole for its job, and for its key, when `context` gathers its inputs.
class Input(BaseModel):
    """A file or folder that a step reads. Only its key counts, so a user's file can be moved for nothing."""

    path: Path
    key: str  # of the step that writes it, or the digest of a user's file
    step: Any = Field(default=None, exclude=True, repr=False)  # the one that writes it; None in a job

    def __truediv__(self, name: str | Path) -> "Input":
        """A file in this folder."""
        return Input(path=self.path / name, key=f"{self.key}/{name}", step=self.step)

    def load(self, read: Callable[[Path], T]) -> T:
        """A product, as `read` gives it. Raises Unmeasurable if its step recorded a failure."""
        with self.path.open("rb") as file:
            if file.read(len(FAILURE)) == FAILURE:
                raise Unmeasurable(file.read().decode())
        return read(self.path)

    def parse(self, model: type[T]) -> T:
        """A product that is a pydantic model's JSON."""
        return model.model_validate_json(self.load(Path.read_bytes))  # type: ignore[attr-defined]

    @model_serializer(mode="wrap")
    def _serialise(self, whole: Callable[["Input"], Any], info: SerializationInfo) -> Any:
        if info.context is None:
            return whole(self)
        info.context.append(self)
        return self.key


def _name_or_key(target: Any, info: SerializationInfo) -> str:
    return f"{target.__module__}.{target.__qualname__}" if info.context is None else code_key(target)


# A class or function that a step is given to run, and a field that shapes no result.
Code = Annotated[ImportString, PlainSerializer(_name_or_key)]
Unkeyed = Annotated[
    T, WrapSerializer(lambda value, whole, info: whole(value) if info.context is None else None)
]


class Step(BaseModel):
    """One computation of a study. A rule in workflow/rules/ runs each kind.

    If `run` raises Unmeasurable, the reason is stored as the product. Any other error stores nothing.
    """

    output: ClassVar[str]  # STAGE/RULE/{key} under results/store, with a suffix unless it is a folder
    batch_size: Unkeyed[int] = 1  # the most steps like this one that share a job

    @abstractmethod
    def run(self, output: Path, threads: int) -> None:
        """Write the product to this temporary file, or into this empty folder."""

    @property
    def stage(self) -> str:
        return self.output.split("/")[0]

    @property
    def rule(self) -> str:
        return self.output.split("/")[1]

    @cached_property
    def inputs(self) -> list[Input]:
        return self._keyed[1]

    @cached_property
    def upstream(self) -> dict[str, "Step"]:
        """The steps whose products it reads, by key."""
        return {each.step.key: each.step for each in self.inputs if each.step}

    @cached_property
    def key(self) -> str:
        return digest_of(code_key(type(self)), self._keyed[0])

    @cached_property
    def product(self) -> Input:
        """What it writes, for other steps to read."""
        return Input(path=STORE / self.output.format(key=self.key), key=self.key, step=self)

    @cached_property
    def _keyed(self) -> tuple[str, list[Input]]:
        inputs: list[Input] = []
        return self.model_dump_json(context=inputs), inputs


def checkpoint_for(output: Path) -> Path:
    """Where the step that is writing `output` may keep what outlives a kill, until its product is stored."""
    return CHECKPOINTS / output.name.rpartition("-")[2]
