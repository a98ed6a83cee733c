"""The whole report, and metrics.json, from the sections."""

import json
import math
import platform
import subprocess
from typing import Any

import yaml

from pdscope.report.html import render
from pdscope.report.section import Section
from pdscope.study.keys import code_key, versions
from pdscope.study.plan import REPORT_LIBRARIES, VIDEO_LIBRARIES
from pdscope.study.settings import Settings

DIGITS = 4


def metrics_json(sections: list[Section]) -> str:
    """Sorted and rounded, so that a diff shows only what changed."""
    metrics = {s.name: s.metrics | {"generated_data": s.generated} for s in sections if s.metrics}
    return json.dumps(_rounded(metrics), indent=2, sort_keys=True) + "\n"


def report_html(sections: list[Section], settings: Settings) -> str:
    """The report of the study in the working directory."""
    values = settings.model_dump(mode="json")
    used = values if settings.is_demo else _without_demo(values)
    libraries = versions("pdscope", "snakemake", *VIDEO_LIBRARIES, *REPORT_LIBRARIES)
    return render(
        "report.html",
        title=settings.report.title,
        sections=sections,
        generated=any(section.generated for section in sections),
        commit=_commit(),
        code=code_key("."),
        settings=yaml.safe_dump(used, sort_keys=False, allow_unicode=True),
        libraries={"Python": platform.python_version()} | libraries,
    )


def _without_demo(values: Any) -> Any:
    """Settings less every section named `demo`, which a real study does not use."""
    if not isinstance(values, dict):
        return values
    return {name: _without_demo(each) for name, each in values.items() if name != "demo"}


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _rounded(each) for name, each in value.items()}
    if isinstance(value, float):
        return round(value, DIGITS) if math.isfinite(value) else None
    return value


def _commit() -> str:
    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], capture_output=True, text=True, check=True).stdout.strip()

    try:
        commit = git("rev-parse", "HEAD")
        changed = git("status", "--porcelain", "--untracked-files=no", "--", ".", ":!results", ":!dvc.lock")
    except (OSError, subprocess.CalledProcessError):
        return "none"
    return f"{commit}, with changes not yet committed" if changed else commit
