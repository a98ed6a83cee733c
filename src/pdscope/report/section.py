"""What one analysis gives to the report and to metrics.json."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from pdscope.core.files import write_text


@dataclass(frozen=True)
class Finding:
    """A headline for the top of the report: `14 of 48`, `hands show tremor`."""

    value: str
    label: str
    detail: str = ""


class Section(BaseModel):
    """One section. It has a `body`, or else `needs` says which data would give it one."""

    name: str  # its anchor in the report, and its key in metrics.json
    title: str
    needs: str | None = None
    generated: bool = False  # made from generated data
    findings: list[Finding] = []
    body: str = ""  # HTML from `html.render`
    metrics: dict[str, Any] = {}  # no timings and no participant data; NaN becomes null
    plots: dict[str, list[dict[str, Any]]] = {}  # rows for each of its plots in dvc.yaml; no participant data

    def save(self, path: Path | str) -> None:
        write_text(path, self.model_dump_json())
