import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.metrics import explained_variance_score, r2_score

from pdscope.analyses.shortform import resampling, spearman
from pdscope.analyses.shortform.agreement import agreement, successive_visits
from pdscope.analyses.shortform.analysis import analyse
from pdscope.analyses.shortform.descriptives import contrasts
from pdscope.analyses.shortform.forms import PredictionInterval
from pdscope.analyses.shortform.space import Quota, Space
from pdscope.evaluation.bootstrap import BayesianBootstrap
from pdscope.scales import items as scale
from pdscope.scales.load import load_ratings


@pytest.fixture(scope="module")
def study(make_problem, downloads):
    problem, validation = make_problem(), load_ratings(downloads / "validation")
    return problem, validation, analyse(problem, validation, problem.options, generated=True)


def sums(data, items):
    return data.of(items)[data.used].sum(axis=1, keepdims=True)


def test_validation_uses_the_frozen_training_line(study):
    problem, validation, analysis = study
    found, items = (
        analysis.results.as_json()["forms"]["remote"]["validation"],
        analysis.results.remote[0].items,
    )
    assert not set(items) & scale.IN_PERSON
    estimate = (
        LinearRegression().fit(sums(problem.data, items), problem.total).predict(sums(validation, items))
    )
    total = validation.total()[validation.used]
    expected = {
        "evs": explained_variance_score(total, estimate),
        "r2": r2_score(total, estimate),
        "pearson": stats.pearsonr(total, estimate)[0],
        "spearman": stats.spearmanr(total, estimate)[0],
        "mean_residual": np.mean(total - estimate),
    }
    assert {name: found[name]["value"] for name in expected} == pytest.approx(expected)
    assert all(found[name]["low"] < expected[name] < found[name]["high"] for name in expected)
    assert 0.9 < found["coverage"] < 0.99


def test_published_forms_and_comparisons(study):
    problem, validation, analysis = study
    results, total = analysis.results.as_json(), validation.total()[validation.used]
    residual = total - (4.87 * sums(validation, scale.PUBLISHED_ITEMS["remote"])[:, 0] + 5.59)
    line = results["published"]["remote_with_its_line"]["validation"]
    assert line["mean_residual"]["value"] == pytest.approx(residual.mean())
    pearson = stats.pearsonr(sums(problem.data, scale.PUBLISHED_ITEMS["any_item"])[:, 0], problem.total)[0]
    assert results["published"]["any_item"]["training"]["evs"]["value"] == pytest.approx(pearson**2)
    assert results["comparison"]["Total"]["u"] == stats.mannwhitneyu(problem.total, total).statistic
    account = results["data"]["training"]
    incomplete = sum(count for cause, count in account["dropped"].items() if cause.startswith("Part"))
    assert [c["rows"] for c in account["kept_and_dropped"].values()] == [[700, incomplete]] * 2
    assert sum(results["item_frequency"]["share"].values()) == pytest.approx(3)
    assert results["curve"]["any_item"][-1]["items"] == results["best"][0]["items"]
    assert "generated" in analysis.results.forms["remote"].form.note


def test_the_predictions_are_those_behind_the_figures(study):
    for (kind, name), rows in study[2].predictions.groupby(["kind", "dataset"]):
        found, pairs = study[2].results.forms[kind], rows.dropna()
        assert explained_variance_score(rows.total, rows.estimate) == pytest.approx(
            found.fits[name].evs.value
        )
        assert len(pairs) == found.change[name].rows
        assert pairs.total_change.corr(pairs.estimate_change) == pytest.approx(
            found.change[name].pearson.value
        )


def test_threads_change_no_result(study):
    problem, validation, analysis = study
    again = analyse(replace(problem, threads=1), validation, problem.options, generated=True)
    assert json.dumps(again.results.as_json(), allow_nan=False) == json.dumps(analysis.results.as_json())


def test_a_participants_own_totals_never_reach_their_nested_estimate(make_problem):
    problem = make_problem(items="II", total="III")
    mine = problem.data.visits.participant == problem.data.visits.participant[problem.data.used][0]
    altered = problem.data.values + 500 * np.outer(mine, np.isin(problem.data.names, "3.3"))
    changed = replace(problem, data=replace(problem.data, values=altered))
    before = resampling.nested_cv(problem)["any_item"].estimate
    after = resampling.nested_cv(changed)["any_item"].estimate
    assert mine[problem.data.used].sum() > 1
    assert np.array_equal(before[mine[problem.data.used]], after[mine[problem.data.used]])
    assert not np.allclose(before, after)


def test_nested_folds_expose_a_lucky_subset(make_problem, tmp_path):
    noise = np.random.default_rng(0).integers(0, 5, (40, 25))
    np.savetxt(
        tmp_path / "noise.csv",
        noise,
        "%d",
        ",",
        header=",".join(f"n{i}" for i in range(24)) + ",y",
        comments="",
    )
    problem = make_problem(tmp_path / "noise.csv", items="n*", total="y", length=5)
    assert problem.rankings(0)["any_item"].scores[0] > 0.3
    assert explained_variance_score(problem.total, resampling.nested_cv(problem)["any_item"].estimate) < 0.1


def test_stability_finds_the_items_that_make_the_total(make_problem):
    found = resampling.stability(make_problem(items="III", total="3.1,3.9,3.10"), samples=12)
    assert found["any_item"]["subsets"] == {"3.1, 3.9, 3.10": 1}
    assert found["remote"]["share"]["3.10"] == 0
    assert len(resampling.stability(make_problem(), samples=12)["any_item"]["subsets"]) > 1


@pytest.mark.parametrize("weights", ["sum", "free"])
def test_spearman_equals_scipy_in_any_number_of_shards(make_problem, weights):
    problem = make_problem(items="IV,1.2,3.3", weights=weights)
    subsets, expected = np.array(list(combinations(range(8), 3))), []
    for subset in subsets:
        x = (
            problem.values[:, subset]
            if weights == "free"
            else problem.values[:, subset].sum(axis=1, keepdims=True)
        )
        expected.append(
            stats.spearmanr(LinearRegression().fit(x, problem.total).predict(x).round(9), problem.total)[0]
        )
    ranker = spearman.Spearman(problem)
    assert ranker.of(subsets) == pytest.approx(expected)
    for count in (1, 5, 70):
        shards = json.loads(json.dumps([ranker.shard(index, count) for index in range(count)]))
        counts = spearman.bin_counts(np.array(expected))
        assert np.array_equal(np.sum([shard["counts"] for shard in shards], axis=0), counts)
        best = {"items": problem.names(subsets[np.argmax(expected)]), "best": pytest.approx(max(expected))}
        assert spearman.merge_shards(shards) == spearman.histogram(counts) | best
    # With more shards than subsets, each subset leads its own.
    leaders = [shard["leader"] for shard in shards if shard["leader"]]
    assert [leader["items"] for leader in leaders] == list(map(problem.names, subsets))
    assert [leader["best"] for leader in leaders] == pytest.approx(expected)


def test_the_sample_of_subsets_is_uniform():
    space = Space(22, 5, include=frozenset({3}), quotas=(Quota(frozenset(range(8)), 2, 2),))
    counts = np.bincount(spearman.uniform_sample(space, 2400, seed=0).ravel())
    share = counts / counts[3]
    assert counts[3] > 2000
    assert np.delete(share, 3) == pytest.approx([1 / 7] * 7 + [3 / 14] * 14, abs=0.03)


def test_repeat_visits_do_not_narrow_an_interval():
    random = np.random.default_rng(0)
    estimate = random.normal(size=400)
    actual = estimate + random.normal(size=400)
    once = agreement(actual, estimate, BayesianBootstrap(np.arange(400), 1000, 1))
    often = agreement(
        np.tile(actual, 6), np.tile(estimate, 6), BayesianBootstrap(np.tile(np.arange(400), 6), 1000, 1)
    )
    for name in ("evs", "spearman", "mean_residual"):
        assert vars(getattr(often, name)) == pytest.approx(vars(getattr(once, name)))
    classical = stats.ttest_1samp(actual - estimate, 0).confidence_interval()
    assert (once.mean_residual.low, once.mean_residual.high) == pytest.approx(classical, abs=0.015)
    assert contrasts({"a": actual}, np.zeros(400, bool), BayesianBootstrap(np.arange(400), 100, 1)) == {}


@pytest.mark.parametrize(("rows", "least"), [(2000, 0.92), (60, 0.85)])
def test_prediction_intervals_cover_mild_and_severe_alike(rows, least):
    random = np.random.default_rng(1)
    estimate = random.uniform(10, 100, 20_000)
    actual = estimate + (2 + estimate / 8) * (random.gamma(4, 0.5, 20_000) - 2)
    lower, upper = PredictionInterval.of_errors(estimate[:rows], actual[:rows], rows).around(estimate[rows:])
    covered, severe = (lower <= actual[rows:]) & (actual[rows:] <= upper), estimate[rows:] > 55
    assert min(covered[severe].mean(), covered[~severe].mean()) > least
    assert covered.mean() < 0.975


def test_change_pairs_successive_visits_in_one_state(tmp_path):
    (tmp_path / "visits.csv").write_text(
        "id,visit,date,state,a1,a2\n"
        "p,U01,2021-05-01,ON,1,1\np,V02,2020-01-01,ON,1,1\np,V02,2020-01-01,OFF,1,1\np,V04,2021-01-01,ON,1,1\n"
        "q,V10,,ON,1,1\nq,V9,,ON,1,1\nq,BL,,ON,1,1\nr,BL,,ON,1,1\n"
    )
    pairs = zip(*successive_visits(load_ratings(tmp_path / "visits.csv")), strict=True)
    assert sorted(pairs) == [(1, 3), (3, 0), (5, 4), (6, 5)]


def test_long_searches_take_turns_and_find_the_same_winners(make_problem, monkeypatch):
    problem, told = replace(make_problem(), threads=2), []
    side_by_side = resampling.stability(problem, 5)
    monkeypatch.setattr(resampling, "BRIEF", 0)
    assert resampling.stability(replace(problem, progress=lambda *done: told.append(done)), 5) == side_by_side
    assert told == [(done, 5) for done in range(1, 6)]
