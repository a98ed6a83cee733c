"""One row of the recordings sheet."""

import datetime
from pathlib import Path
from typing import Literal

from pdscope.core.settings import Strict
from pdscope.core.sides import SIDES, Side
from pdscope.tremor.options import RecordingOptions


class Recording(Strict):
    """A video, whom it shows, and in what circumstances."""

    row: int
    video: str  # as the sheet has it
    path: Path
    has_video: bool = True  # if not, `video` and `path` name the first of `poses`
    poses: tuple[Path, ...] = ()  # files or folders of a pose estimator's output
    accelerometer: Path | None = None
    accelerometer_side: Side | None = None  # the hand that wore it
    participant: str
    options: RecordingOptions = RecordingOptions()
    left_rating: float | None = None
    right_rating: float | None = None
    diagnosis: str | None = None
    medication: Literal["on", "off"] | None = None
    dbs: Literal["on", "off"] | None = None
    visit: str | None = None
    date: datetime.date | None = None
    site: str | None = None
    holdout: bool = False

    @property
    def files(self) -> list[Path]:
        """Every file or folder that the row names."""
        return [path for path in (self.path, *self.poses, self.accelerometer) if path]

    def rating(self, side: Side) -> float | None:
        """The clinician's rating of one hand."""
        return self.left_rating if side == "left" else self.right_rating

    def details(self) -> dict[str, str]:
        """What the sheet says of the recording, under labels for a reader."""
        ratings = {f"Clinician, {side}": self.rating(side) for side in SIDES}
        known = {
            "Participant": self.participant,
            "Task": self.options.task,
            "Visit": self.visit,
            "Date": self.date,
            "Diagnosis": self.diagnosis,
            "Medication": self.medication,
            "DBS": self.dbs,
            "Site": self.site,
        } | {label: f"{rating:g}" for label, rating in ratings.items() if rating is not None}
        return {label: str(value) for label, value in known.items() if value is not None}
