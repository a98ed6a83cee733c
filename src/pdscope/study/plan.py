"""The list of analyses, and the plan that they make of a study: every step, and what is published."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import create_model

from pdscope.core.problems import Problems, collecting
from pdscope.study.analysis import Analysis, Published, Study
from pdscope.study.files import PARAMS
from pdscope.study.settings import StudySettings, read_settings
from pdscope.study.step import Input, Step
from pdscope.study.steps.measurement import Measurement
from pdscope.study.steps.report import Report
from pdscope.study.steps.severity import Severity
from pdscope.study.steps.shortform import ShortForm
from pdscope.study.steps.tremor_type import TremorType

ANALYSES: list[type[Analysis]] = [Measurement, Severity, TremorType, ShortForm, Report]

_SECTIONS: dict[str, Any] = {kind.name: (kind.Settings, kind.Settings()) for kind in ANALYSES}
Settings = create_model("Settings", __base__=StudySettings, **_SECTIONS)


class Plan:
    """Making a plan writes no result and decodes no video."""

    def __init__(self, settings: StudySettings) -> None:
        self.study = Study(settings)
        self.analyses: dict[str, Analysis] = {}
        for kind in ANALYSES:
            self.analyses[kind.name] = kind(self.study, list(self.analyses.values()))

    @classmethod
    def checked(cls, overrides: Mapping[str, Any] | None = None) -> "Plan":
        """The plan of the study in the working directory. Raises Problems, with all of them."""
        settings, problems = read_settings(PARAMS, Settings, overrides)
        plan = cls(settings)
        for analysis in plan.analyses.values():
            with collecting(problems, PARAMS):
                analysis.check()
        if problems:
            raise Problems(dict.fromkeys(problems))  # several analyses may read a faulty sheet
        return plan

    @cached_property
    def published(self) -> Published:
        return {
            name: each for analysis in self.analyses.values() for name, each in analysis.published.items()
        }

    def products_behind(self, name: str) -> list[Input]:
        source = self.published[name]
        return list(source.values()) if isinstance(source, dict) else [source] if source else []

    @cached_property
    def steps(self) -> dict[str, Step]:
        """Every step that leads to a published file, by key."""
        found: dict[str, Step] = {}
        waiting = [each.step for name in self.published for each in self.products_behind(name)]
        while waiting:
            if (step := waiting.pop()).key not in found:
                found[step.key] = step
                waiting += step.upstream.values()
        return found

    @property
    def products(self) -> set[Path]:
        return {step.product.path for step in self.steps.values()}

    def steps_of(self, stage: str) -> Iterator[Step]:
        return (step for step in self.steps.values() if step.stage == stage)

    def notes(self) -> list[str]:
        return [note for analysis in self.analyses.values() for note in analysis.notes()]
