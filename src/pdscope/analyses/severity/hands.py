"""The study's examples. They are written to one file, so that a job needs to read no sheet."""

from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel

from pdscope.analyses.severity.settings import SeveritySettings
from pdscope.core.sides import SIDES, Side
from pdscope.sheet.recording import Recording
from pdscope.tremor.options import MeasurementSettings


class Filmed(BaseModel):
    """A recording, and where each step has stored what it made of it."""

    recording: Recording
    page: str
    tracks: Path
    findings: Path
    clips: Path | None = None
    poses: Path | None = None


class Hands(BaseModel):
    """Both hands of every recording of the task, left first. A hand is known by its place in this order."""

    settings: SeveritySettings
    measurement: MeasurementSettings
    scale: str
    filmed: list[Filmed]
    other_tasks: list[Filmed] = []

    @classmethod
    def load(cls, path: Path | str) -> Self:
        return cls.model_validate_json(Path(path).read_bytes())

    def each(self) -> list[tuple[Filmed, Side]]:
        return [(filmed, side) for filmed in self.filmed for side in SIDES]

    def column(self, name: str) -> np.ndarray:
        """A field of the sheet, for each hand."""
        return np.array([getattr(filmed.recording, name) for filmed, _ in self.each()])

    def labels(self) -> np.ndarray:
        """The class of each hand's rating, or -1."""
        return np.array(
            [self.settings.class_of(each.recording.rating(side)) for each, side in self.each()], int
        )

    def studied(self) -> np.ndarray:
        """Which hands enter the folds: those that are rated, outside the held-out cohort."""
        return (self.labels() >= 0) & ~self.column("holdout").astype(bool)

    def sites(self) -> dict[str, str]:
        """The sites that can be left out in turn, by the name of their fold."""
        studied = self.studied()
        people, sites = self.column("participant")[studied], self.column("site")[studied]
        named = sorted({site for site in sites.tolist() if site}) if self.settings.leave_site_out else []
        usable = [site for site in named if len(set(people) - set(people[sites == site])) >= 4]
        return {f"site-{number}": site for number, site in enumerate(usable)} if len(named) > 1 else {}

    def needs(self) -> str | None:
        """What the study lacks, if it cannot be run."""
        studied, task, folds = self.studied(), self.settings.task, self.settings.folds
        people = len(set(self.column("participant")[studied]))
        if not self.settings.models:
            return "at least one model under severity.models in params.yaml"
        if people < folds:
            return (
                f"{task} videos with a left_rating or right_rating, from at least {folds} "
                f"participants outside the held-out cohort (this study has {people})"
            )
        if len(set(self.labels()[studied])) < 2:
            return f"ratings that differ: all {task} hands are rated in the same class"
        return None
