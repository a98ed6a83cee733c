"""The report's section on short forms."""

from typing import Any

from pdscope.analyses.shortform.agreement import successive_visits
from pdscope.analyses.shortform.forms import Form
from pdscope.analyses.shortform.job import ShortFormJob
from pdscope.analyses.shortform.task import Task, estimates
from pdscope.report import shortform_figures as figures
from pdscope.report.html import BLUE, counted, number, render
from pdscope.report.section import Finding, Section
from pdscope.report.shortform_figures import KIND_COLOURS, KINDS, Json
from pdscope.scales import items as scale
from pdscope.scales.dataset import Dataset

MOST_LISTED = 100


def shortform_section(job: ShortFormJob, results: Json) -> Section:
    """The section for the results that `job.gather` gives."""
    task = job.task()
    validation = job.validation(task.data)
    sets = {"training": task.data} | ({} if validation is None else {"validation": validation})
    main = "remote" if "remote" in results["forms"] else "any_item"
    curve = [{"length": point["length"], "evs": point["evs"]} for point in results["curve"][main]]
    body = render(
        "shortform.html",
        r=results,
        settings=job.settings,
        mds_updrs=task.data.mds_updrs,
        kinds=KINDS,
        main=main,
        labels={name: item.label for name, item in scale.ITEMS.items()} if task.data.mds_updrs else {},
        caveat=scale.PUBLISHED_CAVEAT,
        most_listed=MOST_LISTED,
        signed=_signed,
        interval=_interval,
        p_value=_p_value,
        plots=_plots(results, task, sets, main),
    )
    return Section(
        name="shortform",
        title="Short MDS-UPDRS" if task.data.mds_updrs else "Short form",
        generated=job.generated,
        findings=_findings(results, main),
        body=body,
        metrics=_metrics(results),
        plots={"shortform_curve": curve} if curve else {},
        sources=job.digests,
    )


def _plots(results: Json, task: Task, sets: dict[str, Dataset], main: str) -> dict[str, Any]:
    forms = {kind: Form(**found["form"]) for kind, found in results["forms"].items()}
    totals = {name: data.total()[data.used] for name, data in sets.items()}
    scores = {
        kind: {name: form.score(data.of(form.items)[data.used]) for name, data in sets.items()}
        for kind, form in forms.items()
    }
    best = {kind: results["best" if kind == "any_item" else kind][0] for kind in forms}
    spread = results["spread"]
    panels = {metric: spread[metric] for metric in ("evs", "pearson") if metric in spread}
    if of_spearman := spread.get("spearman_all") or spread.get("spearman_sample"):
        panels["spearman"] = of_spearman
    changes = {}
    for name in sets.keys() & results["forms"][main]["change"].keys():
        (earlier, later), estimate = successive_visits(sets[name]), estimates(forms[main], sets[name])
        changes[name] = estimate[later] - estimate[earlier], totals[name][later] - totals[name][earlier]
    frequency = results.get("item_frequency")
    wins = {
        f"{KINDS[kind]} search": (KIND_COLOURS[kind], s["share"]) for kind, s in results["stability"].items()
    }
    means = [account["item_means"] for account in results["data"].values()]
    return {
        "totals": figures.totals(totals),
        "item_means": figures.item_means(*means) if len(means) == 2 else None,
        "spreads": panels and figures.spreads(panels, best),
        "frequency": frequency
        and figures.item_shares(
            {f"best {frequency['among_best']:,}": (BLUE, frequency["share"])}, forms["any_item"].items
        ),
        "stability": wins and figures.item_shares(wins, forms[main].items),
        "leaders": figures.leaders(results["best"][:MOST_LISTED], best.get("remote")),
        "two_forms": "remote" in forms
        and figures.two_forms(scores["remote"]["training"], scores["any_item"]["training"]),
        "boxes": {kind: figures.boxes({n: (scores[kind][n], totals[n]) for n in sets}) for kind in forms},
        "diagnostics": {
            kind: figures.diagnostics(
                {name: (estimates(form, data), totals[name]) for name, data in sets.items()}
            )
            for kind, form in forms.items()
        },
        "curve": any(results["curve"].values()) and figures.curve(results["curve"]),
        "change": changes and figures.change(dict(sorted(changes.items()))),
    }


def _signed(value: float | None, digits: int) -> str:
    return number(None if value is None else round(value, digits) + 0.0, digits).replace("-", "−")


def _interval(figure: Json, digits: int = 3) -> str:
    value, low, high = (_signed(figure[name], digits) for name in ("value", "low", "high"))
    return value if figure["low"] is None else f"{value} ({low} to {high})"


def _p_value(p: float | None) -> str:
    return "< 0.0001" if p is not None and p < 1e-4 else number(p, 4)


def _findings(results: Json, main: str) -> list[Finding]:
    found = results["forms"][main]
    tested = next(name for name in ("validation", "nested", "training") if name in found)
    where = {
        "validation": "in the validation data",
        "nested": "in held-out participants",
        "training": "in the rows it was fitted to",
    }
    evs, items = found[tested]["evs"]["value"], found["form"]["items"]
    noun, among = ("remote item", "remote_subsets") if main == "remote" else ("item", "subsets_scored")
    findings = [
        Finding(
            value="–" if evs is None else f"{evs:.0%}",
            label=f"of the total's variance explained by {counted(len(items), noun)}",
            detail=f"{where[tested]}; chosen among {results[among]:,} subsets",
        )
    ]
    if change := found["change"].get(tested):
        findings.append(
            Finding(
                value=f"r = {number(change['pearson']['value'])}",
                label="between change in that form and change in the total",
                detail=f"over {counted(change['rows'], 'pair')} of successive visits",
            )
        )
    return findings


def _metrics(results: Json) -> Json:
    def value(fits: Json, name: str, metric: str) -> float | None:
        return fits[name][metric]["value"] if name in fits else None

    def scored(fits: Json) -> Json:
        figures = {
            f"{prefix}{metric}": value(fits, name, metric)
            for prefix, name in (("", "training"), ("validation_", "validation"), ("nested_", "nested"))
            for metric in ("evs", "pearson", "spearman", "r2", "mean_residual")
            if name != "training" or metric not in ("r2", "mean_residual")
        }
        return {name: figure for name, figure in figures.items() if figure is not None}

    metrics = {name: results[name] for name in ("rows_read", "rows_used", "subsets_scored")}
    for kind, found in results["forms"].items():
        form = found["form"]
        metrics[kind] = scored(found) | {
            "items": ", ".join(form["items"]),
            "slope": form["slope"],
            "intercept": form["intercept"],
        }
        if "nested" in found["change"]:
            metrics[kind]["nested_change_pearson"] = value(found["change"], "nested", "pearson")
    if "remote" in results["forms"]:
        metrics["remote"]["rank"] = results["remote"][0]["rank"]
    if results["published"]:
        metrics["published"] = {
            kind: {
                name: figure for name, figure in scored(fits).items() if name.endswith(("evs", "residual"))
            }
            for kind, fits in results["published"].items()
        }
    return metrics
