"""What a severity model is, and what it may read of a recording."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol

import numpy as np

from pdscope.core.sides import Side
from pdscope.models.estimator import Estimator
from pdscope.pose.sequence import PoseSequence
from pdscope.tremor.result import HandAssessment


@dataclass(frozen=True)
class Clip:
    """A hand's crops. They may stay on disk, so that a study's size does not show in its memory."""

    frames: int
    read: Callable[[slice], np.ndarray]  # bytes, as (frames, 32, 32, 3)


class RecordingData(Protocol):
    """A recording in a study's store, or a new video. Each method may raise Unmeasurable."""

    def hand(self, side: Side) -> HandAssessment: ...
    def clip(self, side: Side) -> Clip: ...
    def poses(self) -> PoseSequence: ...
    def slowdown(self) -> float: ...


class SeverityModel(Estimator):
    """An estimator of one hand's rating. Its fields are saved in its card, except those with `exclude`."""

    title: ClassVar[str]
    description: ClassVar[str]  # for the report
    reads: ClassVar[tuple[Literal["hand", "clip", "poses"], ...]] = ("hand",)  # `poses` brings `slowdown`
    is_network: ClassVar[bool] = False  # if so, each fold is a job of its own, and may have a GPU

    @classmethod
    def parameters(cls, settings: Any) -> dict[str, Any]:
        """Its fields, from the study's SeveritySettings. Only these settings enter its key."""
        return {}

    @abstractmethod
    def features(self, recording: RecordingData, side: Side) -> np.ndarray | Clip:
        """One row of X. Raises Unmeasurable."""
