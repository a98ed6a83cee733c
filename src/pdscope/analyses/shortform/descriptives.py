"""Descriptive statistics of the ratings: the rows that were dropped, and how two groups of rows differ."""

from dataclasses import asdict

import numpy as np
from scipy import stats

from pdscope.analyses.shortform.results import Json
from pdscope.analyses.shortform.settings import SearchOptions
from pdscope.evaluation.bootstrap import BayesianBootstrap, finite_or_none
from pdscope.scales.dataset import Dataset


def describe_dataset(data: Dataset, options: SearchOptions) -> Json:
    """Where the rows went, and whether those dropped as incomplete differ from those kept."""
    facts, bootstrap = data.visits[data.eligible], options.bootstrap(data.people(data.eligible))
    measures = {"Age": facts.age} | _sex(facts.sex)
    return {
        "rows_read": len(data.used),
        "rows_used": int(data.used.sum()),
        "participants": data.participants,
        "has_ids": any(facts.participant),
        "dropped": data.dropped(),
        "warnings": data.warnings,
        "item_means": dict(zip(data.items, data.used_values(data.items).mean(axis=0).tolist(), strict=True)),
        "kept_and_dropped": contrasts(measures, ~data.used[data.eligible], bootstrap),
    }


def compare_datasets(training: Dataset, validation: Dataset, options: SearchOptions) -> Json:
    """How the two data sets differ in total, stage, age and sex."""

    def both(fact: str) -> np.ndarray:
        return np.concatenate([getattr(data.visits, fact)[data.used] for data in (training, validation)])

    people = np.concatenate([training.people(), validation.people() + training.participants])
    total = np.concatenate([training.used_total(), validation.used_total()])
    measures = {"Total": total, "Hoehn and Yahr stage": both("stage"), "Age": both("age")} | _sex(both("sex"))
    return contrasts(measures, np.arange(len(people)) >= training.used.sum(), options.bootstrap(people))


def contrasts(measures: dict[str, np.ndarray], second: np.ndarray, bootstrap: BayesianBootstrap) -> Json:
    """The difference in means, and a Mann-Whitney test, for each measure that both groups of rows have."""
    found = {}
    for name, values in measures.items():
        groups = [np.isfinite(values) & ~second, np.isfinite(values) & second]
        if not all(group.any() for group in groups):
            continue
        first_sum, second_sum, first_share, second_share = bootstrap.means(
            *(np.where(group, values, 0) for group in groups), *groups
        )
        test = stats.mannwhitneyu(*(values[group] for group in groups))
        found[name] = {
            "rows": [int(group.sum()) for group in groups],
            "mean": [float(values[group].mean()) for group in groups],
            "quartiles": [np.percentile(values[group], [25, 50, 75]).tolist() for group in groups],
            "difference": asdict(bootstrap.estimate(second_sum / second_share - first_sum / first_share)),
            "u": float(test.statistic),
            "p": finite_or_none(test.pvalue),
        }
    return found


def _sex(sexes: np.ndarray) -> dict[str, np.ndarray]:
    label = "female" if "female" in sexes else min(set(sexes) - {""}, default="")
    return {f"Sex: % {label}": np.where(sexes == "", np.nan, 100.0 * (sexes == label))}
