import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from pdscope.evaluation.treatment import BASELINE, TREATMENTS, bonferroni, improvements, treatment_effects
from pdscope.evaluation.visibility import visibility_by_task


def cohort(*people):
    """Each person is the clinician's and the model's scores, in the four states."""
    rows = [
        (f"P{number}", "1", "left", state, *scores)
        for number, person in enumerate(people)
        for state, *scores in zip((BASELINE, *TREATMENTS), *person, strict=True)
    ]
    return pd.DataFrame(rows, columns=["participant", "visit", "side", "state", "clinician", "model"])


def test_the_correction_gives_the_papers_values_capped_at_one():
    assert [bonferroni(0.006549), bonferroni(0.026857)] == pytest.approx([0.058943, 0.24171], abs=1e-5)
    assert bonferroni(0.348379) == 1


def test_only_hands_with_tremor_at_baseline_count():
    hands = cohort(([2, 1, 0, 0], [3, 2, 1, 0]), ([0, 1, 1, 1], [2, 0, 0, 0]), ([1, 1, 0, 0], [0, 0, 0, 0]))
    gains = improvements(hands).set_index(["participant", "state"])
    assert gains.loc["P0", "levodopa"].tolist() == pytest.approx([1 / 2, 1 / 3])
    found = treatment_effects(hands)
    assert (found.participants, found.unseen) == (2, 1)
    assert treatment_effects(hands[hands.participant == "P1"]) is None


def test_the_tests_point_the_right_way_and_say_when_they_can_say_nothing():
    person = [3, 2, 0, 0], [3, 2, 0, 0]
    found = treatment_effects(cohort(*[person] * 9))
    drug_or_dbs, _, dbs_or_both = found.between_treatments[:3]
    assert (drug_or_dbs.statistic, drug_or_dbs.p_value, drug_or_dbs.verdict) == (0, pytest.approx(2**-9), "*")
    assert (dbs_or_both.p_value, dbs_or_both.verdict) == (None, "no participant differs")
    assert treatment_effects(cohort(*[person] * 7)).between_treatments[0].verdict == "too few differ to tell"
    assert treatment_effects(cohort(*[([3, 0, 2, 2],) * 2] * 8)).between_treatments[0].verdict == "ns"


def test_visibility_is_tested_by_participant_however_many_recordings_each_has():
    postural, rest = np.random.default_rng(0).uniform([[0.5], [0.7]], [[0.9], [1]], (2, 6))
    rows = [(n, "postural", value) for n, value in enumerate(postural)] * 10
    rows += [(n, "rest", value) for n, value in enumerate(rest)] + [(0, "tapping", 1)]
    found = visibility_by_task(pd.DataFrame(rows, columns=["participant", "task", "visibility"]), "postural")
    assert found[1].p_value == pytest.approx(ttest_rel(postural, rest, alternative="less").pvalue)
    assert (found[2].test, found[2].p_value) == ("too few participants to test", None)
