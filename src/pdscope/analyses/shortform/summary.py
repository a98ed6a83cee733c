"""Rankings of subsets, as the named forms and figures that the command and a study both give."""

import numpy as np

from pdscope.analyses.shortform.agreement import moment_metrics
from pdscope.analyses.shortform.forms import Form
from pdscope.analyses.shortform.problem import SearchProblem
from pdscope.analyses.shortform.results import Json, RankedForm
from pdscope.analyses.shortform.search import Ranking
from pdscope.analyses.shortform.spearman import Spearman


def summarise(problem: SearchProblem, rankings: dict[str, Ranking], intervals: bool) -> Json:
    """The fields of a `SearchSummary`. `intervals` adds credible intervals and correlations to its forms."""
    data, any_item = problem.data, rankings["any_item"]
    listed = {kind: _top_forms(problem, ranking, intervals) for kind, ranking in rankings.items()}
    summary = {
        "rows_read": len(data.used),
        "rows_used": len(problem.total),
        "rows_dropped": data.dropped(),
        "participants": data.participants,
        "total_items": data.total_items,
        "subsets_scored": problem.space.size,
        "pruned": any_item.distribution is None,
        "best": listed["any_item"],
        "warnings": problem.warnings(),
    }
    if data.mds_updrs:
        summary["remote"] = listed.get("remote", [])
        summary["remote_subsets"] = problem.spaces["remote"].size if "remote" in listed else 0
        summary["published"] = {
            kind: _ranked(form, form.explained_variance(data) or 0)
            for kind, form in problem.published().items()
        }
    if any_item.query_ranks is not None:
        for form, rank in zip(listed["remote"], any_item.query_ranks.tolist(), strict=True):
            form.rank = rank
    if (spread := any_item.distribution) is not None:
        # In a small space the ranking may hold every subset, and so every item equally often.
        leading = any_item.subsets[: min(problem.options.keep, max(problem.space.size // 10, 1))]
        summary["distribution"] = {"evs": spread.summary(), "pearson": spread.root().summary()}
        summary["item_frequency"] = {"among_best": len(leading), "share": problem.item_shares(leading)}
    return summary


def _ranked(form: Form, evs: float) -> RankedForm:
    return RankedForm(evs=evs, **form.model_dump(include=set(RankedForm.model_fields), exclude_none=True))


def _top_forms(problem: SearchProblem, ranking: Ranking, intervals: bool) -> list[RankedForm]:
    subsets = ranking.subsets[: problem.options.top]
    forms = [problem.form(problem.names(subset)) for subset in subsets]
    listed = list(map(_ranked, forms, ranking.scores))
    if not intervals:
        return listed
    bootstrap, rhos = problem.options.bootstrap(problem.data.people()), Spearman(problem).of(subsets)
    first = None
    for ranked, form, subset, rho in zip(listed, forms, subsets, rhos.tolist(), strict=True):
        draws = moment_metrics(problem.total, form.estimate(problem.values[:, subset]), bootstrap)["evs"]
        first, evs = draws if first is None else first, bootstrap.estimate(draws)
        ranked.evs_low, ranked.evs_high, ranked.gap = evs.low, evs.high, bootstrap.estimate(first - draws)
        ranked.pearson, ranked.spearman = float(np.sqrt(ranked.evs)), rho
    return listed
