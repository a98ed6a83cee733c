"""ROC curves, with bootstrap intervals for the AUC and the sensitivity."""

from dataclasses import dataclass

import numpy as np

from pdscope.evaluation.bootstrap import Estimate, ratio, resamples

SPECIFICITY = 0.95
FEWEST_NEGATIVES = 20  # with fewer, one false alarm is already more than 5%


@dataclass(frozen=True)
class Roc:
    """Without both groups there is no curve, and its estimates are None."""

    positives: int
    negatives: int
    auc: Estimate
    sensitivity: Estimate  # the best of any threshold that keeps 95% specificity
    false_positive_rate: list[float]
    true_positive_rate: list[float]


def roc(positive: np.ndarray, score: np.ndarray, groups: np.ndarray, draws: int) -> Roc:
    from sklearn.metrics import roc_curve

    counts = int(positive.sum()), int((~positive).sum())
    if not all(counts):
        return Roc(*counts, Estimate(), Estimate(), [], [])
    order = np.argsort(-score)
    thresholds = np.flatnonzero(np.diff(score[order], append=-np.inf))
    weights = resamples(groups, draws)[:, order]

    def rate(group: np.ndarray) -> np.ndarray:
        above = np.pad((weights * group[order]).cumsum(1)[:, thresholds], ((0, 0), (1, 0)))
        return ratio(above, above[:, -1:])

    hits, alarms = rate(positive), rate(~positive)
    auc = (np.diff(alarms) * (hits[:, 1:] + hits[:, :-1]) / 2).sum(1)
    sensitivity = np.where(np.isnan(auc), np.nan, (hits * (alarms <= 1 - SPECIFICITY + 1e-9)).max(1))
    at_specificity = Estimate.of(sensitivity) if counts[1] >= FEWEST_NEGATIVES else Estimate()
    curve = (axis.round(4).tolist() for axis in roc_curve(positive, score)[:2])
    return Roc(*counts, Estimate.of(auc), at_specificity, *curve)
