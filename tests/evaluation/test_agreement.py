import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn import metrics

from pdscope.evaluation.agreement import agreement, difference, spearman, wins
from pdscope.evaluation.bootstrap import Estimate
from pdscope.evaluation.calibration import calibration
from pdscope.evaluation.roc import roc


def ratings(seed, count=120):
    rng = np.random.default_rng(seed)
    truth = rng.choice([0, 1, 3], count)
    return truth, (truth + rng.integers(-1, 2, count)).clip(0, 3), np.arange(count) // 2


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("seed", range(5))
def test_scores_are_those_of_scikit_learn_and_scipy(seed):
    truth, said, people = ratings(seed)
    found = agreement(truth, said, people, 4, 200)
    assert found.kappa.value == pytest.approx(
        metrics.cohen_kappa_score(truth, said, labels=range(4), weights="linear")
    )
    assert found.balanced_accuracy.value == pytest.approx(metrics.balanced_accuracy_score(truth, said))
    assert found.confusion == metrics.confusion_matrix(truth, said, labels=range(4)).tolist()
    assert spearman(truth, said, people, 200).value == pytest.approx(spearmanr(truth, said).statistic)
    curve = roc(truth > 1, said / 3, people, 200)
    alarms, hits, _ = metrics.roc_curve(truth > 1, said, drop_intermediate=False)
    assert curve.auc.value == pytest.approx(metrics.roc_auc_score(truth > 1, said))
    assert curve.sensitivity.value == pytest.approx(hits[alarms <= 0.05].max())


def test_intervals_cover_the_true_kappa():
    true = agreement(*ratings(999, 200_000)[:2], np.zeros(200_000), 4, 0).kappa.value
    found = [agreement(*ratings(seed), 4, 300).kappa for seed in range(150)]
    assert 0.89 < np.mean([each.low < true < each.high for each in found]) < 0.995


def test_repeating_a_participants_hands_does_not_narrow_the_interval():
    once = agreement(*ratings(0), 4, 300).kappa
    repeated = agreement(*(np.repeat(column, 5) for column in ratings(0)), 4, 300).kappa
    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))


def test_a_difference_is_paired():
    truth, said, people = ratings(0)
    better = np.where(people < 12, truth, said)
    alone, gap = (
        agreement(truth, said, people, 4, 500).kappa,
        difference(truth, better, said, people, 4, 500).kappa,
    )
    assert gap.low > 0 and alone.value + gap.value < alone.high


def test_five_wins_in_five_folds_and_folds_that_decide_nothing():
    assert wins([0.52, 0.54, 0.5, 0.52, 0.52], [0.26, 0.37, 0.37, 0.38, 0.37]).p_value == 0.03125
    assert wins([0.5, None], [0.5, 0.2]).p_value is None


def test_what_the_data_cannot_show_is_missing():
    same, said, people = np.zeros(20, int), np.arange(20) % 2, np.arange(20)
    found = agreement(same, said, people, 4, 100)
    assert found.kappa == found.balanced_accuracy == spearman(same, said, people, 100) == Estimate()
    assert (
        roc(same > 0, said, people, 100).auc == roc(said > 0, people, people, 100).sensitivity == Estimate()
    )
    assert agreement(said, said, people, 4, 100).kappa == Estimate(1.0)
    assert agreement(same[:0], same[:0], people[:0], 4, 100).kappa == Estimate()


def test_calibration_tells_honest_probabilities_from_boastful_ones():
    rng = np.random.default_rng(0)
    honest = rng.dirichlet([1, 1, 1], 3000)
    truth, people = (rng.random((3000, 1)) > honest.cumsum(1)).sum(1), np.arange(3000) % 50
    found = calibration(truth, honest, people, 100)
    assert found.brier.value == pytest.approx(metrics.brier_score_loss(truth, honest))
    assert found.error < 0.02 and calibration(truth, np.eye(3)[honest.argmax(1)], people, 100).error > 0.1
