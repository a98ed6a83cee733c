"""The whole study of a short form: everything in Morinan et al. 2022, and what that paper leaves open."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pdscope.analyses.shortform import resampling, spearman
from pdscope.analyses.shortform.agreement import (
    Bootstrap,
    agreement,
    contrast,
    moment_metrics,
    successive_visits,
)
from pdscope.analyses.shortform.distribution import Distribution
from pdscope.analyses.shortform.forms import PUBLISHED_REMOTE, Form
from pdscope.analyses.shortform.search import Progress, Ranking
from pdscope.analyses.shortform.settings import SearchOptions, ShortFormSettings
from pdscope.analyses.shortform.task import FEWEST_ROWS, Task, estimates, summarise
from pdscope.scales import items as scale
from pdscope.scales.dataset import Dataset

PATIENCE = 3600  # seconds of one core that scoring every subset may take; beyond that the search prunes
GENERATED = "Fitted to generated data. It describes no real patient, and must not be used on one."

Json = dict[str, Any]


@dataclass(frozen=True)
class Analysis:
    results: Json  # holds no participant's data
    forms: dict[str, Form]


def analyse(
    task: Task,
    validation: Dataset | None,
    settings: ShortFormSettings,
    generated: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Analysis:
    sets = {"training": task.data} | ({} if validation is None else {"validation": validation})
    rankings, held_out = (
        task.rankings(PATIENCE, threads, progress),
        resampling.nested(task, threads, progress),
    )
    summary = summarise(task, rankings)
    forms = {}
    for kind, ranking in rankings.items():
        form = resampling.with_interval(task.form(ranking.subsets[0]), task, held_out.get(kind))
        forms[kind] = form.model_copy(update={"note": GENERATED}) if generated else form
    published = task.published()
    if "remote" in published and task.data.total_items == list(scale.ITEMS):
        published["remote_with_its_line"] = PUBLISHED_REMOTE

    ranker = spearman.Spearman(task)
    results = summary | {
        "version": 1,
        "generated": generated,
        "best": with_intervals(task, summary["best"], rankings["any_item"], ranker),
        "data": {name: _account(data, settings) for name, data in sets.items()},
        "comparison": {} if validation is None else _compare(task.data, validation, settings),
        "forms": {kind: _assess(form, task, sets, held_out.get(kind)) for kind, form in forms.items()},
        "published": {
            kind: {"form": form.model_dump()}
            | {name: _fit(form, data, settings) for name, data in sets.items()}
            for kind, form in published.items()
        },
        "spread": _spread(task, rankings["any_item"], ranker, settings, threads),
        "curve": {
            kind: [_curve_point(form, evs, validation) for form, evs in points]
            for kind, points in resampling.length_curve(
                task, settings.curve_length, threads, progress
            ).items()
        },
    }
    if "remote" in forms:
        results["remote"] = with_intervals(task, summary["remote"], rankings["remote"], ranker)
        scores = [form.score(task.data.of(form.items)[task.data.used]) for form in forms.values()]
        between = agreement(scores[0], scores[1], bootstrap_of(task.data, settings))
        results["between_forms"] = {
            name: between[name] for name in ("pearson", "spearman", "pearson_p", "spearman_p")
        }
    return Analysis(results, forms)


def bootstrap_of(data: Dataset, options: SearchOptions, rows: np.ndarray | slice = slice(None)) -> Bootstrap:
    return Bootstrap(np.unique(data.people()[rows], return_inverse=True)[1], options.draws, options.seed)


def with_intervals(
    task: Task, entries: list[Json], ranking: Ranking, ranker: spearman.Spearman
) -> list[Json]:
    """Ranked entries with credible intervals, also for the gap to the first, and their correlations."""
    bootstrap, subsets = bootstrap_of(task.data, task.options), ranking.subsets[: len(entries)]
    fuller, first = [], None
    for entry, subset, rho in zip(entries, subsets, ranker.of(subsets), strict=True):
        metrics = moment_metrics(task.total, task.form(subset).estimate(task.values[:, subset]), bootstrap)
        first = metrics["evs"] if first is None else first
        interval = bootstrap.figure(metrics["evs"])
        fuller.append(
            entry
            | {"evs_low": interval["low"], "evs_high": interval["high"]}
            | {"gap": bootstrap.figure(first - metrics["evs"])}
            | {"pearson": float(np.sqrt(entry["evs"])), "spearman": float(rho)}
        )
    return fuller


def nested_fit(task: Task, held_out: resampling.Nested) -> Json:
    fit = agreement(task.total, held_out.estimate, bootstrap_of(task.data, task.options))
    return fit | {"fold_items": [form.items for form in held_out.forms]}


def outline(distribution: Distribution) -> Json:
    return distribution.summary() | distribution.outline()


def _fit(form: Form, data: Dataset, options: SearchOptions) -> Json:
    return agreement(data.total()[data.used], estimates(form, data), bootstrap_of(data, options))


def _assess(form: Form, task: Task, sets: dict[str, Dataset], held_out: resampling.Nested | None) -> Json:
    fits = {name: _fit(form, data, task.options) for name, data in sets.items()}
    if "validation" in sets and form.interval:
        data = sets["validation"]
        total, (lower, upper) = data.total()[data.used], form.interval.around(estimates(form, data))
        fits["validation"]["coverage"] = float(np.mean((lower <= total) & (total <= upper)))
    change = {name: _change(estimates(form, data), data, task.options) for name, data in sets.items()}
    if held_out is not None:
        fits["nested"] = nested_fit(task, held_out)
        change["nested"] = _change(held_out.estimate, task.data, task.options)
    return {
        "form": form.model_dump(),
        "change": {name: found for name, found in change.items() if found},
    } | fits


def _change(estimate: np.ndarray, data: Dataset, options: SearchOptions) -> Json | None:
    earlier, later = successive_visits(data)
    if len(later) < FEWEST_ROWS:
        return None
    total = data.total()[data.used]
    actual, estimated = total[later] - total[earlier], estimate[later] - estimate[earlier]
    large = np.abs(actual) >= max(actual.std(), 1e-9)
    return agreement(actual, estimated, bootstrap_of(data, options, later)) | {
        "large_change": float(actual.std()),
        "same_direction": float(np.mean(actual[large] * estimated[large].round(9) > 0))
        if large.any()
        else None,
    }


def _curve_point(form: Form, evs: float, validation: Dataset | None) -> Json:
    point = {"length": len(form.items), "items": form.items, "evs": evs, "validation_evs": None}
    if validation is not None and (total := validation.total()[validation.used]).var():
        point["validation_evs"] = float(1 - np.var(total - estimates(form, validation)) / total.var())
    return point


def _spread(
    task: Task, ranking: Ranking, ranker: spearman.Spearman, settings: ShortFormSettings, threads: int | None
) -> Json:
    """Each metric's distribution over subsets."""
    best = ranking.subsets[: ranker.affordable(len(ranking.subsets))]
    of_best = ranker.of(best, threads)
    spread = {
        "spearman_best": outline(spearman.distribution(of_best))
        | {"items": task.names(best[of_best.argmax()]), "evs_rank": int(of_best.argmax()) + 1}
    }
    size = ranker.affordable(settings.spearman_sample)
    if len(sample := spearman.uniform_sample(task.spaces["any_item"], size, settings.seed)):
        spread["spearman_sample"] = outline(spearman.distribution(ranker.of(sample, threads)))
    if ranking.distribution is not None:
        spread |= {"evs": outline(ranking.distribution), "pearson": outline(ranking.distribution.root())}
    return spread


def _account(data: Dataset, options: SearchOptions) -> Json:
    """Where the rows went, and whether those dropped as incomplete differ from those kept."""
    facts = data.visits[data.eligible]
    people = np.unique(facts.participant.astype(str), return_inverse=True)[1]
    bootstrap = Bootstrap(
        people if any(facts.participant) else np.arange(len(people)), options.draws, options.seed
    )
    return {
        "rows_read": len(data.used),
        "rows_used": int(data.used.sum()),
        "participants": int(data.people().max()) + 1,
        "has_ids": any(facts.participant),
        "dropped": data.dropped(),
        "warnings": data.warnings,
        "item_means": dict(
            zip(data.items, data.of(data.items)[data.used].mean(axis=0).tolist(), strict=True)
        ),
        "kept_and_dropped": _contrasts(
            {"Age": facts.age} | _sex(facts.sex), ~data.used[data.eligible], bootstrap
        ),
    }


def _compare(training: Dataset, validation: Dataset, options: SearchOptions) -> Json:
    sets = (training, validation)

    def both(fact: str) -> np.ndarray:
        return np.concatenate([getattr(data.visits, fact)[data.used] for data in sets])

    people = np.concatenate([training.people(), validation.people() + training.people().max() + 1])
    total = np.concatenate([data.total()[data.used] for data in sets])
    measures = {"Total": total, "Hoehn and Yahr stage": both("stage"), "Age": both("age")} | _sex(both("sex"))
    second = np.arange(len(people)) >= training.used.sum()
    return _contrasts(measures, second, Bootstrap(people, options.draws, options.seed))


def _sex(sexes: np.ndarray) -> dict[str, np.ndarray]:
    label = "female" if "female" in sexes else min(set(sexes) - {""}, default="")
    return {f"Sex: % {label}": np.where(sexes == "", np.nan, 100.0 * (sexes == label))}


def _contrasts(measures: dict[str, np.ndarray], second: np.ndarray, bootstrap: Bootstrap) -> Json:
    return {
        name: found for name, values in measures.items() if (found := contrast(values, second, bootstrap))
    }
