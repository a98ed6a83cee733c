"""The severity analysis's statistics. statistics.json holds those of the fields that were set."""

from typing import Any

from pydantic import BaseModel

from pdscope.core.sides import Side
from pdscope.evaluation.agreement import Agreement, Difference, Wins
from pdscope.evaluation.bootstrap import Estimate
from pdscope.evaluation.calibration import Calibration
from pdscope.evaluation.embedding import Envelope
from pdscope.evaluation.roc import Roc
from pdscope.evaluation.treatment import TreatmentEffects
from pdscope.evaluation.visibility import TaskVisibility


class Count(BaseModel):
    hands: int
    participants: int
    by_class: list[int]


class ModelStatistics(BaseModel):
    hands: int
    failures: dict[str, int]  # by reason
    spearman: Estimate
    # Only where its classes are the clinician's:
    pooled: Agreement | None = None
    folds: dict[str, Agreement] = {}
    sites: dict[str, Agreement] = {}
    held_out: Agreement | None = None
    asymmetry: Agreement | None = None
    treatment: TreatmentEffects | None = None
    # Only where it is trained:
    taught: dict[str, list[int]] = {}  # each fold's training hands, by class
    history: dict[str, list[dict]] = {}
    roc: list[Roc] = []  # at each cut between classes
    calibration: Calibration | None = None


class ModelComparison(BaseModel):
    first: str
    second: str
    difference: Difference
    wins: Wins


class RatedHand(BaseModel):
    row: int
    participant: str
    video: str
    hand: Side
    page: str
    clinician: str | None
    conv_lstm: str | None
    measured: str | None
    outside_envelope: bool = False
    classes_apart: int = 0


class FoldEmbedding(BaseModel):
    fold: str
    hands: list[RatedHand]
    perplexity: float
    points: list[list[float]]
    envelopes: list[Envelope]
    outliers: list[int]


class Statistics(BaseModel):
    """If the study lacks the data, `needs` says which, and the rest is left out."""

    version: int
    needs: str | None
    generated: bool = False
    settings: dict[str, Any] = {}
    scale: str = ""
    classes: list[str] = []
    studied: Count | None = None
    held_out: Count | None = None
    folds: dict[str, Count] = {}
    sites: dict[str, Count] = {}
    models: dict[str, ModelStatistics] = {}
    comparisons: list[ModelComparison] = []
    embeddings: list[FoldEmbedding] = []
    review: list[RatedHand] = []
    visibility: list[TaskVisibility] = []
