"""The whole search, repeated: inside folds, in bootstrap samples, and at every length."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from pdscope.analyses.shortform.forms import Form, Interval
from pdscope.analyses.shortform.moments import Moments
from pdscope.analyses.shortform.search import (
    Progress,
    core_seconds,
    duration,
    in_threads,
    require_feasible,
    search,
)
from pdscope.analyses.shortform.task import Task
from pdscope.core.errors import InputError

FEWEST_PEOPLE = 3
BRIEF = 3  # seconds of one core for a search that an interruption may wait for
MOST_REPEATED_HOURS = 240  # before pruning, which on questionnaires saves nine tenths or more


@dataclass(frozen=True)
class Nested:
    """Each row's estimate, from a form that was chosen and fitted without that row's participant."""

    estimate: np.ndarray
    forms: list[Form]  # one for each fold


def nested(task: Task, threads: int | None = None, progress: Progress | None = None) -> dict[str, Nested]:
    """For each kind of form; or nothing, where there are too few participants to leave any out."""
    from sklearn.model_selection import GroupKFold

    people = task.data.people()
    if people.max() + 1 < FEWEST_PEOPLE:
        return {}
    folds = GroupKFold(
        min(task.options.folds, people.max() + 1), shuffle=True, random_state=task.options.seed
    )
    held_out = [np.isin(np.arange(len(people)), rows) for _, rows in folds.split(people, groups=people)]
    if not all(np.ptp(task.total[~rows]) for rows in held_out):
        return {}
    results = {kind: Nested(np.empty(len(people)), []) for kind in task.spaces}
    winners = _winners(task, lambda fold: ~held_out[fold], len(held_out), threads, progress)
    for rows, subsets in zip(held_out, winners, strict=True):
        for kind, subset in subsets.items():
            form = task.form(subset, ~rows)
            results[kind].estimate[rows] = form.estimate(task.values[rows][:, subset])
            results[kind].forms.append(form)
    return results


def with_interval(form: Form, task: Task, held_out: Nested | None) -> Form:
    """The form with prediction intervals. Held-out errors set them, so they allow for the search's luck."""
    if held_out is None:
        return form
    interval = Interval.of_errors(held_out.estimate, task.total, task.data.people().max() + 1)
    return form.model_copy(update={"interval": interval})


def stability(
    task: Task, samples: int, threads: int | None = None, progress: Progress | None = None
) -> dict[str, Any]:
    """How often each item, and each subset, wins when participants are drawn with replacement."""
    people = task.data.people()
    count = people.max() + 1

    def resample(sample: int) -> np.ndarray:
        drawn = np.random.default_rng([task.options.seed, sample]).integers(count, size=count)
        return np.bincount(drawn, minlength=count)[people]

    winners = [found for found in _winners(task, resample, samples, threads, progress) if found]
    summary = {}
    for kind in task.spaces if winners else ():
        subsets = Counter(", ".join(task.names(found[kind])) for found in winners)
        wins = np.bincount(np.concatenate([found[kind] for found in winners]), minlength=len(task.data.items))
        summary[kind] = {
            "samples": len(winners),
            "share": dict(zip(task.data.items, (wins / len(winners)).tolist(), strict=True)),
            "subsets": {items: n / len(winners) for items, n in subsets.most_common()},
        }
    return summary


def length_curve(
    task: Task, longest: int, threads: int | None = None, progress: Progress | None = None
) -> dict[str, list[tuple[Form, float]]]:
    """The best form, and its explained variance, at each length that the constraints allow."""
    require_feasible_curve(task, longest)
    curve: dict[str, list[tuple[Form, float]]] = {kind: [] for kind in task.spaces}
    for length in range(1, longest + 1):
        for kind, space in task.spaces_of_length(length).items():
            if space.size and kind in curve:
                best = search(
                    task.moments, space, weights=task.options.weights, threads=threads, progress=progress
                )
                curve[kind].append((task.form(best.subsets[0]), float(best.scores[0])))
    return curve


def require_feasible_curve(task: Task, longest: int) -> None:
    for length in range(1, longest + 1):
        if (space := task.spaces_of_length(length)["any_item"]).size:
            require_feasible(space, task.options.weights)


def require_feasible_repeats(task: Task, searches: int) -> None:
    space = task.spaces["any_item"]
    if (hours := searches * core_seconds(space, task.options.weights) / 3600) > MOST_REPEATED_HOURS:
        raise InputError(
            f"Repeating a search of {space.span:,} subsets in {searches:,} folds and bootstrap samples could "
            f"take one core {duration(hours)}. Lower bootstraps or folds, or shorten the form."
        )


def _winners(
    task: Task,
    repeats_in: Callable[[int], np.ndarray],
    samples: int,
    threads: int | None,
    progress: Progress | None,
) -> Iterator[dict[str, np.ndarray]]:
    """The best subset of each kind in each sample of the rows; none where its totals are all equal."""
    # Brief searches run side by side. Long ones take turns on all threads, so that Ctrl-C stops them at once.
    brief = core_seconds(task.spaces["any_item"], task.options.weights) < BRIEF
    across, within = (threads, 1) if brief else (1, threads)

    def winners(sample: int) -> dict[str, np.ndarray]:
        repeats = repeats_in(sample)
        if not np.ptp(task.total[repeats > 0]):
            return {}
        moments = Moments.of(task.values, task.total, repeats)
        find = partial(search, moments, weights=task.options.weights, threads=within)
        best = find(task.spaces["any_item"]).subsets[0]
        return {
            # The best of all subsets is also the best of any narrower space that holds it.
            kind: find(space).subsets[0] if space.exclude & set(best.tolist()) else best
            for kind, space in task.spaces.items()
        }

    for found in in_threads(winners, range(samples), across):
        if progress:
            progress(1, samples)
        yield found
