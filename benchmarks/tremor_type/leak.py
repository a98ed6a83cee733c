"""Every model on a generated cohort whose diagnoses are shuffled between participants.

python -m benchmarks.tremor_type.leak [--seed 7102] [--epochs 12]
"""

import argparse
import json
from dataclasses import asdict
from functools import partial

import numpy as np

from benchmarks.leakage import check_for_leak
from benchmarks.tremor_type.accuracy import entries_of
from pdscope.analyses.tremor_type.questions import TYPES, Entry
from pdscope.analyses.tremor_type.recipe import PoseSource, Recipe
from pdscope.analyses.tremor_type.settings import DemoSettings, TremorTypeSettings
from pdscope.analyses.tremor_type.validation import validate


def held_out_answers(recipe: Recipe, entries: list[Entry], verdicts: bool, labels: np.ndarray) -> np.ndarray:
    given = [each.model_copy(update={"diagnosis": TYPES[n]}) for each, n in zip(entries, labels, strict=True)]
    found = validate(recipe, given, ["multiclass"], 3).outcomes["multiclass"].validation
    by_person = {each.participant: each.predicted for each in found.participants if verdicts}
    predicted = np.full(len(entries), -1)
    for each in found.recordings:
        predicted[each.entry] = TYPES.index(by_person.get(each.participant, each.predicted))
    return predicted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=7102)
    parser.add_argument("--epochs", type=int, default=12)
    args = parser.parse_args()
    entries = entries_of(args.seed, 30)
    settings = TremorTypeSettings(demo=DemoSettings(epochs=args.epochs, clip_step=100)).for_demo()
    labels = np.array([TYPES.index(each.diagnosis) for each in entries])
    people = np.array([each.participant for each in entries])
    for model, verdicts in [*((model, False) for model in settings.models), ("spa_pta_temporal", True)]:
        recipe = Recipe.of(model, PoseSource(estimator="mediapipe"), settings)
        check = check_for_leak(partial(held_out_answers, recipe, entries, verdicts), labels, people)
        print(json.dumps({"data": "generated", "model": "verdict" if verdicts else model} | asdict(check)))


if __name__ == "__main__":
    main()
