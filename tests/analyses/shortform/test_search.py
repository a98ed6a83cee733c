import shutil
import subprocess
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from math import comb
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import explained_variance_score

from pdscope.analyses.shortform import search as searching
from pdscope.analyses.shortform.kernel import BINS
from pdscope.analyses.shortform.moments import Moments
from pdscope.analyses.shortform.search import search
from pdscope.analyses.shortform.space import Quota, Space
from pdscope.core.errors import InputError

FACSIMILE = Path(__file__).parents[4] / "shared/data/scales/facsimile_50.csv"


def ratings(seed, rows, items, awkward=True):
    """Correlated ratings; the awkward ones have constant, duplicate and reversed items."""
    random = np.random.default_rng(seed)
    latent = random.normal(size=(rows, 3)) @ random.uniform(-0.2, 0.9, (3, items))
    values = np.clip(np.round(latent + random.normal(1.5, 0.8, (rows, items))), 0, 4)
    if awkward:
        a, b, c, d, e, f = random.permutation(items)[:6]
        values[:, a], values[:, b], values[:, c], values[:, d] = 0, 3, values[:, e], 4 - values[:, f]
    return values


def constrained(seed, items, length):
    random = np.random.default_rng(seed)
    order = random.permutation(items).tolist()
    forced, barred = random.integers(0, min(3, length + 1)), random.integers(0, 3)
    example = set([*order[:3], *order[5:]][:length])  # so that some subset meets the quotas
    quotas = []
    for _ in range(random.integers(3)):
        group = frozenset(random.permutation(items)[: items // 2].tolist())
        held, (below, above) = len(group & example), random.integers(2, size=2).tolist()
        quotas.append(Quota(group, max(held - below, 0), held + above))
    return Space(items, length, frozenset(order[:forced]), frozenset(order[3 : 3 + barred]), tuple(quotas))


def members(space):
    return [
        subset
        for subset in combinations(range(space.n_items), space.length)
        if space.include <= set(subset)
        and not space.exclude & set(subset)
        and all(q.least <= len(q.members & set(subset)) <= q.most for q in space.quotas)
    ]


def exact_evs(values, total, subset):
    x, y, n = values[:, subset].sum(axis=1).astype(int), total.astype(int), len(total)
    xx, xy, yy = (int(n * (a @ b) - a.sum() * b.sum()) for a, b in ((x, x), (x, y), (y, y)))
    return Fraction(xy * xy, xx * yy) if xx else Fraction(0)


def listed(ranking):
    return list(map(tuple, ranking.subsets.tolist()))


def same(one, other):
    return listed(one) == listed(other) and np.array_equal(one.scores, other.scores)


@pytest.mark.parametrize("weights", ["sum", "free"])
@pytest.mark.parametrize("seed", range(12))
def test_equals_brute_force_with_scikit_learn(seed, weights):
    values = ratings(seed, rows=[7, 40][seed % 2], items=9)
    total, space = values.sum(axis=1), constrained(seed, 9, 1 + seed % 6) if seed > 5 else Space(9, 1 + seed)
    truth = {}
    for subset in members(space):
        x = values[:, subset] if weights == "free" else values[:, subset].sum(axis=1, keepdims=True)
        truth[subset] = explained_variance_score(total, LinearRegression().fit(x, total).predict(x))
    order = sorted(truth, key=lambda subset: (-round(truth[subset], 9), subset))
    assert space.size == len(truth) > 0
    for keep, distribution in ((1000, True), (1000, False), (3, False)):
        found = search(
            Moments.of(values, total), space, weights=weights, keep=keep, distribution=distribution
        )
        assert listed(found) == order[:keep]
        assert found.scores == pytest.approx([truth[subset] for subset in order[:keep]], abs=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_ties_histogram_and_ranks_equal_exact_arithmetic(seed):
    values = ratings(seed, rows=[5, 9, 60][seed % 3], items=13)
    total, space = values.sum(axis=1), constrained(seed, 13, 4 + seed % 4)
    truth = {subset: exact_evs(values, total, subset) for subset in members(space)}
    assert space.size == len(truth)
    narrower = replace(space, exclude=space.exclude | {1, 5} - space.include)
    if not narrower.size:
        with pytest.raises(InputError, match="No form of"):
            search(Moments.of(values, total), narrower)
        return
    order, moments = sorted(truth, key=lambda subset: (-truth[subset], subset)), Moments.of(values, total)
    queries = search(moments, narrower, keep=30)
    for distribution in (False, True):
        found = search(moments, space, keep=10, distribution=distribution, queries=queries)
        assert listed(found) == order[:10]
        assert found.query_ranks.tolist() == [order.index(subset) + 1 for subset in listed(queries)]
    bins = np.bincount([int(evs * BINS) for evs in truth.values()], minlength=BINS + 1)
    assert np.array_equal(found.distribution.counts, bins)
    assert found.distribution.summary()["mean"] == pytest.approx(
        float(sum(truth.values()) / len(truth)), abs=1e-4
    )


def test_equal_fractions_tie_although_their_squares_round():
    # One copy of an item and three copies are the same predictor, with products far beyond 53 bits.
    for seed in range(10):
        item, other = ratings(seed, 30_000, 2, awkward=False).T
        values = np.column_stack([0 * item, item, item, 0 * item, item])
        found = search(Moments.of(values, 7 * item + other), Space(5, 3), keep=10, distribution=True)
        assert listed(found) == list(combinations(range(5), 3))


@pytest.mark.parametrize("weights", ["sum", "free"])
@pytest.mark.parametrize("seed", range(16))
def test_pruning_loses_nothing(seed, weights):
    values = ratings(seed, rows=[15, 80, 600, 600][seed % 4], items=26, awkward=seed % 3 == 0)
    values[:, :4] *= 1 + seed % 5  # as when an item sums several ratings
    total = values[:, : 26 - 10 * (seed % 2)].sum(axis=1)
    space, moments = constrained(seed, 26, 7) if seed > 7 else Space(26, 7), Moments.of(values, total)
    every = search(moments, space, weights=weights, keep=50, distribution=True)
    for keep in (1, 50):
        pruned = search(moments, space, weights=weights, keep=keep)
        assert listed(pruned) == listed(every)[:keep]


@pytest.mark.parametrize("weights", ["sum", "free"])
def test_pruning_skips_most_subsets(weights):
    values, space = ratings(1, 2000, 30, awkward=False), Space(30, 8)
    moments = Moments.of(values, values.sum(axis=1))
    enumerator = searching._Enumerator(moments, space, weights == "free", 1, True, None)
    enumerator.run(range(space.span))
    assert 0 < enumerator.workspaces[0].histogram.sum() < space.span / 10


@pytest.mark.parametrize("weights", ["sum", "free"])
@pytest.mark.parametrize("whole", [True, False])
def test_threads_and_chunks_change_nothing(monkeypatch, weights, whole):
    monkeypatch.setattr(searching, "CHUNK_SECONDS", 1e-5)
    values = ratings(3, 50, 22) * (1 if whole else np.pi)
    moments, space = Moments.of(values, values.sum(axis=1)), Space(22, 7)
    queries = search(moments, replace(space, exclude=frozenset({0, 3, 4})), weights=weights, keep=5)
    common = {"weights": weights, "keep": 2000, "distribution": True, "queries": queries}
    one = search(moments, space, threads=1, **common)
    others = [search(moments, space, threads=threads, **common) for threads in (2, 5)]
    monkeypatch.setattr(searching, "CHUNK_SECONDS", 0)
    for count in (2, 7, 61):
        monkeypatch.setattr(searching, "MOST_CHUNKS", count)
        others.append(search(moments, space, **common))
    for other in others:
        assert same(one, other)
        assert np.array_equal(one.distribution.counts, other.distribution.counts)
        assert np.array_equal(one.query_ranks, other.query_ranks)
    assert one.distribution.counts.sum() == comb(22, 7)


@pytest.mark.parametrize("distribution", [True, False])
def test_everything_ties(distribution):
    values = np.tile(ratings(0, 20, 1, awkward=False), 24)
    found = search(Moments.of(values, values.sum(axis=1)), Space(24, 7), keep=100, distribution=distribution)
    assert listed(found) == list(combinations(range(24), 7))[:100]
    assert set(found.scores) == {1}


@pytest.mark.parametrize(("items", "length"), [(90, 3), (260, 2), (12, 12), (70, 68)])
def test_wide_tables_and_long_forms(items, length):
    values = ratings(2, 300, items, awkward=False)
    total, subsets = values[:, ::2].sum(axis=1), np.array(list(combinations(range(items), length)))
    covariance = np.cov(values.T, total)
    variance = covariance[subsets[:, :, None], subsets[:, None]].sum(axis=(1, 2))
    best = subsets[(covariance[subsets, -1].sum(axis=1) ** 2 / variance).argmax()]
    for distribution in (True, False):
        found = search(Moments.of(values, total), Space(items, length), distribution=distribution)
        assert found.subsets[0].tolist() == best.tolist()


def test_regressions_with_more_items_than_rows_tie():
    values = np.random.default_rng(0).normal(size=(4, 16))
    for distribution in (True, False):
        moments = Moments.of(values, values.sum(axis=1))
        found = search(moments, Space(16, 6), weights="free", keep=500, distribution=distribution)
        assert listed(found) == list(combinations(range(16), 6))[:500]


def test_repeats_count_as_copies_of_rows():
    values, repeats = ratings(0, 30, 8), np.random.default_rng(0).integers(0, 4, 30)
    copied = values.repeat(repeats, axis=0)
    weighted = Moments.of(values, values.sum(axis=1), repeats)
    assert np.array_equal(weighted.matrix, Moments.of(copied, copied.sum(axis=1)).matrix)


def test_a_search_of_days_is_refused_with_its_size():
    values = ratings(0, 30, 65)
    with pytest.raises(InputError, match=f"{comb(65, 25):,} subsets.*days.*Shorten"):
        search(Moments.of(values, values.sum(axis=1)), Space(65, 25))


def test_an_interruption_stops_the_remaining_work(monkeypatch):
    def interrupt(more, of):
        raise KeyboardInterrupt

    run, begun = searching._Enumerator.run, []
    monkeypatch.setattr(
        searching._Enumerator, "run", lambda self, task: begun.append(task) or run(self, task)
    )
    values = ratings(0, 99, 50)
    with pytest.raises(KeyboardInterrupt):
        search(Moments.of(values, values.sum(axis=1)), Space(50, 11), distribution=True, progress=interrupt)
    assert sum(map(len, begun)) < comb(50, 11) / 10


@pytest.mark.skipif(not FACSIMILE.exists(), reason="../shared/data is absent")
def test_known_answer():
    values = np.loadtxt(FACSIMILE, delimiter=",", skiprows=1)[:, 2:]
    moments = Moments.of(values, values.sum(axis=1))
    found = search(moments, Space(50, 8), keep=100_000, distribution=True)
    assert found.scores[:3] == pytest.approx([0.92277143, 0.92228054, 0.92185907], abs=5e-9)
    assert listed(found)[0] == (9, 19, 21, 24, 29, 33, 39, 42)
    assert found.distribution.counts.sum() == 536_878_650
    assert same(found, search(moments, Space(50, 8), keep=100_000))
    free = search(moments, Space(50, 8), weights="free")
    assert listed(free) == listed(found)[:1]
    assert free.scores[0] == pytest.approx(0.92528, abs=5e-6)


@pytest.mark.optional
@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_free_weights_equal_leaps():
    values = ratings(5, 400, 28, awkward=False)
    script = """if (!requireNamespace("leaps", quietly = TRUE)) quit(status = 77)
        x <- as.matrix(read.table(file("stdin")))
        s <- summary(leaps::regsubsets(x, rowSums(x), nvmax = 7, nbest = 10, really.big = TRUE))
        write.table(cbind(s$rsq, s$which[, -1])[61:70, ], col.names = FALSE, row.names = FALSE)"""
    table = "\n".join(" ".join(map(str, row)) for row in values)
    peer = subprocess.run(["Rscript", "-e", script], input=table, capture_output=True, text=True, check=False)
    if peer.returncode == 77:
        pytest.skip("R's leaps is not installed")
    answer = np.loadtxt(peer.stdout.splitlines())
    found = search(Moments.of(values, values.sum(axis=1)), Space(28, 7), weights="free", keep=10)
    assert listed(found) == [tuple(np.flatnonzero(row[1:])) for row in answer]
    assert found.scores == pytest.approx(answer[:, 0], abs=1e-9)
