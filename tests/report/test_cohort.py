import datetime
import json
import random

import pandas as pd
import pytest

from pdscope.analyses.cohort import comparisons
from pdscope.analyses.cohort.statistics import cohort_statistics
from pdscope.analyses.cohort.table import COLUMNS
from pdscope.report.assemble import metrics_json
from pdscope.report.cohort import measurement_section

FAILED = {"status": "failed", "reason": "too dark"} | dict.fromkeys(
    ["tremor", "frequency_hz", "peak_amplitude_cm", "rating"]
)
STILL = {"tremor": False, "frequency_hz": None, "peak_amplitude_cm": 0.0, "rating": 0}


def hands(*recordings):
    """Both hands of each recording: a tremor of 2 cm, but for what is given."""
    usual = {
        "participant": "P1",
        "video": "v.mp4",
        "task": "rest",
        "status": "ok",
        "warnings": "",
        "page": "p.html",
    }
    usual |= {"tremor": True, "frequency_hz": 5.0, "peak_amplitude_cm": 2.0, "rating": 2}
    return [
        dict.fromkeys(COLUMNS) | usual | {"hand": side, "sheet_row": row} | given
        for row, given in enumerate(recordings, 2)
        for side in ("left", "right")
    ]


def section(*recordings, scale="mds-updrs"):
    return measurement_section(cohort_statistics(hands(*recordings), scale), False, [])


def test_kappa_is_linearly_weighted_and_leaves_out_what_was_not_measured():
    pairs = [(1, 1), (1, 1), (2, 2), (3, 3), (1, 3)]
    rated = [{"clinician_rating": a, "rating": b, "peak_amplitude_cm": b} for a, b in pairs]
    scores = section(*rated, FAILED | {"clinician_rating": 4}).metrics["clinician"]
    # The mean distance is 2/5. By chance, with margins (3, 1, 1) and (2, 1, 2), it is 24/25.
    assert scores["kappa"] == pytest.approx(1 - (2 / 5) / (24 / 25))
    assert (scores["hands"], scores["exact"]) == (10, 0.8)
    assert "kappa" not in section(*rated, scale="tetras").metrics["clinician"]


def test_treatment_is_compared_within_a_visit_and_task():
    metrics = section(
        {"visit": "1", "medication": "off"},
        {"visit": "1", "medication": "on", "peak_amplitude_cm": 0.5},
        {"visit": "2", "medication": "on", "peak_amplitude_cm": 9.0},
        {"visit": "1", "medication": "on", "peak_amplitude_cm": 9.0, "task": "postural"},
    ).metrics
    assert metrics["treatment"] == {"medication": {"hands": 2, "median_change": -0.75}}


def test_visits_are_ordered_by_number_and_keep_to_one_state():
    rows = hands({"visit": "V10"}, {"visit": "V2"}, {"visit": "V3", "medication": "on"})
    series = comparisons.over_visits(pd.DataFrame(rows))
    assert list(series.visit) == ["V2", "V10", "V2", "V10"]


def test_without_labels_each_part_says_what_it_needs():
    body = section({}).body
    assert all(column in body for column in ("visit or date", "medication or dbs", "left_rating"))


@pytest.mark.parametrize("seed", range(6))
def test_any_small_cohort_gives_a_section(seed):
    rng = random.Random(seed)
    choices = {
        "visit": [None, "1", "$2_"],
        "date": [None, datetime.date(2024, 1, 1), datetime.date(2024, 6, 1)],
        "medication": [None, "on", "off"],
        "dbs": [None, "on"],
        "clinician_rating": [None, 0.0, 2.0],
    }
    outcomes = [[FAILED], [STILL], [{}, FAILED, STILL, STILL | {"rating": None}, {"frequency_hz": None}]][
        min(seed, 2)
    ]
    recordings = [
        rng.choice(outcomes) | {name: rng.choice(values) for name, values in choices.items()}
        for _ in range(2 * seed + 1)
    ]
    made = section(*recordings)
    metrics = json.loads(metrics_json([made]), parse_constant=pytest.fail)["measurement"]
    assert metrics["failed"] == sum("status" in each for each in recordings)
    assert "nan" not in " ".join(finding.value + finding.detail for finding in made.findings)
