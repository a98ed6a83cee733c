"""The folds that all four models share. They come from the sheet, so a hand that fails keeps its place."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel

from pdscope.analyses.severity.hands import Hands
from pdscope.models.folds import Fold, grouped_folds, leave_site_out
from pdscope.video.signature import is_generated


class Split(BaseModel):
    version: int = 1
    folds: list[Fold]
    site_folds: list[Fold]
    generated: bool  # some of the videos are pdscope's own drawings

    @classmethod
    def load(cls, path: Path | str) -> Self:
        return cls.model_validate_json(Path(path).read_bytes())

    @property
    def all(self) -> dict[str, Fold]:
        return {fold.name: fold for fold in self.folds + self.site_folds}


def split(hands: Hands) -> Split:
    studied, settings = hands.studied(), hands.settings
    labels, people = hands.labels()[studied], hands.column("participant")[studied]
    sites = hands.column("site")[studied]
    return Split(
        folds=grouped_folds(labels, people, settings.folds, settings.fold_seed),
        site_folds=[
            leave_site_out(labels, people, sites == site, name, settings.fold_seed)
            for name, site in hands.sites().items()
        ],
        generated=any(is_generated(filmed.recording.path) for filmed in hands.filmed),
    )
