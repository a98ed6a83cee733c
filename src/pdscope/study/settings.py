"""params.yaml: one section of settings for each part of a study."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import ConfigDict, Field, NonNegativeInt, ValidationError
from ruamel.yaml import YAML, MappingNode, YAMLError

from pdscope.core.problems import Problem, Problems, did_you_mean, explain
from pdscope.core.settings import Strict

DEMO = "demo"


class DemoSettings(Strict):
    """The generated cohort."""

    seed: NonNegativeInt = 1
    participants: int = Field(default=20, ge=1)


class RatingSettings(Strict):
    """The clinician's ratings in the sheet."""

    scale: Literal["mds-updrs", "tetras", "bain-findley"] = "mds-updrs"


class ReportSettings(Strict):
    """What the report shows."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    title: str = "Parkinson's disease study"
    show_frames: bool = False  # a frame of the video, face included, on each recording's page


class StudySettings(Strict):
    """What all analyses share. Each adds a section of its own. Paths are relative to the study's folder."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    version: Literal[1] = 1
    recordings: str | None = Field(default="data/recordings.csv", min_length=1)  # a sheet, or "demo"
    videos: str | None = Field(default=None, min_length=1)  # their folder, if not the sheet's
    profile: str = Field(default="default", pattern=r"^[\w.-]+$")  # under profiles/, for `dvc repro`
    demo: DemoSettings = DemoSettings()
    ratings: RatingSettings = RatingSettings()
    report: ReportSettings = ReportSettings()

    @property
    def is_demo(self) -> bool:
        """Whether data that the user has not given is generated."""
        return self.recordings == DEMO

    @property
    def rating_scale(self) -> str:
        """The scale of the ratings in the sheet. The demo's raters use the default."""
        return (RatingSettings() if self.is_demo else self.ratings).scale

    def of_results(self) -> dict[str, Any]:
        """The settings that shape the results: not where the jobs run, nor the demo's in a real study."""
        values = self.model_dump(mode="json", exclude={"profile"})
        return values if self.is_demo else _without_demo(values)


def _without_demo(values: Any) -> Any:
    if not isinstance(values, dict):
        return values
    return {name: _without_demo(each) for name, each in values.items() if name != DEMO}


S = TypeVar("S", bound=StudySettings)


def read_settings(
    path: Path, model: type[S], overrides: Mapping[str, Any] | None = None
) -> tuple[S, list[Problem]]:
    """The settings and their faults. A faulty section has its defaults, so that checks can go on."""
    text, values = _read_yaml(path)
    values = _overlay(values, overrides or {})
    try:
        return model.model_validate(values), []
    except ValidationError as invalid:
        errors = invalid.errors()
    problems = []
    for error in errors:
        names = [str(name) for name in error["loc"]]
        if error["type"] in {"extra_forbidden", "invalid_key"}:
            message = f"is not a setting{did_you_mean(names[-1], _names_in(model, names[:-1]))}"
        else:
            message = explain(error)
        problems.append(Problem(path, f"{'.'.join(names)}: {message}", _line_of(names, text)))
    faulty = {error["loc"][0] for error in errors}
    sound = {name: value for name, value in values.items() if name not in faulty}
    return model.model_validate({"recordings": None} | sound), problems


def _read_yaml(path: Path) -> tuple[str, dict[str, Any]]:
    # The parser that DVC uses, so that both read the same values. It refuses a repeated key.
    try:
        text = path.read_text(encoding="utf-8-sig")
        values = YAML(typ="safe").load(text) or {}
    except FileNotFoundError as error:
        message = "not found; run this in a study's folder, or make one with `pdscope init DIR`"
        raise Problems([Problem(path, message)]) from error
    except (OSError, ValueError, YAMLError) as error:
        mark = getattr(error, "problem_mark", None)
        message = f"is not valid YAML: {getattr(error, 'problem', error)}"
        raise Problems([Problem(path, message, mark and mark.line + 1)]) from error
    if not isinstance(values, dict):
        raise Problems([Problem(path, "should hold settings, as lines of `name: value`")])
    return text, values


def _overlay(base: Mapping[str, Any], top: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for name, value in top.items():
        nested = isinstance(value, Mapping) and isinstance(merged.get(name), Mapping)
        merged[name] = _overlay(merged[name], value) if nested else value
    return merged


def _names_in(model: type[StudySettings], section: list[str]) -> list[str]:
    fields: Any = model().model_dump()
    for name in section:
        fields = fields.get(name) or {}
    return list(fields)


def _line_of(names: list[str], text: str) -> int | None:
    node, line = YAML(typ="safe").compose(text), None
    for name in names:
        for key, value in node.value if isinstance(node, MappingNode) else []:
            if key.value == name:
                node, line = value, key.start_mark.line + 1
    return line
