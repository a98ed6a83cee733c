"""What the report's two sections and the published files are made from."""

from pathlib import Path

from pydantic import BaseModel

from pdscope.analyses.tremor_type.recipe import Recipe
from pdscope.analyses.tremor_type.settings import ClipSettings, Folds


class Comparison(BaseModel):
    """A recording whose estimators can be compared: with a sensor's signal, or with each other."""

    name: str
    task: str
    poses: dict[str, Path]  # by the source's title
    mirrored: bool = False
    accelerometer: Path | None = None
    side: str | None = None  # the arm that wears it


class Frequencies(BaseModel):
    """One recording's tremor frequency by each means, or else why there is none."""

    name: str
    task: str
    reference: float | str
    found: dict[str, float | str]


class FrequencyResults(BaseModel):
    recordings: list[Frequencies]


class Row(BaseModel):
    """A row of the report's tables."""

    section: str
    name: str  # in metrics.json
    title: str
    is_ablation: bool = False
    recipe: Recipe
    results: Path
    recordings: list[str]  # the name of each of its job's entries


class Contents(BaseModel):
    """The whole study: its rows, its comparisons, and the data behind them."""

    rows: list[Row]
    folds: Folds
    clips: ClipSettings
    comparisons: list[Comparison]
    frequencies: Path | None
    left_out: dict[str, str]  # by recording: why no model was offered it
    magnified: dict[str, Path]  # by recording: its kept video
    sources: dict[str, str]
    rating_scale: str
    generated: bool
