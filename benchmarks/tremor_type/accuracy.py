"""Five types on generated cohorts: the temporal network and the verdict against the published network.

python -m benchmarks.tremor_type.accuracy [--seeds 7102 7103 7104] [--models spa_pta spa_pta_temporal]
"""

import argparse
import json
import os
from collections import defaultdict
from functools import partial

import numpy as np
from joblib import Parallel, delayed

from benchmarks.tremor_type.cohorts import CACHE, first_visits, poses_of
from pdscope.analyses.tremor_type.questions import Entry
from pdscope.analyses.tremor_type.recipe import PoseSource, Recipe
from pdscope.analyses.tremor_type.results import VERDICT
from pdscope.analyses.tremor_type.settings import TremorTypeSettings
from pdscope.analyses.tremor_type.validation import validate


def entries_of(seed: int, participants: int) -> list[Entry]:
    recordings, find = first_visits(seed, participants), partial(poses_of, folder=CACHE / f"seed{seed}")
    stored = Parallel(-1)(map(delayed(find), recordings))
    return [
        Entry(
            poses=path, participant=each.participant, task=each.row["task"], diagnosis=each.row["diagnosis"]
        )
        for each, path in zip(recordings, stored, strict=True)
    ]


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
        entries = entries_of(seed, args.participants)
        for model in args.models:
            recipe = Recipe.of(model, source, settings)
            results = validate(recipe, entries, ["multiclass"], args.folds, threads=os.cpu_count() or 1)
            found = results.outcomes["multiclass"].validation
            for name, answers in (model, found.recordings), (VERDICT, found.participants):
                if answers:
                    errors[name].append(np.mean([each.truth != each.predicted for each in answers]))
                    print(f"seed {seed}, {name}: {errors[name][-1]:.3f} of {len(answers)} wrong", flush=True)
    means = {name: round(float(np.mean(each)), 3) for name, each in errors.items()}
    print(json.dumps({"data": "generated", "mean_error": means}, indent=2))


if __name__ == "__main__":
    main()
