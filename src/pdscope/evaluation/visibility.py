"""Is a pose estimator less sure of the hands in one task than in the others? Tested by participant."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind, ttest_rel

_FEWEST = 3


@dataclass(frozen=True)
class TaskVisibility:
    """Each participant's mean in a task, and the one-sided t-test that the studied task's is lower."""

    task: str
    values: list[float]
    test: str  # which test, or why there is none
    statistic: float | None = None
    p_value: float | None = None


def visibility_by_task(recordings: pd.DataFrame, studied: str) -> list[TaskVisibility]:
    """From each recording's participant, task and visibility. The studied task comes first."""
    means = recordings.groupby(["participant", "task"])["visibility"].mean().unstack()
    if studied not in means:
        return []
    found = [TaskVisibility(studied, means[studied].dropna().tolist(), "")]
    for task in means.columns.drop(studied):
        found.append(TaskVisibility(task, means[task].dropna().tolist(), *_test(means[studied], means[task])))
    return found


def _test(ours: pd.Series, theirs: pd.Series) -> tuple[str, float | None, float | None]:
    both = ours.notna() & theirs.notna()
    a, b = ours[~both].dropna(), theirs[~both].dropna()
    if both.sum() >= _FEWEST:
        if np.ptp((ours - theirs)[both].to_numpy()) < 1e-9:
            return "no variation to test", None, None
        name = f"paired, {both.sum()} participants"
        test = ttest_rel(ours[both], theirs[both], alternative="less")
    elif min(len(a), len(b)) >= _FEWEST:
        if min(a.std(), b.std()) < 1e-9:
            return "no variation to test", None, None
        name = f"Welch, {len(a)} and {len(b)} participants"
        test = ttest_ind(a, b, equal_var=False, alternative="less")
    else:
        return "too few participants to test", None, None
    return name, float(test.statistic), float(test.pvalue)
