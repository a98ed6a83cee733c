"""The report's section on short forms."""

from typing import Any

import pandas as pd

from pdscope.analyses.shortform.results import KINDS, FormEvaluation, ShortFormResults
from pdscope.analyses.shortform.settings import SearchOptions
from pdscope.report import shortform_figures as figures
from pdscope.report.html import BLUE, counted, number, percent, render
from pdscope.report.section import Finding, Section
from pdscope.scales.items import ITEMS, PUBLISHED_CAVEAT

MOST_LISTED = 100
_TESTED_ON = {
    "validation": "in the validation data",
    "nested": "in held-out participants",
    "training": "in the rows it was fitted to",
}


def shortform_section(results: ShortFormResults, predictions: pd.DataFrame, given: SearchOptions) -> Section:
    """The section, from both parts of a `ShortFormAnalysis`."""
    main = "remote" if "remote" in results.forms else "any_item"
    mds_updrs = results.forms[main].form.mds_updrs
    curve = [{"length": point.length, "evs": point.evs} for point in results.curve[main]]
    body = render(
        "shortform.html",
        r=results.as_json(),
        settings=given,
        mds_updrs=mds_updrs,
        kinds=KINDS,
        main=main,
        labels={name: item.label for name, item in ITEMS.items()} if mds_updrs else {},
        caveat=PUBLISHED_CAVEAT,
        most_listed=MOST_LISTED,
        plots=_plots(results, predictions, main),
    )
    return Section(
        name="shortform",
        title="Short MDS-UPDRS" if mds_updrs else "Short form",
        generated=results.generated,
        findings=_findings(results, main),
        body=body,
        metrics=_metrics(results),
        plots={"shortform_curve": curve} if curve else {},
    )


def _plots(results: ShortFormResults, predictions: pd.DataFrame, main: str) -> dict[str, Any]:
    forms, spread, frequency = results.forms, results.spread, results.item_frequency
    rows = {kind: dict(list(each.groupby("dataset"))) for kind, each in predictions.groupby("kind")}
    best = {"any_item": results.best[0]} | ({"remote": results.remote[0]} if results.remote else {})
    panels: dict[str, Any] = {metric: spread[metric] for metric in ("evs", "pearson") if metric in spread}
    if of_spearman := spread.get("spearman_all") or spread.get("spearman_sample"):
        panels["spearman"] = of_spearman
    paired = [name for name in rows[main] if name in forms[main].change]
    changes = {name: rows[main][name].dropna().sort_values("pair") for name in paired}
    leading = frequency and {f"best {frequency['among_best']:,}": (BLUE, frequency["share"])}
    wins = {f"{KINDS[k]} search": (figures.KIND_COLOURS[k], s["share"]) for k, s in results.stability.items()}
    means = [data["item_means"] for data in results.data.values()]
    return {
        "totals": figures.totals(rows[main]),
        "item_means": figures.item_means(*means) if len(means) == 2 else None,
        "spreads": panels and figures.distributions(panels, best),
        "frequency": leading and figures.item_shares(leading, forms["any_item"].form.items),
        "stability": wins and figures.item_shares(wins, forms[main].form.items),
        "leaders": figures.top_forms(results.best[:MOST_LISTED], best.get("remote")),
        "two_forms": "remote" in forms
        and figures.two_forms(*(rows[kind]["training"].score for kind in ("remote", "any_item"))),
        "boxes": {kind: figures.boxes(rows[kind]) for kind in forms},
        "diagnostics": {kind: figures.diagnostics(rows[kind], forms[kind].fits) for kind in forms},
        "curve": any(results.curve.values()) and figures.curve(results.curve),
        "change": changes and figures.change(changes),
    }


def _findings(results: ShortFormResults, main: str) -> list[Finding]:
    found = results.forms[main]
    tested = next(name for name in _TESTED_ON if name in found.fits)
    noun = "remote item" if results.remote else "item"
    label = f"of the total's variance explained by {counted(len(found.form.items), noun)}"
    among = results.remote_subsets or results.subsets_scored
    detail = f"{_TESTED_ON[tested]}; chosen among {among:,} subsets"
    findings = [Finding(value=percent(found.fits[tested].evs.value), label=label, detail=detail)]
    if change := found.change.get(tested):
        label = "between change in that form and change in the total"
        detail = f"over {counted(change.rows, 'pair')} of successive visits"
        findings.append(Finding(value=f"r = {number(change.pearson.value)}", label=label, detail=detail))
    return findings


def _metrics(results: ShortFormResults) -> dict[str, Any]:
    metrics = results.model_dump(include={"rows_read", "rows_used", "subsets_scored"})
    for kind, found in results.forms.items():
        metrics[kind] = _values(found, "evs", "pearson", "spearman", "r2", "mean_residual")
        form = found.form
        metrics[kind] |= {"items": ", ".join(form.items), "slope": form.slope, "intercept": form.intercept}
        if "nested" in found.change:
            metrics[kind]["nested_change_pearson"] = found.change["nested"].pearson.value
    if results.remote:
        metrics["remote"]["rank"] = results.remote[0].rank
    if published := results.published.items():
        metrics["published"] = {kind: _values(found, "evs", "mean_residual") for kind, found in published}
    return metrics


def _values(found: FormEvaluation, *metrics: str) -> dict[str, Any]:
    """In training, R² and the mean residual are left out: least squares makes them the EVS and zero."""
    return {
        metric if name == "training" else f"{name}_{metric}": value
        for name, fit in found.fits.items()
        for metric in metrics
        if (value := getattr(fit, metric).value) is not None
        and (name != "training" or metric not in ("r2", "mean_residual"))
    }
