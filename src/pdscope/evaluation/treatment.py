"""Does a model see what levodopa and DBS do, as the clinician does? Tables 8 and 9 of Duque-Quiceno et al."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

BASELINE, TREATMENTS = "baseline", ("levodopa", "DBS", "DBS + levodopa")
STATES = (BASELINE, *TREATMENTS)  # by `state_code`
RATERS = ("clinician", "model")
COMPARISONS = 9  # three pairs of treatments for each rater, and the raters under each treatment
LEVEL = 0.05


@dataclass(frozen=True)
class SignedRanks:
    """A Wilcoxon signed-rank test. `verdict` is stars, `ns`, or why the test can say nothing."""

    about: str
    first: str
    second: str
    pairs: int
    differing: int  # only these enter the test
    verdict: str
    statistic: float | None = None
    p_value: float | None = None
    corrected: float | None = None


@dataclass(frozen=True)
class Effect:
    """The share of the baseline score that a treatment removes, averaged over participants."""

    rater: str
    treatment: str
    participants: int
    mean: float
    standard_error: float | None


@dataclass(frozen=True)
class TreatmentEffects:
    participants: int  # with tremor at baseline, and a treatment to compare
    unseen: int  # those of them in whom the model saw none, so that it has no improvement
    effects: list[Effect]
    between_treatments: list[SignedRanks]  # one-sided: the second improves more
    between_raters: list[SignedRanks]  # two-sided


def state_code(medication: Any, dbs: Any) -> Any:
    """0 for neither, 1 for medication, 2 for DBS and 3 for both, from the sheet's cells or whole columns."""
    return (medication == "on") + 2 * (dbs == "on")


def treatment_effects(hands: pd.DataFrame) -> TreatmentEffects | None:
    """From a row for each hand, with its participant, visit, side, state, and the scores of both raters."""
    gains = improvements(hands)
    if gains.empty:
        return None

    def of(rater: str, treatment: str) -> pd.Series:
        return gains.loc[gains["state"] == treatment].set_index("participant")[rater].dropna()

    effects = [
        Effect(rater, treatment, len(each), float(each.mean()), float(each.sem()) if len(each) > 1 else None)
        for rater in RATERS
        for treatment in TREATMENTS
        if len(each := of(rater, treatment))
    ]
    return TreatmentEffects(
        participants=gains["participant"].nunique(),
        unseen=int(gains.groupby("participant")["model"].count().eq(0).sum()),
        effects=effects,
        between_treatments=[
            signed_ranks((rater, x, y), of(rater, x) - of(rater, y), "less")
            for rater in RATERS
            for x, y in combinations(TREATMENTS, 2)
        ],
        between_raters=[
            signed_ranks((each, *RATERS), of("clinician", each) - of("model", each), "two-sided")
            for each in TREATMENTS
        ],
    )


def improvements(hands: pd.DataFrame) -> pd.DataFrame:
    """Each participant's relative improvement under each treatment, in hands that trembled at baseline."""
    same_hand, raters = ["participant", "visit", "side"], list(RATERS)
    scores = hands.groupby([*same_hand, "state"], as_index=False)[raters].mean()
    baseline = scores[(scores["state"] == BASELINE) & (scores["clinician"] > 0)].drop(columns="state")
    paired = scores[scores["state"] != BASELINE].merge(baseline, on=same_hand, suffixes=("", " before"))
    totals = paired.drop(columns=same_hand[1:]).groupby(["participant", "state"], as_index=False).sum()
    for rater in raters:
        totals[rater] = 1 - totals[rater] / totals[f"{rater} before"].replace(0, np.nan)
    return totals[["participant", "state", *raters]]


def signed_ranks(
    names: tuple[str, str, str], differences: pd.Series, alternative: Literal["less", "two-sided"]
) -> SignedRanks:
    gaps = differences.dropna().to_numpy(float).round(9)  # so that equal fractions tie
    if not gaps.any():
        why = "no participant differs" if len(gaps) else "no participant has both"
        return SignedRanks(*names, len(gaps), 0, why)
    statistic, p_value = map(float, wilcoxon(gaps[gaps != 0], alternative=alternative))
    corrected, differing = bonferroni(p_value), int(np.count_nonzero(gaps))
    least_possible = (1 if alternative == "less" else 2) * 0.5**differing
    stars = "*" * sum(corrected < level for level in (LEVEL, 0.01, 0.001))
    verdict = stars or ("ns" if bonferroni(least_possible) < LEVEL else "too few differ to tell")
    return SignedRanks(*names, len(gaps), differing, verdict, statistic, p_value, corrected)


def bonferroni(p_value: float) -> float:
    return min(COMPARISONS * p_value, 1.0)
