import csv
import json
import shutil
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest

from pdscope.analyses.severity.clips import save_clips
from pdscope.core.sides import SIDES
from pdscope.pose.sequence import PoseSequence
from pdscope.pose.skeleton import HIPS, Joint
from pdscope.report.section import Section
from pdscope.study.plan import Plan, Settings
from pdscope.tremor.result import Assessment, HandAssessment

SWING = np.sin(2 * np.pi * np.arange(17) / 6)
QUICK = {"folds": 3, "bootstraps": 100, "forest": {"trees": 5}, "training": {"epochs": 1, "device": "cpu"}}


def write_toy_products(folder, ratings, failed, rng):
    """What each rule that reads a video would store, for blobs that swing as far as they are rated."""
    folder.mkdir()
    sizes = {side: rating or 0 for side, rating in zip(SIDES, ratings, strict=True)}
    (folder / "track").touch()

    y, x = np.mgrid[:32, :32] - 15.0
    blobs = {s: np.exp(-(x**2 + (y - size * SWING[:, None, None]) ** 2) / 40) for s, size in sizes.items()}
    pixels = {s: (blob[..., None] * rng.uniform(180, 250, 3)).astype(np.uint8) for s, blob in blobs.items()}
    save_clips(dict.fromkeys(SIDES, "hand not in view") if failed else pixels, folder / "severity_crop")

    measured = Assessment(video="", status="ok", hands={s: measured_hand(size) for s, size in sizes.items()})
    findings = Assessment.failure("", "hand not in view") if failed else measured
    (folder / "measure").write_text(findings.model_dump_json())

    body, points = rng.normal(0, 0.1, (17, len(Joint), 2)), rng.normal(0.8, 0.05, (17, 2, 4, 3))
    body[:, HIPS] += 50
    points[..., 1] += np.outer(SWING, list(sizes.values()))[..., None]
    poses = PoseSequence("mediapipe", 30, np.arange(17) / 30, body, np.ones(body.shape[:2]), points)
    poses.save(folder / "poses")


def measured_hand(rating):
    cm = 0.1 * 4**rating
    sizes = {"amplitude_cm": cm, "peak_amplitude_cm": cm, "constancy": float(rating > 0)}
    return HandAssessment(status="ok", tremor=rating > 0, rating=int(rating), start_s=0, end_s=1, **sizes)


@dataclass
class ToyStudy:
    """A sheet, planned and run by the study's own steps. Only the products of toy videos are written here."""

    folder: Path
    settings: Settings
    make: Callable
    rows: list[dict] = field(default_factory=list)

    def add(self, participant, ratings, *, failed=False, video=None, **columns):
        number = len(self.rows)
        if video is None:
            video = self.folder / f"{number}.mp4"
            video.write_text(str(number))
            write_toy_products(video.with_suffix(""), ratings, failed, np.random.default_rng(number))
        rated = {f"{side}_rating": rating for side, rating in zip(SIDES, ratings, strict=True)}
        self.rows.append({"video": video.name, "participant": participant} | rated | columns)

    def plan(self):
        """The severity analysis, with the toy videos' products in its store."""
        columns = dict.fromkeys(["video", "participant", *(name for row in self.rows for name in row)])
        with (self.folder / "recordings.csv").open("w") as file:
            writer = csv.DictWriter(file, columns)
            writer.writeheader()
            writer.writerows(self.rows)
        settings = self.settings if self.rows else self.settings.model_copy(update={"recordings": None})
        with chdir(self.folder):
            analysis = Plan(settings).analyses["severity"]
            self._store_toys(analysis.statistics)
        return analysis

    def run(self):
        """Run every step, and give the report's section."""
        self.analysis = self.plan()
        (section,) = self.analysis.sections
        with chdir(self.folder):
            self.make(section)
            return section.parse(Section)

    def result(self, name):
        return self.folder / self.analysis.published[f"severity/{name}"].path

    @property
    def statistics(self):
        return json.loads(self.result("statistics.json").read_bytes())

    @property
    def predictions(self):
        return list(csv.DictReader(self.result("predictions.csv").read_text("utf-8").splitlines()))

    def _store_toys(self, step):
        for each in step.upstream.values():
            self._store_toys(each)
        if step.rule in ("track", "measure", "severity_crop", "poses"):
            video = step.tracks.step.video if step.rule == "measure" else step.video
            if (toy := video.path.with_suffix("") / step.rule).exists():
                step.product.path.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(toy, step.product.path)


@pytest.fixture(scope="session")
def toy_study(tmp_path_factory, make):
    def new(scale="mds-updrs", **changes):
        settings = Settings(recordings="recordings.csv", ratings={"scale": scale}, severity=QUICK | changes)
        return ToyStudy(tmp_path_factory.mktemp("severity"), settings, make)

    return new
