"""The whole search, repeated: inside folds, in bootstrap samples, and at every length."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from pdscope.analyses.shortform.agreement import agreement
from pdscope.analyses.shortform.forms import Form, PredictionInterval
from pdscope.analyses.shortform.moments import Moments
from pdscope.analyses.shortform.problem import SearchProblem
from pdscope.analyses.shortform.results import CurvePoint, Fit, Json
from pdscope.analyses.shortform.search import Ranking, duration, in_threads, require_feasible, search
from pdscope.core.errors import InputError
from pdscope.core.threads import one_blas_thread

FEWEST_PEOPLE = 3
BRIEF = 3  # seconds of one core for a search that an interruption may wait for
MOST_REPEATED_HOURS = 240  # before pruning, which on questionnaires saves nine tenths or more


class OutOfFold(NamedTuple):
    """Each row's estimate, from a form that was chosen and fitted without that row's participant."""

    estimate: np.ndarray
    fold_items: list[list[str]]  # the form that each fold chose

    def fit(self, problem: SearchProblem) -> Fit:
        fit = agreement(problem.total, self.estimate, problem.options.bootstrap(problem.data.people()))
        return fit.model_copy(update={"fold_items": self.fold_items})


def nested_cv(problem: SearchProblem) -> dict[str, OutOfFold]:
    """Repeat the search and the fit in grouped k-fold cross-validation. Empty with too few participants."""
    from sklearn.model_selection import GroupKFold

    people, count, options = problem.data.people(), problem.data.participants, problem.options
    if count < FEWEST_PEOPLE:
        return {}
    folds = GroupKFold(min(options.folds, count), shuffle=True, random_state=options.seed)
    held_out = [np.isin(np.arange(len(people)), rows) for _, rows in folds.split(people, groups=people)]
    if not all(np.ptp(problem.total[~rows]) for rows in held_out):
        return {}
    results = {kind: OutOfFold(np.empty(len(people)), []) for kind in problem.spaces}
    winners = _best_subsets(problem, lambda fold: ~held_out[fold], len(held_out))
    for rows, subsets in zip(held_out, winners, strict=True):
        for kind, subset in subsets.items():
            form = problem.form(problem.names(subset), ~rows)
            results[kind].estimate[rows] = form.estimate(problem.values[rows][:, subset])
            results[kind].fold_items.append(form.items)
    return results


def best_forms(
    problem: SearchProblem, rankings: dict[str, Ranking], held_out: dict[str, OutOfFold]
) -> dict[str, Form]:
    """The winner of each kind. Its prediction interval, from out-of-fold errors, allows for selection."""
    forms = {kind: problem.form(problem.names(ranking.subsets[0])) for kind, ranking in rankings.items()}
    for kind, found in held_out.items():
        interval = PredictionInterval.of_errors(found.estimate, problem.total, problem.data.participants)
        forms[kind] = forms[kind].model_copy(update={"interval": interval})
    return forms


@one_blas_thread()
def stability(problem: SearchProblem, samples: int) -> Json:
    """How often each item, and each subset, wins when participants are drawn with replacement."""
    people, count = problem.data.people(), problem.data.participants

    def resample(sample: int) -> np.ndarray:
        drawn = np.random.default_rng([problem.options.seed, sample]).integers(count, size=count)
        return np.bincount(drawn, minlength=count)[people]

    winners = [found for found in _best_subsets(problem, resample, samples) if found]
    summary = {}
    for kind in problem.spaces if winners else ():
        subsets = Counter(", ".join(problem.names(found[kind])) for found in winners)
        summary[kind] = {
            "samples": len(winners),
            "share": problem.item_shares(np.array([found[kind] for found in winners])),
            "subsets": {items: n / len(winners) for items, n in subsets.most_common()},
        }
    return summary


def length_curve(problem: SearchProblem, longest: int) -> dict[str, list[CurvePoint]]:
    """The best form of each kind, at each length that the constraints allow."""
    require_feasible_curve(problem, longest)
    curve: dict[str, list[CurvePoint]] = {kind: [] for kind in problem.spaces}
    for length in range(1, longest + 1):
        for kind, space in problem.spaces_of_length(length).items():
            if space.size and kind in curve:
                best = problem.search(space)
                items = problem.names(best.subsets[0])
                curve[kind].append(CurvePoint(length=length, items=items, evs=best.scores[0]))
    return curve


def require_feasible_curve(problem: SearchProblem, longest: int) -> None:
    for length in range(1, longest + 1):
        if (space := problem.spaces_of_length(length)["any_item"]).size:
            require_feasible(space, problem.options.weights)


def require_feasible_repeats(problem: SearchProblem, searches: int) -> None:
    if (hours := searches * problem.core_seconds / 3600) > MOST_REPEATED_HOURS:
        raise InputError(
            f"Repeating a search of {problem.space.span:,} subsets in {searches:,} folds and bootstrap "
            f"samples could take one core {duration(hours)}. Lower bootstraps or folds, or shorten the form."
        )


def _best_subsets(
    problem: SearchProblem, repeats_in: Callable[[int], np.ndarray], samples: int
) -> Iterator[dict[str, np.ndarray]]:
    """The best subset of each kind in each sample of the rows; none where its totals are all equal."""
    # Brief searches run side by side. Long ones take turns on all threads, so that Ctrl-C stops them at once.
    across, within = (problem.threads, 1) if problem.core_seconds < BRIEF else (1, problem.threads)

    def winners(sample: int) -> dict[str, np.ndarray]:
        repeats = repeats_in(sample)
        if not np.ptp(problem.total[repeats > 0]):
            return {}
        moments = Moments.of(problem.values, problem.total, repeats)
        best: dict[str, np.ndarray] = {}
        for kind, space in problem.spaces.items():
            if best and space.exclude.isdisjoint(best["any_item"]):
                best[kind] = best["any_item"]  # the best of all is the best of any space that holds it
            else:
                best[kind] = search(moments, space, problem.options.weights, threads=within).subsets[0]
        return best

    for done, found in enumerate(in_threads(winners, range(samples), across), 1):
        if problem.progress:
            problem.progress(done, samples)
        yield found
