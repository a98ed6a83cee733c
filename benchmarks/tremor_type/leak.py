"""Every model on a generated cohort whose diagnoses are shuffled between participants.

python -m benchmarks.tremor_type.leak [--seed 7102] [--epochs 12] [--participants 30]
"""

import argparse
import json
from dataclasses import asdict
from functools import partial

import numpy as np

from benchmarks.leakage import check_for_leak
from benchmarks.tremor_type.cohorts import posed_cohort, predicted_types
from pdscope.analyses.tremor_type.design import recipe_of
from pdscope.analyses.tremor_type.recipe import PoseSource
from pdscope.analyses.tremor_type.settings import DemoOverrides, TremorTypeSettings
from pdscope.analyses.tremor_type.targets import TYPES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=7102)
    parser.add_argument("--epochs", type=int, default=12)
    parser.add_argument("--participants", type=int, default=30)
    args = parser.parse_args()
    recordings = posed_cohort(args.seed, args.participants)
    settings = TremorTypeSettings(demo=DemoOverrides(epochs=args.epochs, clip_step=100)).for_demo()
    labels = np.array([TYPES.index(each.diagnosis) for each in recordings])
    people = np.array([each.participant for each in recordings])
    for model, verdicts in [*((model, False) for model in settings.models), ("spa_pta_temporal", True)]:
        recipe = recipe_of(model, PoseSource(estimator="mediapipe"), settings)
        check = check_for_leak(partial(predicted_types, recipe, recordings, verdicts), labels, people)
        print(json.dumps({"data": "generated", "model": "verdict" if verdicts else model} | asdict(check)))


if __name__ == "__main__":
    main()
