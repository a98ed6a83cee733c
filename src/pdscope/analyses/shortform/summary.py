"""Rankings of subsets, as the named forms and figures that the command and a study both give."""

from typing import Any

import numpy as np

from pdscope.analyses.shortform.forms import Form
from pdscope.analyses.shortform.problem import SearchProblem
from pdscope.analyses.shortform.results import RankedForm, SearchSummary
from pdscope.analyses.shortform.search import Ranking
from pdscope.analyses.shortform.settings import SearchOptions


def summarise(
    problem: SearchProblem, rankings: dict[str, Ranking], options: SearchOptions, intervals: bool
) -> SearchSummary:
    """With `intervals`, each listed form has credible intervals and its correlations with the total."""
    data, any_item, size = problem.data, rankings["any_item"], problem.spaces["any_item"].size
    listed = {kind: _top_forms(problem, ranking, options, intervals) for kind, ranking in rankings.items()}
    optional: dict[str, Any] = {}
    if data.mds_updrs:
        ranks = [] if any_item.query_ranks is None else any_item.query_ranks.tolist()
        remote = zip(listed.get("remote", []), ranks, strict=True)
        optional["remote"] = [RankedForm.extending(form, rank=rank) for form, rank in remote]
        optional["remote_subsets"] = problem.spaces["remote"].size if ranks else 0
        optional["published"] = {
            kind: _ranked(form, form.explained_variance(data) or 0)
            for kind, form in problem.published().items()
        }
    if (spread := any_item.distribution) is not None:
        # In a small space the ranking may hold every subset, and so every item equally often.
        leading = any_item.subsets[: min(options.keep, max(size // 10, 1))]
        optional["distribution"] = {"evs": spread.summary(), "pearson": spread.root().summary()}
        optional["item_frequency"] = {"among_best": len(leading), "share": problem.item_shares(leading)}
    return SearchSummary(
        rows_read=len(data.used),
        rows_used=len(problem.total),
        rows_dropped=data.dropped(),
        participants=int(data.people().max()) + 1,
        total_items=data.total_items,
        subsets_scored=size,
        pruned=spread is None,
        best=listed["any_item"],
        warnings=problem.warnings(),
        **optional,
    )


def _ranked(form: Form, evs: float) -> RankedForm:
    return RankedForm(evs=evs, **form.model_dump(include=set(RankedForm.model_fields), exclude_none=True))


def _top_forms(
    problem: SearchProblem, ranking: Ranking, options: SearchOptions, intervals: bool
) -> list[RankedForm]:
    subsets = ranking.subsets[: options.top]
    forms = [problem.form(subset) for subset in subsets]
    listed = [_ranked(form, evs) for form, evs in zip(forms, ranking.scores, strict=False)]
    if not intervals:
        return listed
    # These import scipy.stats, which takes about as long as the search.
    from pdscope.analyses.shortform.agreement import bootstrap_of, moment_metrics
    from pdscope.analyses.shortform.spearman import Spearman

    bootstrap, rhos, first = bootstrap_of(problem.data.people(), options), Spearman(problem).of(subsets), None
    for at, (form, subset) in enumerate(zip(forms, subsets, strict=True)):
        draws = moment_metrics(problem.total, form.estimate(problem.values[:, subset]), bootstrap)["evs"]
        first, evs = draws if first is None else first, bootstrap.estimate(draws)
        listed[at] = RankedForm.extending(
            listed[at],
            evs_low=evs.low,
            evs_high=evs.high,
            gap=bootstrap.estimate(first - draws),
            pearson=np.sqrt(listed[at].evs),
            spearman=rhos[at],
        )
    return listed
