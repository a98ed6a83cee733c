"""The labelled hands, and the folds that all models share. They come from the sheet alone."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from pydantic import BaseModel

from pdscope.analyses.severity.settings import SeveritySettings
from pdscope.core.sides import SIDES
from pdscope.models.folds import Fold, grouped_folds, leave_site_out
from pdscope.sheet.recording import Recording

_FEWEST_AT_OTHER_SITES = 4


class SeverityDataset(BaseModel):
    """Both hands of every recording of the task, left first. A hand is known by its row in this order."""

    participants: list[str]
    labels: list[int]  # the class of the clinician's rating, or -1
    holdout: list[bool]
    sites: list[str | None]

    @cached_property
    def y(self) -> np.ndarray:
        return np.array(self.labels, int)

    @cached_property
    def groups(self) -> np.ndarray:
        return np.array(self.participants)

    @cached_property
    def studied(self) -> np.ndarray:
        """Which hands enter the folds: those that are rated, outside the held-out cohort."""
        return (self.y >= 0) & ~np.array(self.holdout, bool)

    @cached_property
    def _studied_columns(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.y[self.studied], self.groups[self.studied], np.array(self.sites, object)[self.studied]

    def site_folds(self) -> dict[str, str]:
        """The sites that can be left out in turn, by the name of their fold."""
        _, people, sites = self._studied_columns
        named = sorted({site for site in sites if site})
        usable = [s for s in named if len(set(people) - set(people[sites == s])) >= _FEWEST_AT_OTHER_SITES]
        return {f"site-{number}": site for number, site in enumerate(usable)} if len(named) > 1 else {}

    def split(self, count: int, seed: int, generated: bool) -> "Split":
        y, people, sites = self._studied_columns
        folds, left_out = grouped_folds(y, people, count, seed), self.site_folds().items()
        site_folds = [leave_site_out(y, people, sites == site, name, seed) for name, site in left_out]
        return Split(dataset=self, folds=folds, site_folds=site_folds, generated=generated)


class Split(BaseModel):
    """A hand that a model cannot use keeps its place, so that every model has the same folds."""

    version: int = 2
    dataset: SeverityDataset
    folds: list[Fold]
    site_folds: list[Fold]
    generated: bool  # some of the videos are pdscope's own drawings

    @property
    def all(self) -> dict[str, Fold]:
        return {fold.name: fold for fold in self.folds + self.site_folds}


def severity_dataset(recordings: Sequence[Recording], settings: SeveritySettings) -> SeverityDataset:
    hands = [(recording, side) for recording in recordings for side in SIDES]
    return SeverityDataset(
        participants=[each.participant for each, _ in hands],
        labels=[settings.class_of(each.rating(side)) for each, side in hands],
        holdout=[each.holdout for each, _ in hands],
        sites=[each.site if settings.leave_site_out else None for each, _ in hands],
    )


def needs(dataset: SeverityDataset, settings: SeveritySettings) -> str | None:
    """What the study lacks, if the analysis cannot be run."""
    people = len(set(dataset.groups[dataset.studied]))
    if not settings.models:
        return "at least one model under severity.models in params.yaml"
    if people < settings.folds:
        return (
            f"{settings.task} videos with a left_rating or right_rating, from at least {settings.folds} "
            f"participants outside the held-out cohort (this study has {people})"
        )
    if len(set(dataset.y[dataset.studied])) < 2:
        return f"ratings that differ: all {settings.task} hands are rated in the same class"
    return None
