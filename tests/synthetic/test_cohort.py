import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from pdscope.core.errors import InputError
from pdscope.synthetic import cohort


def test_planning_imports_nothing_heavy():
    code = "import sys; from pdscope.synthetic.cohort import plan; plan(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"scipy", "cv2", "av", "numba", "pandas"} & set(modules.split())


def test_a_larger_cohort_begins_with_the_smaller_one():
    small, large = cohort.plan(3, 8), cohort.plan(3, 150)
    assert large[: len(small)] == small != cohort.plan(4, 8)
    assert len({recording.name for recording in large}) == len(large)


@pytest.mark.parametrize("wrong", [{"seed": -1}, {"participants": 0}, {"seconds": 1}, {"size": (641, 480)}])
def test_impossible_cohorts_are_refused(wrong):
    with pytest.raises(InputError):
        cohort.plan(**wrong)


def test_the_demo_has_what_the_studies_need(tmp_path):
    recordings = cohort.plan()
    cohort.write_sheet(recordings, tmp_path / "recordings.csv")
    cohort.write_truth(recordings, tmp_path / "truth.csv")
    sheet, truth = pd.read_csv(tmp_path / "recordings.csv"), pd.read_csv(tmp_path / "truth.csv")
    rated = sheet[["left_rating", "right_rating"]].to_numpy().ravel()

    assert set(rated) == set(truth.rating) == {0, 1, 2, 3, 4}
    assert 0.6 < np.mean(rated == truth.rating) < 0.95
    assert set(sheet.diagnosis) == {"PT", "ET", "DT", "FT", "NT"}
    assert (sheet.site.nunique(), sheet.visit.max()) == (3, 3)
    assert len(sheet[sheet.holdout].groupby(["medication", "dbs"])) == 4
    assert not set(sheet[sheet.holdout].participant) & set(sheet[~sheet.holdout].participant)
    assert list(truth.in_view) == list(truth.fault != cohort.BADLY_AIMED)
    assert sorted(each.fault for each in recordings if each.fault) == sorted(cohort.FAULTS.values())


def test_types_overlap_in_size_and_frequency_but_differ_in_regularity_and_task():
    hands = pd.DataFrame(
        each.row | vars(tremor.waveform)
        for each in cohort.plan(1, 300)
        for tremor in (each.scene.left, each.scene.right)
        if tremor
    )
    types = hands[hands.holdout == "false"].groupby("diagnosis")
    assert set(types.groups) == {"PT", "ET", "DT", "FT"}
    for measure in ("mm", "hz"):
        assert types[measure].quantile(0.25).max() < types[measure].quantile(0.75).min()
    assert types.jitter_hz.median()["DT"] > 2 * types.jitter_hz.median()["ET"]
    total = types.apply(lambda group: group.groupby("task").mm.sum(), include_groups=False)
    assert total.loc["PT", "rest"] > total.loc["PT", "postural"]
    assert total.loc["ET", "rest"] < total.loc["ET", "postural"] / 4
    treated = hands[hands.holdout == "true"].groupby(["medication", "dbs"]).mm.sum()
    assert treated["off", "off"] > treated["on", "off"] > treated["on", "on"]


def test_a_written_cohort_is_the_same_for_any_number_of_threads(tmp_path):
    files = []
    for threads in (1, 2):
        folder = tmp_path / str(threads)
        cohort.write_cohort(cohort.plan(0, 1, (160, 120), 3), folder, threads)
        names = ["truth.csv", *pd.read_csv(folder / "recordings.csv").video]
        files.append([(folder / name).read_bytes() for name in names])
    assert len(files[0]) == 3
    assert files[0] == files[1]
