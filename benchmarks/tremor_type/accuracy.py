"""Five types on generated cohorts: the temporal network and the verdict against the published network.

python -m benchmarks.tremor_type.accuracy [--seeds 7102 7103 7104] [--models spa_pta spa_pta_temporal]
"""

import argparse
import json
from collections import defaultdict

import numpy as np

from benchmarks.tremor_type.cohorts import held_out, posed_cohort
from pdscope.analyses.tremor_type.design import recipe_of
from pdscope.analyses.tremor_type.recipe import PoseSource
from pdscope.analyses.tremor_type.settings import TremorTypeSettings
from pdscope.analyses.tremor_type.statistics import PARTICIPANT_VERDICT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[7102, 7103, 7104])
    parser.add_argument(
        "--models", nargs="+", default=["spa_pta", "spa_pta_temporal", "decision_tree", "svm"]
    )
    parser.add_argument("--participants", type=int, default=30)
    parser.add_argument("--folds", type=int, default=4)
    args = parser.parse_args()
    settings, errors = TremorTypeSettings(), defaultdict(list)
    source = PoseSource(estimator="mediapipe", magnification=settings.magnification)
    for seed in args.seeds:
        recordings = posed_cohort(seed, args.participants)
        for model in args.models:
            recipe = recipe_of(model, source, settings)
            found = held_out(recipe, recordings, "multiclass", args.folds, jobs=-1)
            for name, tested in zip((model, PARTICIPANT_VERDICT), found, strict=True):
                if tested:
                    errors[name].append(np.mean([each.truth != each.predicted for each in tested]))
                    print(f"seed {seed}, {name}: {errors[name][-1]:.3f} of {len(tested)} wrong", flush=True)
    means = {name: round(float(np.mean(each)), 3) for name, each in errors.items()}
    print(json.dumps({"data": "generated", "mean_error": means}, indent=2))


if __name__ == "__main__":
    main()
