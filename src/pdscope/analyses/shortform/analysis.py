"""The whole study of a short form: everything in Morinan et al. 2022, and what that paper leaves open."""

from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from pdscope.analyses.shortform import resampling, spearman
from pdscope.analyses.shortform.agreement import agreement, successive_visits
from pdscope.analyses.shortform.descriptives import compare_datasets, describe_dataset
from pdscope.analyses.shortform.forms import PUBLISHED_REMOTE, Form
from pdscope.analyses.shortform.problem import FEWEST_ROWS, SearchProblem
from pdscope.analyses.shortform.results import Fit, FormEvaluation, Json, ShortFormResults
from pdscope.analyses.shortform.search import Ranking
from pdscope.analyses.shortform.settings import AnalysisOptions, SearchOptions
from pdscope.analyses.shortform.summary import summarise
from pdscope.core.threads import one_blas_thread
from pdscope.scales.dataset import Dataset
from pdscope.scales.items import ITEMS

BUDGET_S = 3600  # of one core, for scoring every subset; a longer search prunes
GENERATED = "Fitted to generated data. It describes no real patient, and must not be used on one."


class ShortFormAnalysis(NamedTuple):
    results: ShortFormResults
    # For the figures, a row for each `kind` of form and each assessment in a `dataset`: `total`, `score`,
    # `estimate`; and if it ends a `pair` of successive visits, `total_change` and `estimate_change`.
    predictions: pd.DataFrame


@one_blas_thread()
def analyse(
    problem: SearchProblem, validation: Dataset | None, options: AnalysisOptions, generated: bool = False
) -> ShortFormAnalysis:
    """Search, cross-validate the search, and evaluate the best and the published forms in each data set."""
    training = problem.data
    sets = {"training": training} | ({} if validation is None else {"validation": validation})
    rankings = problem.rankings(BUDGET_S)
    held_out = resampling.nested_cv(problem)
    curve = resampling.length_curve(problem, options.curve_length)
    for point in chain(*curve.values()):
        form = problem.form(point.items)
        point.validation_evs = form.explained_variance(validation) if validation else None
    forms = resampling.best_forms(problem, rankings, held_out)
    if generated:
        forms = {kind: form.model_copy(update={"note": GENERATED}) for kind, form in forms.items()}
    published = problem.published()
    if "remote" in published and training.total_items == list(ITEMS):
        published["remote_with_its_line"] = PUBLISHED_REMOTE

    fields: Json = summarise(problem, rankings, intervals=True) | {
        "version": 1,
        "generated": generated,
        "data": {name: describe_dataset(data, options) for name, data in sets.items()},
        "comparison": {} if validation is None else compare_datasets(training, validation, options),
        "forms": {kind: _evaluate(form, problem, sets, held_out.get(kind)) for kind, form in forms.items()},
        "published": {kind: _fits(form, sets, options) for kind, form in published.items()},
        "spread": _histograms(problem, rankings["any_item"], options),
        "curve": curve,
    }
    results = ShortFormResults(**fields)
    if "remote" in forms:
        first, second = (form.score(training.used_values(form.items)) for form in forms.values())
        between = agreement(first, second, options.bootstrap(training.people()))
        results.between_forms = between.model_dump(include={"pearson", "spearman", "pearson_p", "spearman_p"})
    predictions = [
        _predictions(form, data).assign(kind=kind, dataset=name)
        for kind, form in forms.items()
        for name, data in sets.items()
    ]
    return ShortFormAnalysis(results, pd.concat(predictions, ignore_index=True))


def _fits(form: Form, sets: dict[str, Dataset], options: SearchOptions) -> FormEvaluation:
    fits: Json = {
        name: agreement(data.used_total(), form.predict(data), options.bootstrap(data.people()))
        for name, data in sets.items()
    }
    return FormEvaluation(form=form, **fits)


def _evaluate(
    form: Form, problem: SearchProblem, sets: dict[str, Dataset], held_out: resampling.OutOfFold | None
) -> FormEvaluation:
    """Its fits, with the coverage of its prediction intervals and the agreement of its changes."""
    found = _fits(form, sets, problem.options)
    if found.validation and form.interval:
        data = sets["validation"]
        total, (lower, upper) = data.used_total(), form.interval.around(form.predict(data))
        found.validation.coverage = float(np.mean((lower <= total) & (total <= upper)))
    change = {name: _change(form.predict(data), data, problem.options) for name, data in sets.items()}
    if held_out is not None:
        found.nested = held_out.fit(problem)
        change["nested"] = _change(held_out.estimate, problem.data, problem.options)
    found.change = {name: fit for name, fit in change.items() if fit}
    return found


def _change(estimate: np.ndarray, data: Dataset, options: SearchOptions) -> Fit | None:
    """Agreement between change in the estimate and change in the total, over successive visits."""
    (earlier, later), total = successive_visits(data), data.used_total()
    if len(later) < FEWEST_ROWS:
        return None
    actual, estimated = total[later] - total[earlier], estimate[later] - estimate[earlier]
    large = np.abs(actual) >= max(actual.std(), 1e-9)
    fit = agreement(actual, estimated, options.bootstrap(data.people()[later]))
    fit.large_change = float(actual.std())
    fit.same_direction = np.mean(actual[large] * estimated[large].round(9) > 0) if large.any() else None
    return fit


def _predictions(form: Form, data: Dataset) -> pd.DataFrame:
    rows = pd.DataFrame({"total": data.used_total(), "estimate": form.predict(data)})
    earlier, later = successive_visits(data)
    change = (
        (rows.loc[later] - rows.loc[earlier].to_numpy()).add_suffix("_change").assign(pair=range(len(later)))
    )
    return rows.join(change).assign(score=form.score(data.used_values(form.items)))


def _histograms(problem: SearchProblem, ranking: Ranking, options: AnalysisOptions) -> dict[str, Json]:
    """Each metric's distribution over subsets."""
    rho = spearman.Spearman(problem)
    best = ranking.subsets[: rho.within_budget(len(ranking.subsets))]
    of_best = rho.of(best)
    highest = {"items": problem.names(best[of_best.argmax()]), "evs_rank": int(of_best.argmax()) + 1}
    found = {"spearman_best": spearman.histogram(spearman.bin_counts(of_best)) | highest}
    size = rho.within_budget(options.spearman_sample)
    if len(sample := spearman.uniform_sample(problem.space, size, options.seed)):
        found["spearman_sample"] = spearman.histogram(spearman.bin_counts(rho.of(sample)))
    if ranking.distribution is not None:
        found |= {"evs": ranking.distribution.histogram(), "pearson": ranking.distribution.root().histogram()}
    return found
