"""Does the severity analysis learn, and does it leak? The workflow's own steps, on a generated cohort.

    python -m benchmarks.severity_learning --seed N --folder DIR [--models ...] [--leak]

The folder keeps the videos and the steps' products, so that a run can be resumed.
"""

import argparse
import json
import os
import sys
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.leakage import check_for_leak
from pdscope.analyses.severity.dataset import severity_dataset
from pdscope.analyses.severity.models import MODELS
from pdscope.analyses.severity.results import Statistics
from pdscope.analyses.severity.settings import SeveritySettings
from pdscope.core.files import atomic_write
from pdscope.evaluation.agreement import Agreement
from pdscope.report.html import interval, number
from pdscope.sheet.reader import Sheet, read_sheet
from pdscope.study.job import Job, Order
from pdscope.study.plan import Plan, Settings
from pdscope.study.step import Input, Step
from pdscope.synthetic import cohort
from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Scene

TARGET_KAPPA = 0.7
TRAINING = {"epochs": 60, "window_frames": 32, "learning_rate": 1e-3, "patience": 10, "device": "cpu"}
LEAK_EPOCHS = 15
SHEET = Path("recordings.csv")


def generate(seed: int, participants: int, cores: int) -> Sheet:
    """The cohort's postural recordings, in the working directory."""
    planned = cohort.plan(seed, participants, size=(960, 540), seconds=5)
    planned = [each for each in planned if each.row["task"] == "postural"]
    Parallel(cores)(delayed(draw)(each.scene, Path(each.video)) for each in planned)
    cohort.write_sheet(planned, SHEET)
    return read_sheet(SHEET)


def draw(scene: Scene, video: Path) -> None:
    if not video.exists():
        cv2.setNumThreads(1)
        with atomic_write(video) as tmp_path:
            render(scene, tmp_path)


def make(steps: list[Step], cores: int) -> None:
    """Run the steps whose products are missing, after those that they read."""
    missing = {step.key: step for step in steps if not step.product.path.exists()}.values()
    if missing:
        make([each for step in missing for each in step.upstream.values()], cores)
        jobs = [(Job(orders=[Order.of(step)], code_changed_ns=time.time_ns()), step) for step in missing]
        if any(Parallel(cores)(delayed(job.run)(type(step), 1) for job, step in jobs)):
            sys.exit("a step failed")


def analyse(sheet: Sheet, settings: SeveritySettings, cores: int) -> Input:
    """The folder of the statistics and predictions.csv."""
    plan = Plan(Settings(recordings=str(SHEET), severity=settings))
    plan.study.sheet = sheet
    step = plan.analyses["severity"].statistics
    if step.needs:
        sys.exit(f"the analysis needs {step.needs}")
    make([step], cores)
    return step.product


def in_words(found: Agreement) -> str:
    accuracy = number(found.balanced_accuracy.value, 3)
    return f"{found.count} hands, kappa {interval(found.kappa, 3)}, balanced accuracy {accuracy}"


def learns(sheet: Sheet, settings: SeveritySettings, cores: int) -> bool:
    found = (analyse(sheet, settings, cores) / "statistics.json").parse(Statistics)
    print(f"generated data: {found.studied} in folds; {found.held_out} held out")
    for model, scores in found.models.items():
        print(f"{model} pooled: {in_words(scores.pooled)}")
        print(f"{model} held out: {in_words(scores.held_out)}")
    network = found.models.get("conv_lstm")
    return network is None or (network.pooled.kappa.value or 0) >= TARGET_KAPPA


def leak_check(model: str, sheet: Sheet, settings: SeveritySettings, cores: int, *, planted: bool) -> bool:
    """Whether the check gives the right verdict. The planted leak files every video under two names."""
    training = settings.training.model_copy(update={"epochs": min(LEAK_EPOCHS, settings.training.epochs)})
    settings = settings.model_copy(update={"models": (model,), "training": training})
    recordings = [each for each in sheet.recordings if not each.holdout]

    def cross_validate(labels: np.ndarray) -> np.ndarray:
        pairs = labels.reshape(-1, 2).astype(float).tolist()
        ratings = [{"left_rating": left, "right_rating": right} for left, right in pairs]
        rows = [each.model_copy(update=pair) for each, pair in zip(recordings, ratings, strict=True)]
        if planted:
            rows += [each.model_copy(update={"participant": f"copy of {each.participant}"}) for each in rows]
        table = analyse(replace(sheet, rows=rows), settings, cores) / "predictions.csv"
        predicted = pd.read_csv(table.path, dtype=str).predicted[: len(labels)]
        return pd.Index(settings.classes).get_indexer(predicted)

    data, shuffles = severity_dataset(recordings, settings), 1 if model == "conv_lstm" or planted else 5
    found = check_for_leak(cross_validate, data.y, data.groups, shuffles)
    print(f"{model}{', planted leak' * planted}: kappa {found.agreement:.3f}, p {found.p_value:.3f}")
    return found.leaks == planted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--participants", type=int, default=95)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--training", type=json.loads, default={}, help='such as {"inputs": "pixels"}')
    parser.add_argument("--leak", action="store_true", help="run the leak check instead")
    given = parser.parse_args()
    settings = SeveritySettings(models=given.models, leave_site_out=False, training=TRAINING | given.training)
    folder = given.folder / f"cohort-{given.seed}-{given.participants}"
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    sheet = generate(given.seed, given.participants, given.cores)
    if given.leak:
        verdicts = [leak_check(model, sheet, settings, given.cores, planted=False) for model in given.models]
        if "random_forest" in given.models:
            verdicts.append(leak_check("random_forest", sheet, settings, given.cores, planted=True))
    else:
        verdicts = [learns(sheet, settings, given.cores)]
    sys.exit(0 if all(verdicts) else "a target was missed")


if __name__ == "__main__":
    main()
