"""How exactly `assess` measures generated 1080p clips of known tremor, with the scale given.

python -m benchmarks.accuracy [--seeds 103 104] [--count 33] [--hands hands.csv]
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.clips import Clip, suite
from pdscope import Assessment, RecordingOptions, assess
from pdscope.core.sides import SIDES

CLOSE_SHARE, CLOSE_CM = 0.10, 0.05
TO_BE_FOUND_CM = 0.2


def hand_rows(clip: Clip, found: Assessment) -> Iterator[dict[str, object]]:
    """Each hand in view: its conditions, what was measured, and the truth."""
    for side in SIDES:
        truth = clip.truth.hands[side]
        if truth.in_view:
            conditions = {"clip": clip.path.stem, "side": side, "mode": clip.conditions[f"{side}_mode"]}
            known = {f"true_{name}": value for name, value in vars(truth).items()}
            yield conditions | clip.conditions | found.hands[side].model_dump() | known


def score(hands: pd.DataFrame) -> dict[str, float]:
    """The targets' figures. A hand that failed counts as wrong in every one but frequency."""
    shaking, still = hands[hands.true_tremor], hands[~hands.true_tremor]
    error_cm = (shaking.amplitude_cm - shaking.true_amplitude_cm).abs().fillna(float("inf"))
    share = error_cm / shaking.true_amplitude_cm
    close = (share <= CLOSE_SHARE) | (error_cm <= CLOSE_CM)
    hz_error = (shaking.frequency_hz - shaking.true_frequency_hz).abs()
    figures = {
        "hands_with_tremor": len(shaking),
        "median_amplitude_error": share.median(),
        "amplitude_close": close.mean(),
        "mean_frequency_error_hz": hz_error.mean(),
        "found": shaking[shaking.true_amplitude_cm >= TO_BE_FOUND_CM].tremor.eq(True).mean(),
        "right_rating": shaking.rating.eq(shaking.true_rating).mean(),
        "still_hands": len(still),
        "still_rated_zero": still.rating.eq(0).mean(),
        "failed": hands.status.eq("failed").mean(),
    }
    return {name: round(float(value), 3) for name, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[103, 104])
    parser.add_argument("--count", type=int, default=33, help="clips for each seed")
    parser.add_argument("--hands", type=Path, help="also write each hand's result to this CSV file")
    args = parser.parse_args()
    hands = pd.DataFrame(
        row
        for seed in args.seeds
        for clip in suite(seed, args.count)
        for row in hand_rows(clip, assess(clip.path, RecordingOptions(px_per_cm=clip.truth.px_per_cm)))
    )
    if args.hands:
        hands.to_csv(args.hands, index=False)
    groups = [("all", hands), *hands.groupby("source"), *hands.groupby("support")]
    print(json.dumps({"data": "generated"} | {name: score(group) for name, group in groups}, indent=2))


if __name__ == "__main__":
    main()
