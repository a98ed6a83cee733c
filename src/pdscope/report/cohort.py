"""The report's section on the tremor measured in all recordings."""

from collections.abc import Iterator

from pdscope.analyses.cohort.comparisons import FEWEST_HANDS, SIZE
from pdscope.analyses.cohort.statistics import CohortStatistics
from pdscope.report import cohort_plots
from pdscope.report.html import counted, render
from pdscope.report.section import Finding, Section

_NAME, _TITLE = "measurement", "Tremor from video"
_MEDIANS = {"frequency_hz": ("Hz", "median frequency"), SIZE: ("cm", "median peak amplitude")}


def measurement_section(
    found: CohortStatistics | None, generated: bool, ignored_columns: list[str]
) -> Section:
    """Its parts appear where the data allows."""
    if found is None:
        needs = "videos, listed in the sheet that `recordings` names in params.yaml"
        return Section(name=_NAME, title=_TITLE, needs=needs)
    body = render(
        "cohort.html",
        plots=cohort_plots,
        metrics=found.metrics,
        recordings=list(zip(found.rows[::2], found.rows[1::2], strict=True)),
        scale=found.scale,
        fewest_hands=FEWEST_HANDS,
        ignored_columns=ignored_columns,
        **found.subsets,
    )
    return Section(
        name=_NAME,
        title=_TITLE,
        generated=generated,
        findings=list(_findings(found)),
        body=body,
        metrics={name: value for name, value in found.metrics.items() if value != {}},
        plots=found.histograms,
    )


def _findings(found: CohortStatistics) -> Iterator[Finding]:
    metrics, (trembling, rated) = found.metrics, found.participants
    if rated:
        share = f"{metrics['hands_with_tremor']:,} of {metrics['hands_rated']:,}"
        yield Finding(share, "hands show tremor", f"in {trembling:,} of {counted(rated, 'participant')}")
    for column, (low, middle, high) in found.quartiles.items():
        unit, label = _MEDIANS[column]
        yield Finding(f"{middle:.2g} {unit}", label, f"middle half: {low:.2g} to {high:.2g} {unit}")
    if "kappa" in (scores := metrics["clinician"]):
        detail = f"the same rating in {scores['exact']:.0%} of {counted(scores['hands'], 'hand')}"
        yield Finding(f"κ {scores['kappa']:.2f}", "agreement with the clinician", detail)
    total, failed = metrics["recordings"], metrics["failed"]
    detail = f"{failed:,} failed, listed below with the cause" if failed else "none failed"
    yield Finding(f"{total - failed:,} of {total:,}", "recordings measured", detail)
