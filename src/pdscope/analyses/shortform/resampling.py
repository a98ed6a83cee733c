"""The whole search, repeated: inside folds, in bootstrap samples, and at every length."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from pdscope.analyses.shortform.forms import Form, PredictionInterval
from pdscope.analyses.shortform.moments import Moments
from pdscope.analyses.shortform.problem import SearchProblem
from pdscope.analyses.shortform.results import Fit
from pdscope.analyses.shortform.search import (
    Ranking,
    core_seconds,
    duration,
    in_threads,
    require_feasible,
    search,
)
from pdscope.analyses.shortform.settings import SearchOptions
from pdscope.core.errors import InputError
from pdscope.core.progress import Progress
from pdscope.core.threads import one_blas_thread

FEWEST_PEOPLE = 3
BRIEF = 3  # seconds of one core for a search that an interruption may wait for
MOST_REPEATED_HOURS = 240  # before pruning, which on questionnaires saves nine tenths or more


@dataclass(frozen=True)
class OutOfFold:
    """Each row's estimate, from a form that was chosen and fitted without that row's participant."""

    estimate: np.ndarray
    forms: list[Form]  # one for each fold

    def fit(self, problem: SearchProblem, options: SearchOptions) -> Fit:
        from pdscope.analyses.shortform.agreement import agreement, bootstrap_of  # slow to import

        fit = agreement(problem.total, self.estimate, bootstrap_of(problem.data.people(), options))
        return Fit.extending(fit, fold_items=[form.items for form in self.forms])


def nested_cv(
    problem: SearchProblem,
    options: SearchOptions,
    threads: int | None = None,
    progress: Progress | None = None,
) -> dict[str, OutOfFold]:
    """Repeat the search and the fit in grouped k-fold cross-validation. Empty with too few participants."""
    from sklearn.model_selection import GroupKFold

    people = problem.data.people()
    if people.max() + 1 < FEWEST_PEOPLE:
        return {}
    folds = GroupKFold(min(options.folds, people.max() + 1), shuffle=True, random_state=options.seed)
    held_out = [np.isin(np.arange(len(people)), rows) for _, rows in folds.split(people, groups=people)]
    if not all(np.ptp(problem.total[~rows]) for rows in held_out):
        return {}
    results = {kind: OutOfFold(np.empty(len(people)), []) for kind in problem.spaces}
    winners = _best_subsets(problem, lambda fold: ~held_out[fold], len(held_out), threads, progress)
    for rows, subsets in zip(held_out, winners, strict=True):
        for kind, subset in subsets.items():
            form = problem.form(subset, ~rows)
            results[kind].estimate[rows] = form.estimate(problem.values[rows][:, subset])
            results[kind].forms.append(form)
    return results


def best_forms(
    problem: SearchProblem, rankings: dict[str, Ranking], held_out: dict[str, OutOfFold]
) -> dict[str, Form]:
    """The winner of each kind. Its prediction interval, from out-of-fold errors, allows for selection."""
    forms = {kind: problem.form(ranking.subsets[0]) for kind, ranking in rankings.items()}
    for kind, found in held_out.items():
        interval = PredictionInterval.of_errors(
            found.estimate, problem.total, problem.data.people().max() + 1
        )
        forms[kind] = forms[kind].model_copy(update={"interval": interval})
    return forms


@one_blas_thread()
def stability(
    problem: SearchProblem,
    samples: int,
    seed: int,
    threads: int | None = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """How often each item, and each subset, wins when participants are drawn with replacement."""
    people = problem.data.people()
    count = people.max() + 1

    def resample(sample: int) -> np.ndarray:
        drawn = np.random.default_rng([seed, sample]).integers(count, size=count)
        return np.bincount(drawn, minlength=count)[people]

    winners = [found for found in _best_subsets(problem, resample, samples, threads, progress) if found]
    summary = {}
    for kind in problem.spaces if winners else ():
        subsets = Counter(", ".join(problem.names(found[kind])) for found in winners)
        summary[kind] = {
            "samples": len(winners),
            "share": problem.item_shares(np.array([found[kind] for found in winners])),
            "subsets": {items: n / len(winners) for items, n in subsets.most_common()},
        }
    return summary


def length_curve(
    problem: SearchProblem, longest: int, threads: int | None = None, progress: Progress | None = None
) -> dict[str, list[tuple[Form, float]]]:
    """The best form, and its explained variance, at each length that the constraints allow."""
    require_feasible_curve(problem, longest)
    find = partial(
        search, problem.moments, weights=problem.constraints.weights, threads=threads, progress=progress
    )
    curve: dict[str, list[tuple[Form, float]]] = {kind: [] for kind in problem.spaces}
    for length in range(1, longest + 1):
        for kind, space in problem.spaces_of_length(length).items():
            if space.size and kind in curve:
                best = find(space)
                curve[kind].append((problem.form(best.subsets[0]), float(best.scores[0])))
    return curve


def require_feasible_curve(problem: SearchProblem, longest: int) -> None:
    for length in range(1, longest + 1):
        if (space := problem.spaces_of_length(length)["any_item"]).size:
            require_feasible(space, problem.constraints.weights)


def require_feasible_repeats(problem: SearchProblem, searches: int) -> None:
    space = problem.spaces["any_item"]
    if (hours := searches * core_seconds(space, problem.constraints.weights) / 3600) > MOST_REPEATED_HOURS:
        raise InputError(
            f"Repeating a search of {space.span:,} subsets in {searches:,} folds and bootstrap samples could "
            f"take one core {duration(hours)}. Lower bootstraps or folds, or shorten the form."
        )


def _best_subsets(
    problem: SearchProblem,
    repeats_in: Callable[[int], np.ndarray],
    samples: int,
    threads: int | None,
    progress: Progress | None,
) -> Iterator[dict[str, np.ndarray]]:
    """The best subset of each kind in each sample of the rows; none where its totals are all equal."""
    # Brief searches run side by side. Long ones take turns on all threads, so that Ctrl-C stops them at once.
    brief = core_seconds(problem.spaces["any_item"], problem.constraints.weights) < BRIEF
    across, within = (threads, 1) if brief else (1, threads)

    def winners(sample: int) -> dict[str, np.ndarray]:
        repeats = repeats_in(sample)
        if not np.ptp(problem.total[repeats > 0]):
            return {}
        moments = Moments.of(problem.values, problem.total, repeats)
        find = partial(search, moments, weights=problem.constraints.weights, threads=within)
        best = find(problem.spaces["any_item"]).subsets[0]
        return {
            # The best of all subsets is also the best of any narrower space that holds it.
            kind: find(space).subsets[0] if space.exclude & set(best.tolist()) else best
            for kind, space in problem.spaces.items()
        }

    for done, found in enumerate(in_threads(winners, range(samples), across), 1):
        if progress:
            progress(done, samples)
        yield found
