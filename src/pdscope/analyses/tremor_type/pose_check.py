"""Compare the pose estimators: their error in frequency against a reference, and their trajectories."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from pdscope.analyses.tremor_type.recipe import ClipSettings, source_name
from pdscope.core.errors import Unmeasurable
from pdscope.pose.sequence import PoseSequence

_TRAIL_FRAMES = 100


@dataclass(frozen=True)
class Comparison:
    """A recording whose estimators can be compared with a sensor, a known tremor, or each other."""

    name: str
    task: str
    poses: Mapping[str, Callable[[], PoseSequence]]  # by the source's title
    side: str | None = None  # the arm that wears the sensor, or has the known tremor
    accelerometer: Path | None = None
    known_hz: float | None = None


class PoseCheck(BaseModel):
    """Each part is empty where the study lacks its data. Sources are known by their titles."""

    has_reference: bool = False
    pairs: dict[str, list[tuple[float, float]]] = {}  # by source: the reference's Hz, and its own
    errors: dict[str, dict[str, tuple[float | None, int]]] = {}  # by task and source: mean Hz, and count
    within_1_hz: dict[str, float] = {}
    metrics: dict[str, float] = {}
    example: str | None = None
    trajectories: dict[str, list] = {}  # by source: the example's (frames, nodes, 2)
    unused: list[tuple[str, str]] = []


def check_poses(comparisons: list[Comparison], clips: ClipSettings, has_reference: bool) -> PoseCheck:
    from pdscope.analyses.tremor_type.clips import visible_stretches

    check = PoseCheck(has_reference=has_reference)
    agreeing = _compare_frequencies(comparisons, clips, check) if has_reference else set()
    # The recording with the most estimators and, among those, one with a rhythm that they all found.
    for each in sorted(comparisons, key=lambda each: (-len(each.poses), each.name not in agreeing)):
        for title, poses in each.poses.items():
            try:
                if stretches := visible_stretches(poses(), clips):
                    check.trajectories[title] = max(stretches, key=len)[:_TRAIL_FRAMES, :, :2].tolist()
            except Unmeasurable as reason:
                check.unused += [] if has_reference else [(f"{each.name}, {title}", str(reason))]
        if check.trajectories:
            check.example = each.name
            break
    return check


def _frequencies(each: Comparison, clips: ClipSettings) -> tuple[float, dict[str, float | str]]:
    """The reference's, and each source's or why it has none. Raises Unmeasurable without a reference."""
    from pdscope.analyses.tremor_type.frequency import accelerometer_frequency, wrist_frequency

    found: dict[str, float | str] = {}
    window_s = 0.0, np.inf
    for title, load in each.poses.items():
        try:
            poses = load()
            window_s = poses.time_s[0], poses.time_s[-1]
            found[title] = wrist_frequency(poses, each.side, clips)
        except Unmeasurable as reason:
            found[title] = str(reason)
    if each.accelerometer:
        return accelerometer_frequency(each.accelerometer, *window_s), found
    if each.known_hz is None:
        raise Unmeasurable("there is no tremor")
    return each.known_hz, found


def _compare_frequencies(comparisons: list[Comparison], clips: ClipSettings, check: PoseCheck) -> set[str]:
    """Fill in the errors, and name the recordings in which every source is within 1 Hz."""
    agreeing, tasks = set(), dict[str, list[str]]()
    for each in comparisons:
        try:
            reference, found = _frequencies(each, clips)
        except Unmeasurable as reason:
            check.unused.append((each.name, str(reason)))
            continue
        for title, hz in found.items():
            if isinstance(hz, str):
                check.unused.append((f"{each.name}, {title}", hz))
            else:
                check.pairs.setdefault(title, []).append((reference, hz))
                tasks.setdefault(title, []).append(each.task)
        if all(not isinstance(hz, str) and abs(hz - reference) < 1 for hz in found.values()):
            agreeing.add(each.name)
    every_task = sorted(set().union(*tasks.values()))
    for title, pairs in check.pairs.items():
        errors = np.abs(np.diff(pairs)[:, 0])
        check.within_1_hz[title] = float(np.mean(errors <= 1))
        check.metrics[source_name(title)] = float(errors.mean())
        chosen = {task: errors[np.array(tasks[title]) == task] for task in every_task}
        for task, own in (chosen | {"All tasks": errors}).items():
            check.errors.setdefault(task, {})[title] = float(own.mean()) if len(own) else None, len(own)
    return agreeing
