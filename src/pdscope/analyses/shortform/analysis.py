"""The whole study of a short form: everything in Morinan et al. 2022, and what that paper leaves open."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pdscope.analyses.shortform import resampling, spearman
from pdscope.analyses.shortform.agreement import agreement, bootstrap_of, successive_visits
from pdscope.analyses.shortform.descriptives import compare_datasets, describe_dataset
from pdscope.analyses.shortform.forms import PUBLISHED_REMOTE, Form
from pdscope.analyses.shortform.problem import FEWEST_ROWS, SearchProblem
from pdscope.analyses.shortform.results import CurvePoint, Fit, FormEvaluation, Json, ShortFormResults
from pdscope.analyses.shortform.search import Ranking
from pdscope.analyses.shortform.settings import AnalysisOptions, SearchOptions
from pdscope.analyses.shortform.summary import summarise
from pdscope.core.progress import Progress
from pdscope.core.threads import one_blas_thread
from pdscope.scales.dataset import Dataset
from pdscope.scales.items import ITEMS

BUDGET_S = 3600  # of one core, for scoring every subset; a longer search prunes
GENERATED = "Fitted to generated data. It describes no real patient, and must not be used on one."


class ShortFormAnalysis(NamedTuple):
    results: ShortFormResults
    # For the figures, a row for each `kind` of form and each assessment in a `dataset`: `total`, `score`,
    # `estimate`, and `total_change` and `estimate_change` since the participant's last visit.
    predictions: pd.DataFrame


@one_blas_thread()
def analyse(
    problem: SearchProblem,
    validation: Dataset | None,
    options: AnalysisOptions,
    generated: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> ShortFormAnalysis:
    """Search, cross-validate the search, and evaluate the best and the published forms in each data set."""
    training = problem.data
    sets = {"training": training} | ({} if validation is None else {"validation": validation})
    rankings = problem.rankings(options, BUDGET_S, threads, progress)
    held_out = resampling.nested_cv(problem, options, threads, progress)
    curves = resampling.length_curve(problem, options.curve_length, threads, progress)
    forms = resampling.best_forms(problem, rankings, held_out)
    if generated:
        forms = {kind: form.model_copy(update={"note": GENERATED}) for kind, form in forms.items()}
    published = problem.published()
    if "remote" in published and training.total_items == list(ITEMS):
        published["remote_with_its_line"] = PUBLISHED_REMOTE

    results = ShortFormResults.extending(
        summarise(problem, rankings, options, intervals=True),
        version=1,
        generated=generated,
        data={name: describe_dataset(data, options) for name, data in sets.items()},
        comparison={} if validation is None else compare_datasets(training, validation, options),
        forms={
            kind: _evaluate(form, problem, sets, held_out.get(kind), options) for kind, form in forms.items()
        },
        published={
            kind: FormEvaluation(form=form, **_fits(form, sets, options)) for kind, form in published.items()
        },
        spread=_histograms(problem, rankings["any_item"], options, threads),
        curve={
            kind: [_curve_point(*point, validation) for point in points] for kind, points in curves.items()
        },
    )
    if "remote" in forms:
        first, second = (form.score(training.used_values(form.items)) for form in forms.values())
        between = agreement(first, second, bootstrap_of(training.people(), options))
        results.between_forms = between.model_dump(include={"pearson", "spearman", "pearson_p", "spearman_p"})
    predictions = [
        _predictions(form, data).assign(kind=kind, dataset=name)
        for kind, form in forms.items()
        for name, data in sets.items()
    ]
    return ShortFormAnalysis(results, pd.concat(predictions, ignore_index=True))


def _fits(form: Form, sets: dict[str, Dataset], options: SearchOptions) -> dict[str, Any]:
    return {
        name: agreement(data.used_total(), form.predict(data), bootstrap_of(data.people(), options))
        for name, data in sets.items()
    }


def _evaluate(
    form: Form,
    problem: SearchProblem,
    sets: dict[str, Dataset],
    held_out: resampling.OutOfFold | None,
    options: SearchOptions,
) -> FormEvaluation:
    fits = _fits(form, sets, options)
    if (data := sets.get("validation")) and form.interval:
        total, (lower, upper) = data.used_total(), form.interval.around(form.predict(data))
        fits["validation"].coverage = float(np.mean((lower <= total) & (total <= upper)))
    change = {name: _change(form.predict(data), data, options) for name, data in sets.items()}
    if held_out is not None:
        fits["nested"] = held_out.fit(problem, options)
        change["nested"] = _change(held_out.estimate, problem.data, options)
    return FormEvaluation(form=form, change={name: fit for name, fit in change.items() if fit}, **fits)


def _change(estimate: np.ndarray, data: Dataset, options: SearchOptions) -> Fit | None:
    """Agreement between change in the estimate and change in the total, over successive visits."""
    (earlier, later), total = successive_visits(data), data.used_total()
    if len(later) < FEWEST_ROWS:
        return None
    actual, estimated = total[later] - total[earlier], estimate[later] - estimate[earlier]
    large = np.abs(actual) >= max(actual.std(), 1e-9)
    return Fit.extending(
        agreement(actual, estimated, bootstrap_of(data.people()[later], options)),
        large_change=actual.std(),
        same_direction=np.mean(actual[large] * estimated[large].round(9) > 0) if large.any() else None,
    )


def _predictions(form: Form, data: Dataset) -> pd.DataFrame:
    rows = pd.DataFrame({"total": data.used_total(), "estimate": form.predict(data)})
    earlier, later = successive_visits(data)
    change = (rows.loc[later] - rows.loc[earlier].to_numpy()).add_suffix("_change")
    return rows.join(change).assign(score=form.score(data.used_values(form.items)))


def _curve_point(form: Form, evs: float, validation: Dataset | None) -> CurvePoint:
    validation_evs = None if validation is None else form.explained_variance(validation)
    return CurvePoint(length=len(form.items), items=form.items, evs=evs, validation_evs=validation_evs)


def _histograms(
    problem: SearchProblem, ranking: Ranking, options: AnalysisOptions, threads: int | None
) -> dict[str, Json]:
    """Each metric's distribution over subsets."""
    rho = spearman.Spearman(problem)
    best = ranking.subsets[: rho.affordable(len(ranking.subsets))]
    of_best = rho.of(best, threads)
    highest = {"items": problem.names(best[of_best.argmax()]), "evs_rank": int(of_best.argmax()) + 1}
    found = {"spearman_best": spearman.distribution(of_best).histogram() | highest}
    size = rho.affordable(options.spearman_sample)
    if len(sample := spearman.uniform_sample(problem.spaces["any_item"], size, options.seed)):
        found["spearman_sample"] = spearman.distribution(rho.of(sample, threads)).histogram()
    if ranking.distribution is not None:
        found |= {"evs": ranking.distribution.histogram(), "pearson": ranking.distribution.root().histogram()}
    return found
