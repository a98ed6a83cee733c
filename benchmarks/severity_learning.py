"""Does the severity study learn, and does it leak? Its own jobs, on a generated cohort.

    python -m benchmarks.severity_learning --seed N --folder DIR [--models ...] [--leak]

What the folder holds is kept, so that a run can be resumed. Use a new folder after a change of code.
"""

import argparse
import json
import sys
from pathlib import Path

import cv2
import numpy as np
from joblib import Parallel, delayed

from benchmarks.leakage import check_for_leak
from pdscope.analyses.severity.baselines import fit_baseline
from pdscope.analyses.severity.cropping import CropJob
from pdscope.analyses.severity.hands import Filmed, Hands
from pdscope.analyses.severity.learning import load_answers
from pdscope.analyses.severity.network_job import train_fold
from pdscope.analyses.severity.outputs import write_results
from pdscope.analyses.severity.predictions import combine, measured
from pdscope.analyses.severity.settings import MODELS, NetworkSettings, SeveritySettings
from pdscope.analyses.severity.splitting import split
from pdscope.core.digests import digest
from pdscope.core.files import atomic_write, write_text
from pdscope.sheet.reader import read_sheet
from pdscope.study.jobs import MeasureJob, TrackJob
from pdscope.study.keys import key
from pdscope.study.pose_jobs import MediaPipeJob
from pdscope.synthetic import cohort
from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Scene
from pdscope.tremor.options import MeasurementSettings
from pdscope.video.options import TrackingOptions

TARGET_KAPPA = 0.7
TRAINING = NetworkSettings(epochs=60, window_frames=32, learning_rate=1e-3, patience=10, device="cpu")
LEAK_TRAINING = TRAINING.model_copy(update={"epochs": 15})


def generate(folder: Path, seed: int, participants: int, settings: SeveritySettings, cores: int) -> Hands:
    """The cohort's postural recordings, each through the workflow's jobs."""
    planned = cohort.plan(seed, participants, size=(960, 540), seconds=5)
    planned = [each for each in planned if each.row["task"] == "postural"]
    Parallel(cores)(delayed(draw)(each.scene, folder / each.video) for each in planned)
    cohort.write_sheet(planned, folder / "recordings.csv")
    filmed = [
        Filmed(
            recording=each,
            page=f"pages/{each.path.stem}.html",
            tracks=folder / "tracks" / f"{each.path.stem}.npz",
            findings=folder / "findings" / f"{each.path.stem}.json",
            clips=folder / "clips" / f"{each.path.stem}.safetensors",
            poses=folder / "poses" / f"{each.path.stem}.npz" if "random_forest" in settings.models else None,
        )
        for each in read_sheet(folder / "recordings.csv", "mds-updrs").recordings
    ]
    Parallel(cores)(delayed(process)(each, settings, folder) for each in filmed)
    return Hands(settings=settings, measurement=MeasurementSettings(), scale="mds-updrs", filmed=filmed)


def draw(scene: Scene, video: Path) -> None:
    if not video.exists():
        cv2.setNumThreads(1)
        with atomic_write(video) as draft:
            render(scene, draft)


def process(filmed: Filmed, settings: SeveritySettings, folder: Path) -> None:
    recording, measurement = filmed.recording, MeasurementSettings()
    video = {"path": recording.path, "digest": digest(recording.path)}
    if not filmed.clips.exists():
        TrackJob(**video, options=TrackingOptions()).run(filmed.tracks, 1)
        page = {
            "video": recording.video,
            "details": recording.details(),
            "generated": True,
            "frame_from": None,
        }
        measuring = MeasureJob(**page, options=recording.options, settings=measurement)
        measuring.run(filmed.tracks, filmed.findings, folder / filmed.page)
        cropping = CropJob(
            **video, options=recording.options, measurement=measurement, settings=settings.crop
        )
        cropping.run(filmed.tracks, filmed.clips, 1)
    if filmed.poses and not filmed.poses.exists():
        MediaPipeJob(video=recording.path, digest=video["digest"], options=TrackingOptions()).run(
            filmed.poses, 1
        )


def train(hands: Hands, folder: Path, cores: int) -> dict[str, list[Path]]:
    """Each model's answers, from the workflow's own jobs."""
    folds, answers = split(hands), {}
    write_text(folder / "folds.json", folds.model_dump_json())
    place = folder / key([filmed.recording for filmed in hands.filmed], hands.settings.training)
    if "conv_lstm" in hands.settings.models:
        answers["conv_lstm"] = [place / f"{name}.json" for name in folds.all]
        waiting = [path for path in answers["conv_lstm"] if not path.exists()]
        Parallel(cores)(delayed(train_fold)(hands, folds, path, lambda epoch: None) for path in waiting)
    for model in {"random_forest", "ordinal"} & set(hands.settings.models):
        answers[model] = [place / model / "all.json"]
        fit_baseline(model, hands, folds, *answers[model])
    return answers


def learns(hands: Hands, folder: Path, cores: int) -> bool:
    write_results(hands, folder / "folds.json", train(hands, folder, cores), folder / "results")
    found = json.loads((folder / "results" / "statistics.json").read_bytes())
    print(f"generated data: {found['studied']} in folds, {found['held_out']} held out")
    for model, scores in found["models"].items():
        for name in ("pooled", "held_out"):
            line = "kappa {value:.3f} ({low:.3f} to {high:.3f})".format(**scores[name]["kappa"])
            accuracy = scores[name]["balanced_accuracy"]["value"]
            print(f"{model} {name}: {scores[name]['count']} hands, {line}, balanced accuracy {accuracy:.3f}")
    network = found["models"].get("conv_lstm")
    return network is None or network["pooled"]["kappa"]["value"] >= TARGET_KAPPA


def changed(filmed: Filmed, **columns: object) -> Filmed:
    return filmed.model_copy(update={"recording": filmed.recording.model_copy(update=columns)})


def leak_check(model: str, hands: Hands, folder: Path, cores: int, *, planted: bool) -> bool:
    """Whether the check gives the right verdict. The planted leak files every video under two names."""
    settings = hands.settings.model_copy(update={"models": (model,), "training": LEAK_TRAINING})
    hands = hands.model_copy(update={"filmed": [each for each in hands.filmed if not each.recording.holdout]})

    def cross_validate(labels: np.ndarray) -> np.ndarray:
        pairs = zip(hands.filmed, labels.reshape(-1, 2).tolist(), strict=True)
        filmed = [changed(each, left_rating=left, right_rating=right) for each, (left, right) in pairs]
        if planted:
            filmed += [changed(each, participant=f"copy of {each.recording.participant}") for each in filmed]
        shuffled = hands.model_copy(update={"filmed": filmed, "settings": settings})
        if model == "measured":
            return measured(shuffled).labels
        answers = load_answers(train(shuffled, folder / "shuffled", cores)[model])
        return combine(model, answers.values(), shuffled).labels[: len(labels)]

    shuffles = 1 if model == "conv_lstm" or planted else 5
    found = check_for_leak(cross_validate, hands.labels(), hands.column("participant"), shuffles)
    print(f"{model}{', planted leak' * planted}: kappa {found.agreement:.3f}, p {found.p_value:.3f}")
    return found.leaks == planted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--participants", type=int, default=95)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--training", type=json.loads, default={}, help='such as {"inputs": "pixels"}')
    parser.add_argument("--leak", action="store_true", help="run the leak check instead")
    given = parser.parse_args()
    training = TRAINING.model_dump() | given.training
    settings = SeveritySettings(models=given.models, leave_site_out=False, training=training)
    folder = given.folder / f"cohort-{given.seed}-{given.participants}"
    hands = generate(folder, given.seed, given.participants, settings, given.cores)
    if given.leak:
        checks = [(model, False) for model in given.models] + [("random_forest", True)]
        verdicts = [
            leak_check(m, hands, folder, given.cores, planted=p) for m, p in checks if m in given.models
        ]
    else:
        verdicts = [learns(hands, folder, given.cores)]
    sys.exit(0 if all(verdicts) else "a target was missed")


if __name__ == "__main__":
    main()
