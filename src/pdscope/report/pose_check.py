"""The check of the pose estimators: their error in frequency, and their trajectories."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from markupsafe import Markup

from pdscope.analyses.tremor_type.clips import visible_stretches
from pdscope.analyses.tremor_type.contents import Comparison, Contents, FrequencyResults
from pdscope.core.errors import Unmeasurable
from pdscope.pose.sequence import PoseSequence
from pdscope.report import tremor_type_figures as figures
from pdscope.report.html import number, percent


@dataclass
class PoseCheck:
    """What the report shows of the estimators. Each part is empty where the study lacks its data."""

    reference: str
    columns: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    scatter: Markup | None = None
    example: str | None = None
    trajectories: Markup | None = None
    unused: list[tuple[str, str]] = field(default_factory=list)
    metrics: dict[str, Any] = field(default_factory=dict)


def check_poses(job: Contents) -> PoseCheck:
    check = PoseCheck("Generated truth" if job.generated else "Accelerometer")
    agreeing = _compare_frequencies(job, check) if job.frequencies else set()
    # The recording with the most estimators and, among those, one with a rhythm that they all found.
    for each in sorted(job.comparisons, key=lambda each: (-len(each.poses), each.name not in agreeing)):
        if stretches := _stretches(job, each, check):
            check.example, check.trajectories = each.name, figures.trajectories(stretches, job.clips.fps)
            break
    return check


def _stretches(job: Contents, comparison: Comparison, check: PoseCheck) -> dict[str, np.ndarray]:
    stretches = {}
    for title, path in comparison.poses.items():
        try:
            found = visible_stretches(PoseSequence.load(path, comparison.mirrored), job.clips)
            with suppress(ValueError):
                stretches[title] = max(found, key=len)
        except Unmeasurable as reason:
            check.unused += [] if job.frequencies else [(f"{comparison.name}, {title}", str(reason))]
    return stretches


def _compare_frequencies(job: Contents, check: PoseCheck) -> set[str]:
    assert job.frequencies
    recordings = FrequencyResults.model_validate_json(job.frequencies.read_bytes()).recordings
    pairs: dict[str, list[tuple[str, float, float]]] = {}
    agreeing = set()
    for each in recordings:
        if isinstance(each.reference, str):
            check.unused.append((each.name, each.reference))
            continue
        for title, hz in each.found.items():
            if isinstance(hz, str):
                check.unused.append((f"{each.name}, {title}", hz))
            else:
                pairs.setdefault(title, []).append((each.task, each.reference, hz))
        if all(not isinstance(hz, str) and abs(hz - each.reference) < 1 for hz in each.found.values()):
            agreeing.add(each.name)
    if not pairs:
        return agreeing
    errors = {title: np.array([abs(hz - true) for _, true, hz in found]) for title, found in pairs.items()}
    tasks = {title: np.array([task for task, *_ in found]) for title, found in pairs.items()}
    check.columns = ["Task", *pairs]
    for task in sorted({str(task) for each in tasks.values() for task in each}):
        check.rows.append([task, *(_mean(errors[title][tasks[title] == task]) for title in pairs)])
    check.rows.append(["All tasks", *map(_mean, errors.values())])
    check.rows.append(["Within 1 Hz", *(percent(float(np.mean(each <= 1))) for each in errors.values())])
    check.metrics = {t.lower().replace(",", "").replace(" ", "_"): float(e.mean()) for t, e in errors.items()}
    check.scatter = figures.frequencies(
        {t: [p[1:] for p in found] for t, found in pairs.items()}, check.reference
    )
    return agreeing


def _mean(errors: np.ndarray) -> str:
    return f"{number(float(errors.mean()))} ({len(errors)})" if len(errors) else number(None)
