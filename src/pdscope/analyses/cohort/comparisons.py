"""The comparisons that a cohort's measurements allow. Each takes the table of measured hands."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from pdscope.evaluation.agreement import linear_kappa
from pdscope.evaluation.treatment import state_code

RATINGS = range(5)
FEWEST_HANDS = 10  # for a statistic of agreement
SIZE = "peak_amplitude_cm"
SMALLEST_CM = 0.01  # smaller sizes are drawn and compared as this

_SAME_HAND = ["participant", "hand", "task"]


def left_and_right(hands: pd.DataFrame) -> pd.DataFrame:
    """A row for each recording in which both hands were measured."""
    left, right = (hands[hands.hand == side] for side in ("left", "right"))
    return left.merge(right[["sheet_row", SIZE, "tremor"]], on="sheet_row", suffixes=("_left", "_right"))


def over_visits(hands: pd.DataFrame) -> pd.DataFrame:
    """Hands seen more than once in the same task and state, with their `series` and its `when`.

    `when` is months since the participant's first visit, or a categorical of visits where dates are lacking.
    """
    dated = hands[hands.date.notna()]
    days = pd.to_datetime(dated.date)
    months = (days - days.groupby(dated.participant).transform("min")).dt.days / 30.44
    named = hands[hands.visit.notna()]
    visits = pd.Categorical(named.visit, _in_order(list(named.visit.unique())), ordered=True)
    by = [*_SAME_HAND, "medication", "dbs"]
    choices = _series(dated.assign(when=months), by), _series(named.assign(when=visits), by)
    return max(choices, key=len)


def over_treatments(hands: pd.DataFrame) -> pd.DataFrame:
    """Hands seen in more than one treatment state at one visit, with their `series` and its `when`."""
    names = ["untreated", "medication", "DBS", "both"]
    known = hands[hands.medication.notna() | hands.dbs.notna()]
    occasion = known.visit.where(known.visit.notna(), known.date.astype(str))
    states = pd.Categorical.from_codes(state_code(known.medication, known.dbs), names, ordered=True)
    return _series(known.assign(when=states, occasion=occasion), [*_SAME_HAND, "occasion"])


def treatment_changes(series: pd.DataFrame) -> dict[str, dict[str, float]]:
    """For each state, the median change in size from untreated, among hands with tremor when untreated."""
    trembling = series.series[(series.when == "untreated") & series.tremor]
    sizes = series[series.series.isin(trembling)].groupby(["when", "series"], observed=True)[SIZE].median()
    changes = {}
    for state in sizes.index.unique("when").drop("untreated", errors="ignore"):
        change = (sizes[state] / sizes["untreated"] - 1).dropna()
        changes[state] = {"hands": len(change), "median_change": change.median()}
    return changes


def rating_counts(hands: pd.DataFrame) -> np.ndarray:
    """The confusion matrix, with a row for each of the clinician's ratings."""
    counts = pd.crosstab(hands.clinician_rating, hands.rating)
    return counts.reindex(RATINGS, columns=RATINGS, fill_value=0).to_numpy()


def agreement(hands: pd.DataFrame, same_scale: bool) -> dict[str, float]:
    """How well the measurements follow the clinician. Empty where too little was rated to say."""
    if len(hands) < FEWEST_HANDS or min(hands.clinician_rating.nunique(), hands[SIZE].nunique()) < 2:
        return {}
    scores = {"hands": len(hands), "spearman": hands[SIZE].corr(hands.clinician_rating, method="spearman")}
    if same_scale:
        clinician, measured = hands.clinician_rating.astype(int), hands.rating.astype(int)
        scores["kappa"] = float(linear_kappa(rating_counts(hands)))
        scores["exact"] = (clinician == measured).mean()
        scores["within_one"] = ((clinician - measured).abs() <= 1).mean()
    return scores


def with_truth(hands: pd.DataFrame, truth: Path) -> pd.DataFrame:
    """A generated cohort's hands, with what was drawn in the columns `true_*`."""
    known = pd.read_csv(truth, index_col=["video", "hand"])[["tremor", "frequency_hz", SIZE, "rating"]]
    return hands.join(known.add_prefix("true_"), on=["video", "hand"])


def accuracy(hands: pd.DataFrame) -> dict[str, float]:
    """The measured hands against the truth. Errors in size include those of the scale."""
    drawn = hands.true_tremor.eq(True)
    found, given = hands[drawn & hands.tremor], hands.dropna(subset="rating")
    return {
        "tremors": int(drawn.sum()),
        "tremors_found": len(found),
        "still_hands": int((~drawn).sum()),
        "false_tremors": int((~drawn & hands.tremor).sum()),
        "frequency_mean_error_hz": (found.frequency_hz - found.true_frequency_hz).abs().mean(),
        "amplitude_median_error": (found[SIZE] / found[f"true_{SIZE}"] - 1).abs().median(),
        "ratings_right": (given.rating == given.true_rating).mean(),
    }


def _series(hands: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    hands = hands.assign(series=hands[by].astype(str).groupby(by).ngroup())
    repeated = hands.series.map(hands.groupby("series").when.nunique()).to_numpy(np.int64) > 1
    return hands[repeated].sort_values(["series", "when"], kind="stable")


def _in_order(visits: list[str]) -> list[str]:
    """By number where the names differ in nothing else (V2, V10). Otherwise as the sheet has them."""
    if len({re.sub(r"\d+", "", visit) for visit in visits}) > 1:
        return visits
    return sorted(visits, key=lambda visit: [int(digits) for digits in re.findall(r"\d+", visit)])
