"""The whole report, metrics.json and the data of DVC's plots, from the sections."""

import io
import json
import math
from typing import Any

from ruamel.yaml import YAML

from pdscope.report.html import render
from pdscope.report.section import Section

DIGITS = 4


def metrics_json(sections: list[Section]) -> str:
    """Sorted and rounded, so that a diff shows only what changed."""
    metrics = {s.name: s.metrics | {"generated_data": s.generated} for s in sections if s.metrics}
    return json.dumps(_rounded(metrics), indent=2, sort_keys=True) + "\n"


def plots_json(sections: list[Section]) -> dict[str, str]:
    """The rows of each plot in dvc.yaml that the study has the data for."""
    return {
        name: json.dumps(_rounded([row | {"generated_data": section.generated} for row in rows]))
        for section in sections
        for name, rows in section.plots.items()
    }


def report_html(
    sections: list[Section], settings: dict[str, Any], digests: dict[str, str], libraries: dict[str, str]
) -> str:
    as_yaml = io.StringIO()
    YAML().dump(settings, as_yaml)
    return render(
        "report.html",
        title=settings["report"]["title"],
        sections=sections,
        generated=any(section.generated for section in sections),
        digests=digests,
        settings=as_yaml.getvalue(),
        libraries=libraries,
    )


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _rounded(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_rounded(each) for each in value]
    if isinstance(value, float):
        return round(value, DIGITS) + 0.0 if math.isfinite(value) else None
    return value
