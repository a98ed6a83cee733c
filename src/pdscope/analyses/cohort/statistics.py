"""A cohort's measured hands, the comparisons that they allow, and the figures of each."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pdscope.analyses.cohort import comparisons
from pdscope.analyses.cohort.comparisons import SIZE
from pdscope.analyses.cohort.table import COLUMNS, HandRow
from pdscope.core.signal import BAND_HZ

_SIZES_CM = (0, 0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2, 3, 4, 5, 7.5, 10)
_HZ = np.arange(BAND_HZ[0], BAND_HZ[1] + 0.5, 0.5).tolist()
_NUMBERS = dict.fromkeys([SIZE, "frequency_hz", "rating", "clinician_rating"], float)


@dataclass(frozen=True)
class CohortStatistics:
    rows: list[HandRow]
    scale: str  # the clinician's
    subsets: dict[str, pd.DataFrame]  # the measured hands, and those of them that enter each comparison
    metrics: dict[str, Any]
    quartiles: dict[str, list[float]]  # of the tremors' frequency and size, where any has one
    participants: tuple[int, int]  # with tremor, and rated
    histograms: dict[str, list[dict[str, Any]]]  # on fixed grids, so that two commits can be overlaid


def cohort_statistics(rows: list[HandRow], scale: str, truth: Path | None = None) -> CohortStatistics:
    """`truth` is a generated cohort's truth.csv."""
    table = pd.DataFrame(rows, columns=COLUMNS, dtype=object).astype(_NUMBERS)
    hands = table[table.status == "ok"].astype({"tremor": bool})
    tremors = hands[hands.tremor]
    timed = tremors[tremors.frequency_hz.notna()]
    subsets = {
        "hands": hands,
        "tremors": timed,
        "pairs": comparisons.left_and_right(hands),
        "visits": comparisons.over_visits(hands),
        "treatments": comparisons.over_treatments(hands),
        "rated": hands.dropna(subset=["rating", "clinician_rating"]),
    }
    metrics = {
        "participants": table.participant.nunique(),
        "recordings": table.sheet_row.nunique(),
        "failed": table.sheet_row.nunique() - hands.sheet_row.nunique(),
        "hands_measured": len(hands),
        "hands_failed": len(table) - len(hands),
        "hands_rated": int(hands.rating.count()),
        "hands_with_tremor": len(tremors),
        "median_frequency_hz": timed.frequency_hz.median(),
        "median_peak_amplitude_cm": tremors[SIZE].median(),
        "treatment": comparisons.treatment_changes(subsets["treatments"]),
        "clinician": comparisons.agreement(subsets["rated"], same_scale=scale == "mds-updrs"),
    }
    if truth:
        subsets["truth"] = comparisons.with_truth(hands, truth)
        metrics["truth"] = comparisons.accuracy(subsets["truth"])
    columns = [name for name in ("frequency_hz", SIZE) if tremors[name].count()]
    quartiles = {name: tremors[name].quantile([0.25, 0.5, 0.75]).tolist() for name in columns}
    participants = tremors.participant.nunique(), hands.dropna(subset="rating").participant.nunique()
    sizes = [{"cm": cm, "hands at least this large": int((timed[SIZE] >= cm).sum())} for cm in _SIZES_CM]
    frequencies = [{"Hz": hz, "hands": int(((2 * timed.frequency_hz).round() == 2 * hz).sum())} for hz in _HZ]
    histograms = {"tremor_size": sizes, "tremor_frequency": frequencies}
    return CohortStatistics(rows, scale, subsets, metrics, quartiles, participants, histograms)
