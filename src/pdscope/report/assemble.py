"""The whole report, metrics.json and the data of DVC's plots, from the sections."""

import json
import math
import subprocess
from pathlib import Path
from typing import Any

import yaml

from pdscope.core.files import atomic_write
from pdscope.report.html import render
from pdscope.report.section import Section
from pdscope.study.keys import code_key, libraries
from pdscope.study.settings import Settings

DIGITS = 4


def metrics_json(sections: list[Section]) -> str:
    """Sorted and rounded, so that a diff shows only what changed."""
    metrics = {s.name: s.metrics | {"generated_data": s.generated} for s in sections if s.metrics}
    return json.dumps(_rounded(metrics), indent=2, sort_keys=True) + "\n"


def write_plots(sections: list[Section], folder: Path) -> None:
    """A file of rows for each plot in dvc.yaml that the study has the data for."""
    with atomic_write(folder) as draft:
        draft.mkdir()
        for section in sections:
            for name, rows in section.plots.items():
                marked = [row | {"generated_data": section.generated} for row in rows]
                (draft / f"{name}.json").write_text(json.dumps(_rounded(marked)), encoding="utf-8")


def report_html(sections: list[Section], settings: Settings) -> str:
    """The report of the study in the working directory."""
    return render(
        "report.html",
        title=settings.report.title,
        sections=sections,
        generated=any(section.generated for section in sections),
        commit=_commit(),
        code=code_key("."),
        settings=yaml.safe_dump(settings.of_results(), sort_keys=False, allow_unicode=True),
        libraries=libraries(),
    )


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _rounded(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_rounded(each) for each in value]
    if isinstance(value, float):
        return round(value, DIGITS) + 0.0 if math.isfinite(value) else None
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
