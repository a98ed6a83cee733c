"""The report's section on the tremor measured in all recordings."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pdscope.analyses.cohort import comparisons
from pdscope.analyses.cohort.comparisons import SIZE
from pdscope.analyses.cohort.table import COLUMNS, Hand
from pdscope.core.signal import BAND_HZ
from pdscope.report import cohort_plots
from pdscope.report.html import counted, render
from pdscope.report.section import Finding, Section
from pdscope.study.plan import Study

_NAME, _TITLE = "measurement", "Tremor from video"
_SIZES_CM = (0, 0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2, 3, 4, 5, 7.5, 10)
_NUMBERS = dict.fromkeys([SIZE, "frequency_hz", "rating", "clinician_rating"], float)


def measurement_section(rows: list[Hand], study: Study) -> Section:
    """The section for the rows of `measurements.gather`. Its parts appear where the data allows."""
    if not rows:
        needs = "videos, listed in the sheet that `recordings` names in params.yaml"
        return Section(name=_NAME, title=_TITLE, needs=needs)
    table = pd.DataFrame(rows, columns=COLUMNS, dtype=object).astype(_NUMBERS)
    hands = _labelled(table[table.status == "ok"].astype({"tremor": bool}))
    recordings = list(zip(rows[::2], rows[1::2], strict=True))
    scale = study.settings.rating_scale
    parts = {
        "hands": hands,
        "tremors": hands[hands.tremor & hands.frequency_hz.notna()],
        "pairs": comparisons.left_and_right(hands),
        "visits": comparisons.over_visits(hands),
        "treatments": comparisons.over_treatments(hands),
        "rated": comparisons.rated(hands),
    }
    metrics = _totals(table, hands) | {
        "treatment": comparisons.treatment_changes(parts["treatments"]),
        "clinician": comparisons.agreement(parts["rated"], same_scale=scale == "mds-updrs"),
    }
    if study.truth_path:
        parts["truth"] = comparisons.with_truth(hands, study.truth_path)
        metrics["truth"] = comparisons.accuracy(parts["truth"])
    body = render(
        "cohort.html",
        plots=cohort_plots,
        metrics=metrics,
        recordings=recordings,
        scale=scale,
        fewest_hands=comparisons.FEWEST_HANDS,
        ignored_columns=study.sheet.ignored_columns,
        **parts,
    )
    return Section(
        name=_NAME,
        title=_TITLE,
        generated=study.generated,
        findings=list(_findings(metrics, hands)),
        body=body,
        metrics={name: value for name, value in metrics.items() if value != {}},
        plots=_plots(parts["tremors"]),
        sources=study.sources,
    )


def _plots(tremors: pd.DataFrame) -> dict[str, list[dict[str, Any]]]:
    """Counts on fixed grids, so that two commits can be laid over each other."""
    return {
        "tremor_size": [
            {"cm": cm, "hands at least this large": int((tremors[SIZE] >= cm).sum())} for cm in _SIZES_CM
        ],
        "tremor_frequency": [
            {"Hz": hz, "hands": int(((2 * tremors.frequency_hz).round() == 2 * hz).sum())}
            for hz in np.arange(BAND_HZ[0], BAND_HZ[1] + 0.5, 0.5).tolist()
        ],
    }


def _labelled(hands: pd.DataFrame) -> pd.DataFrame:
    """With the words that a dot shows under the pointer."""
    labels, tips = [], []
    for hand in hands.itertuples():
        labels.append(f"{hand.participant}, {hand.task}" + (f", visit {hand.visit}" if hand.visit else ""))
        rhythm = f" at {hand.frequency_hz:.1f} Hz" if pd.notna(hand.frequency_hz) else ""
        tips.append(f"{labels[-1]}, {hand.hand} hand: {hand.peak_amplitude_cm:.2f} cm{rhythm}")
    return hands.assign(label=labels, tip=tips)


def _totals(table: pd.DataFrame, hands: pd.DataFrame) -> dict[str, Any]:
    tremors = hands[hands.tremor]
    return {
        "participants": table.participant.nunique(),
        "recordings": table.sheet_row.nunique(),
        "failed": table.sheet_row.nunique() - hands.sheet_row.nunique(),
        "hands_measured": len(hands),
        "hands_failed": len(table) - len(hands),
        "hands_rated": int(hands.rating.count()),
        "hands_with_tremor": len(tremors),
        "median_frequency_hz": tremors.frequency_hz.dropna().median(),
        "median_peak_amplitude_cm": tremors[SIZE].median(),
    }


def _findings(metrics: dict[str, Any], hands: pd.DataFrame) -> Iterator[Finding]:
    tremors, judged = hands[hands.tremor], hands.dropna(subset="rating")
    if len(judged):
        people = (
            f"in {tremors.participant.nunique():,} of {counted(judged.participant.nunique(), 'participant')}"
        )
        yield Finding(value=f"{len(tremors):,} of {len(judged):,}", label="hands show tremor", detail=people)
    for column, unit, label in (
        ("frequency_hz", "Hz", "median frequency"),
        (SIZE, "cm", "median peak amplitude"),
    ):
        if tremors[column].count():
            low, middle, high = tremors[column].quantile([0.25, 0.5, 0.75])
            detail = f"middle half: {low:.2g} to {high:.2g} {unit}"
            yield Finding(value=f"{middle:.2g} {unit}", label=label, detail=detail)
    if "kappa" in (scores := metrics["clinician"]):
        detail = f"the same rating in {scores['exact']:.0%} of {counted(scores['hands'], 'hand')}"
        yield Finding(value=f"κ {scores['kappa']:.2f}", label="agreement with the clinician", detail=detail)
    total, failed = metrics["recordings"], metrics["failed"]
    detail = f"{failed:,} failed, listed below with the cause" if failed else "none failed"
    yield Finding(value=f"{total - failed:,} of {total:,}", label="recordings measured", detail=detail)
