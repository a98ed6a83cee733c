import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from pdscope.analyses.severity.baselines import fit_baseline
from pdscope.analyses.severity.clips import save_clips
from pdscope.analyses.severity.hands import Filmed, Hands
from pdscope.analyses.severity.network_job import train_fold
from pdscope.analyses.severity.outputs import write_results
from pdscope.analyses.severity.settings import SeveritySettings
from pdscope.analyses.severity.splitting import split
from pdscope.core.sides import SIDES
from pdscope.pose.sequence import PoseSequence
from pdscope.pose.skeleton import HIPS, Joint
from pdscope.sheet.recording import Recording
from pdscope.tremor.options import MeasurementSettings
from pdscope.tremor.result import Assessment, HandAssessment

SWING = np.sin(2 * np.pi * np.arange(17) / 6)


@dataclass
class ToyStudy:
    """Files as the earlier steps store them, of blobs that swing as far as they are rated."""

    hands: Hands
    folder: Path

    def add(self, participant, ratings, *, failed=False, **sheet):
        number, rng = len(self.hands.filmed), np.random.default_rng(len(self.hands.filmed))
        video, clips, findings, poses = (
            self.folder / f"{number}.{end}" for end in ("mp4", "clips", "json", "npz")
        )
        video.write_bytes(b"")
        rated = dict(zip(SIDES, ratings, strict=True))
        y, x = np.mgrid[:32, :32] - 15.0
        blobs = {
            s: np.exp(-(x**2 + (y - (r or 0) * SWING[:, None, None]) ** 2) / 40) for s, r in rated.items()
        }
        pixels = {
            s: (blob[..., None] * rng.uniform(180, 250, 3)).astype(np.uint8) for s, blob in blobs.items()
        }
        save_clips(dict.fromkeys(SIDES, "hand not in view") if failed else pixels, clips)
        measured = Assessment(
            video="", status="ok", hands={s: self._measured(r or 0) for s, r in rated.items()}
        )
        findings.write_text(
            (Assessment.failure("", "hand not in view") if failed else measured).model_dump_json()
        )
        body, points = rng.normal(0, 0.1, (17, len(Joint), 2)), rng.normal(0.8, 0.05, (17, 2, 4, 3))
        body[:, HIPS] += 50
        points[..., 1] += np.outer(SWING, [r or 0 for r in ratings])[..., None]
        PoseSequence("mediapipe", 30, np.arange(17) / 30, body, np.ones(body.shape[:2]), points).save(poses)
        columns = {f"{side}_rating": rating for side, rating in rated.items()} | sheet
        recording = Recording(row=number, video=video.name, path=video, participant=participant, **columns)
        stored = {"tracks": video, "findings": findings, "clips": clips, "poses": poses}
        self.hands.filmed.append(Filmed(recording=recording, page=f"pages/{number}.html", **stored))

    @staticmethod
    def _measured(rating):
        cm = 0.1 * 4**rating
        sizes = {"amplitude_cm": cm, "peak_amplitude_cm": cm, "constancy": float(rating > 0)}
        return HandAssessment(status="ok", tremor=rating > 0, rating=int(rating), start_s=0, end_s=1, **sizes)

    def run(self):
        """The workflow's jobs in order, and the statistics."""
        answers, path = {}, self.folder / "folds.json"
        if not self.hands.needs():
            folds = split(self.hands)
            path.write_text(folds.model_dump_json())
            for model in self.hands.settings.models:
                if model == "conv_lstm":
                    answers[model] = [self.folder / model / f"{name}.json" for name in folds.all]
                    for output in answers[model]:
                        train_fold(self.hands, folds, output, lambda epoch: None)
                elif model != "measured":
                    answers[model] = [self.folder / model / "all.json"]
                    fit_baseline(model, self.hands, folds, *answers[model])
        write_results(self.hands, path, answers, self.folder / "results")
        return json.loads((self.folder / "results" / "statistics.json").read_bytes())


@pytest.fixture(scope="session")
def toy_study(tmp_path_factory):
    def make(scale="mds-updrs", **changes):
        quick = {
            "folds": 3,
            "bootstraps": 100,
            "forest": {"trees": 5},
            "training": {"epochs": 1, "device": "cpu"},
        }
        settings = SeveritySettings(**quick | changes)
        hands = Hands(settings=settings, measurement=MeasurementSettings(), scale=scale, filmed=[])
        return ToyStudy(hands, tmp_path_factory.mktemp("severity"))

    return make
