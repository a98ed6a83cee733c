"""The search as the command runs it: the ranking, with the slower extras only on request."""

from pathlib import Path
from typing import Any

from pdscope.analyses.shortform import resampling
from pdscope.analyses.shortform.forms import Form
from pdscope.analyses.shortform.search import Progress
from pdscope.analyses.shortform.task import Task, summarise
from pdscope.core.errors import InputError
from pdscope.core.files import write_text

_TITLES = {"any_item": "any-item", "remote": "remote"}


def run(
    task: Task,
    patience: float,
    validate: bool = False,
    curve: int = 0,
    saves: dict[str, Path] | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """The summary that the command prints. `saves` gives a path for each kind of form to be kept."""
    saves = saves or {}
    if "remote" in saves and "remote" not in task.spaces:
        raise InputError(
            "There is no remote form to save: it needs the MDS-UPDRS, and constraints that allow one."
        )
    for path in saves.values():
        if path.exists() and not _is_form(path):
            raise InputError(
                f"{path} exists and is not a short form, so it is left as it is. Choose another path."
            )
    resampling.require_feasible_curve(task, curve)

    rankings = task.rankings(patience, threads, progress)
    summary = summarise(task, rankings)
    held_out = resampling.nested(task, threads, progress) if validate or saves else {}
    if validate:
        from pdscope.analyses.shortform.analysis import nested_fit, with_intervals
        from pdscope.analyses.shortform.spearman import Spearman

        for kind, ranking in rankings.items():
            name = "best" if kind == "any_item" else kind
            summary[name] = with_intervals(task, summary[name], ranking, Spearman(task))
        summary["nested"] = {kind: nested_fit(task, found) for kind, found in held_out.items()}
    if curve:
        summary["curve"] = {
            kind: [{"length": len(form.items), "items": form.items, "evs": evs} for form, evs in points]
            for kind, points in resampling.length_curve(task, curve, threads, progress).items()
        }
    for kind, path in saves.items():
        form = resampling.with_interval(task.form(rankings[kind].subsets[0]), task, held_out.get(kind))
        write_text(path, form.model_dump_json(indent=1))
    return summary


def as_text(summary: dict[str, Any]) -> str:
    lines = [f"Used {summary['rows_used']:,} of {summary['rows_read']:,} rows."]
    lines += [f"  {count:>7,} dropped: {cause}" for cause, count in summary["rows_dropped"].items()]
    how = "scored, or proved unable to rank" if summary["pruned"] else "scored"
    lines.append(f"All {summary['subsets_scored']:,} subsets were {how}.")
    if "distribution" in summary:
        evs = summary["distribution"]["evs"]
        lines[-1] += (
            f" Explained variance (EVS): {evs['min']:.3f} to {evs['max']:.3f}, median {evs['median']:.3f}."
        )
    for title, name in (("Best forms", "best"), ("Best remote forms, with their rank among all", "remote")):
        if entries := summary.get(name):
            lines += _table(title, "rank", [(e.get("rank", at), e) for at, e in enumerate(entries, 1)])
    if published := summary.get("published"):
        title = "The published forms, with lines fitted to these rows"
        lines += _table(title, "form", [(_TITLES[kind], entry) for kind, entry in published.items()])
    for kind, points in summary.get("curve", {}).items():
        lines += ["", f"Best {_TITLES[kind]} form of each length"]
        lines += [f"{p['length']:>8}  {p['evs']:.4f}  {', '.join(p['items'])}" for p in points]
    if "nested" in summary:
        lines += ["", "With the whole search repeated inside participant-grouped folds"]
        lines += [f"{_TITLES[kind]:>8}  EVS {_evs(**fit['evs'])}" for kind, fit in summary["nested"].items()]
        lines += [] if summary["nested"] else ["  not possible: too few participants whose totals differ"]
    return "\n".join(lines)


def _table(title: str, first: str, rows: list[tuple[object, dict[str, Any]]]) -> list[str]:
    figures = [_evs(entry["evs"], entry.get("evs_low"), entry.get("evs_high")) for _, entry in rows]
    width = max(map(len, figures))
    lines = ["", title, f"{first:>8}  {'EVS':<{width}}   slope  intercept  items"]
    for (label, entry), evs in zip(rows, figures, strict=True):
        items = entry["items"]
        if "weights" in entry:
            items = [f"{weight:.2f} × {item}" for weight, item in zip(entry["weights"], items, strict=True)]
        line = f"{entry['slope']:6.2f}  {entry['intercept']:9.2f}"
        lines.append(f"{label!s:>8}  {evs:<{width}}  {line}  {', '.join(items)}")
    return lines


def _evs(value: float, low: float | None, high: float | None) -> str:
    return f"{value:.4f}" + ("" if low is None else f" ({low:.3f} to {high:.3f})")


def _is_form(path: Path) -> bool:
    try:
        return bool(Form.load(path))
    except InputError:
        return False
