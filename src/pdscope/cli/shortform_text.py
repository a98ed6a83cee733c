"""A short-form search's result, for the terminal."""

from collections.abc import Mapping
from typing import Any

from pdscope.analyses.shortform.results import KINDS, RankedForm, SearchResult


def as_text(result: SearchResult) -> str:
    lines = [f"Used {result.rows_used:,} of {result.rows_read:,} rows."]
    lines += [f"  {count:>7,} dropped: {cause}" for cause, count in result.rows_dropped.items()]
    how = "scored, or proved unable to rank" if result.pruned else "scored"
    lines.append(f"All {result.subsets_scored:,} subsets were {how}.")
    if evs := result.distribution.get("evs"):
        lines[-1] += " Explained variance (EVS): {min:.3f} to {max:.3f}, median {median:.3f}.".format(**evs)
    published = {KINDS[kind]: form for kind, form in result.published.items()}
    lines += _table("Best forms", "rank", dict(enumerate(result.best, 1)))
    remote = {form.rank: form for form in result.remote}
    lines += _table("Best remote forms, with their rank among all", "rank", remote)
    lines += _table("The published forms, with lines fitted to these rows", "form", published)
    for kind, points in result.curve.items():
        lines += ["", f"Best {KINDS[kind]} form of each length"]
        lines += [f"{point.length:>8}  {point.evs:.4f}  {', '.join(point.items)}" for point in points]
    if result.nested is not None:
        lines += ["", "With the whole search repeated inside participant-grouped folds"]
        lines += [f"{KINDS[kind]:>8}  EVS {_evs(**vars(fit.evs))}" for kind, fit in result.nested.items()]
        lines += [] if result.nested else ["  not possible: too few participants whose totals differ"]
    return "\n".join(lines)


def _table(title: str, first: str, forms: Mapping[Any, RankedForm]) -> list[str]:
    if not forms:
        return []
    figures = [_evs(form.evs, form.evs_low, form.evs_high) for form in forms.values()]
    width = max(map(len, figures))
    lines = ["", title, f"{first:>8}  {'EVS':<{width}}   slope  intercept  items"]
    for (label, form), evs in zip(forms.items(), figures, strict=True):
        items = form.items
        if form.weights:
            items = [f"{weight:.2f} × {item}" for weight, item in zip(form.weights, items, strict=True)]
        line = f"{form.slope:6.2f}  {form.intercept:9.2f}"
        lines.append(f"{label:>8}  {evs:<{width}}  {line}  {', '.join(items)}")
    return lines


def _evs(value: float, low: float | None, high: float | None) -> str:
    return f"{value:.4f}" + ("" if low is None else f" ({low:.3f} to {high:.3f})")
