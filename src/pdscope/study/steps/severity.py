"""The severity analysis's steps: crops, folds, each model's training, statistics and the section."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from pdscope.analyses.severity.contract import Clip, SeverityModel
from pdscope.analyses.severity.dataset import SeverityDataset, Split, needs, severity_dataset
from pdscope.analyses.severity.features import hand_visibility
from pdscope.analyses.severity.models import MODELS
from pdscope.analyses.severity.settings import CropSettings, SeveritySettings, window_settings
from pdscope.core.errors import Unmeasurable
from pdscope.core.files import write_text
from pdscope.core.sides import SIDES, Side
from pdscope.models.bundle import Bundle, Card
from pdscope.pose.sequence import PoseSequence
from pdscope.sheet.recording import Recording
from pdscope.study.analysis import Analysis, Published
from pdscope.study.files import RESULTS
from pdscope.study.step import Code, Input, Step, Unkeyed, checkpoint_for
from pdscope.study.steps.measurement import MeasuredRecording, Measurement
from pdscope.study.steps.poses import Poses, load_poses
from pdscope.tracking.tracks import Tracks
from pdscope.tremor.options import MeasurementSettings, RecordingOptions
from pdscope.tremor.result import Assessment, HandAssessment
from pdscope.video.signature import is_generated


class Crop(Step):
    output = "severity/severity_crop/{key}.safetensors"
    batch_size: Unkeyed[int] = 16

    video: Input
    tracks: Input
    options: RecordingOptions
    measurement: MeasurementSettings
    settings: CropSettings

    def run(self, output: Path, threads: int) -> None:
        from pdscope.analyses.severity.clips import hand_clips, save_clips

        tracks = self.tracks.load(Tracks.load)
        clips = hand_clips(self.video.path, tracks, self.options, self.measurement, self.settings, threads)
        save_clips(clips, output)


class SeverityFolds(Step):
    output = "severity/severity_folds/{key}.json"

    dataset: SeverityDataset
    count: int
    seed: int
    videos: list[Input]  # only to see whether any is generated

    def run(self, output: Path, threads: int) -> None:
        generated = any(is_generated(video.path) for video in self.videos)
        write_text(output, self.dataset.split(self.count, self.seed, generated).model_dump_json())


class StoredRecording(BaseModel):
    """The RecordingData of a recording in the store. It holds only the products that its model reads."""

    findings: Input | None = None
    clips: Input | None = None
    pose_file: Input | None = None
    mirrored: bool = False
    tracks: Input | None = None  # of slow motion

    def hand(self, side: Side) -> HandAssessment:
        assert self.findings, "add `hand` to the model's `reads`"
        return self.findings.parse(Assessment).hands[side]

    def clip(self, side: Side) -> Clip:
        from pdscope.analyses.severity.clips import stored_clip

        assert self.clips, "add `clip` to the model's `reads`"
        return self.clips.load(lambda path: stored_clip(path, side))

    def poses(self) -> PoseSequence:
        assert self.pose_file, "add `poses` to the model's `reads`"
        return load_poses(self.pose_file, self.mirrored)

    def slowdown(self) -> float:
        return self.tracks.load(Tracks.load).slowdown if self.tracks else 1


class SeverityTrain(Step):
    """Writes FOLD.json, with the predictions, and FOLD.safetensors, for each of its folds."""

    output = "severity/severity_train/{key}"

    model: Code
    parameters: dict[str, Any]
    card: Card
    recordings: list[StoredRecording]
    split: Input
    folds: list[str]

    def run(self, output: Path, threads: int) -> None:
        from pdscope.analyses.severity.validation import validate

        progress = _reporter(f"{self.model.title} fold {self.folds[0]}")
        training = {"checkpoint": checkpoint_for(output), "progress": progress}
        model = self.model(**self.parameters, n_classes=len(self.card.classes), **training)
        split = self.split.parse(Split)
        for fold, predictions, bundle in validate(model, self.recordings, split, self.folds, self.card):
            write_text(output / f"{fold}.json", predictions.model_dump_json())
            if bundle:
                bundle.save(output / f"{fold}.safetensors")


class SeverityBaseline(SeverityTrain):
    output = "severity/severity_baseline/{key}"


def _reporter(name: str, interval_s: float = 10) -> Callable[[object], None]:
    """Prints every epoch to standard error, which is the job's log, and some to the terminal."""
    shown = time.monotonic()

    def report(epoch: object) -> None:
        nonlocal shown
        print(epoch, file=sys.stderr, flush=True)
        if time.monotonic() - shown >= interval_s:
            print(f"{name}, {epoch}", flush=True)
            shown = time.monotonic()

    return report


class SeverityStatistics(Step):
    """Writes statistics.json and, unless the study lacks the data, two tables and each finished model."""

    output = "severity/severity_statistics/{key}"

    needs: str | None = None
    settings: SeveritySettings = SeveritySettings()
    scale: str = ""
    split: Input | None = None
    recordings: list[MeasuredRecording] = []
    trained: dict[str, dict[str, Input]] = {}  # the folder of each model's fold
    cards: dict[str, Card] = {}
    poses: list[tuple[str, str, Input]] = []  # with the participant and the task, of every recording

    def run(self, output: Path, threads: int) -> None:
        if self.split is None:
            write_text(output / "statistics.json", json.dumps({"version": 1, "needs": self.needs}))
            return
        import pandas as pd

        from pdscope.analyses.severity.statistics import Evaluation
        from pdscope.analyses.severity.tables import predictions_csv, review_csv
        from pdscope.analyses.severity.validation import FoldPredictions
        from pdscope.evaluation.visibility import visibility_by_task

        findings = [each.findings.parse(Assessment) for each in self.recordings]
        by_fold = {
            model: {fold: (folder / f"{fold}.json").parse(FoldPredictions) for fold, folder in folds.items()}
            for model, folds in self.trained.items()
        }
        evaluation = Evaluation(
            split=self.split.parse(Split),
            recordings=[each.recording for each in self.recordings],
            pages=[each.page for each in self.recordings],
            measured=[each.hands[side] for each in findings for side in SIDES],
            by_fold=by_fold,
            settings=self.settings,
            scale=self.scale,
        )
        visibility = pd.DataFrame(self._visibility(), columns=["participant", "task", "visibility"])
        statistics = evaluation.statistics(visibility_by_task(visibility, self.settings.task.lower()))
        write_text(output / "statistics.json", statistics.model_dump_json(exclude_unset=True))
        write_text(output / "review.csv", review_csv(statistics))
        write_text(output / "predictions.csv", predictions_csv(evaluation, self._file))
        for model, card in self.cards.items():
            files = [self._file(model, fold) for fold in evaluation.folds]
            members = [Bundle.load(file) for file in files if file.exists()]
            evaluation.ensemble(model, card, members).save(output / f"{model}.safetensors")

    def _file(self, model: str, fold: str | None) -> Path:
        if fold is None:
            return RESULTS / "severity" / f"{model}.safetensors"
        return self.trained[model][fold].path / f"{fold}.safetensors"

    def _visibility(self) -> Iterator[tuple[str, str, float]]:
        for participant, task, poses in self.poses:
            with suppress(Unmeasurable):
                yield participant, task, hand_visibility(load_poses(poses))


class SeveritySection(Step):
    output = "severity/severity_section/{key}.json"

    statistics: Input

    def run(self, output: Path, threads: int) -> None:
        from pdscope.analyses.severity.results import Statistics
        from pdscope.report.severity import severity_section

        severity_section(self.statistics.parse(Statistics)).save(output)


class Severity(Analysis):
    name = "severity"
    Settings = SeveritySettings

    @cached_property
    def statistics(self) -> SeverityStatistics:
        settings, measurement = self.settings, self.of(Measurement)
        on_task = [each for each in measurement.recordings if self._is_on_task(each.measured.recording)]
        recordings = [each.measured.recording for each in on_task]
        dataset = severity_dataset(recordings, settings)
        if lacking := needs(dataset, settings):
            return SeverityStatistics(needs=lacking)
        videos = list(map(self.study.video, recordings))
        split = SeverityFolds(dataset=dataset, count=settings.folds, seed=settings.fold_seed, videos=videos)
        folds = [*map(str, range(settings.folds)), *dataset.site_folds()]
        models = {name: kind for name in settings.models if (kind := MODELS[name])}
        cards = {name: self._card(name, kind) for name, kind in models.items()}
        reads_poses = any("poses" in kind.reads for kind in models.values())
        trained: dict[str, dict[str, Input]] = {}
        for name, kind in models.items():
            stored = [self._stored(kind, each.measured, each.tracks) for each in on_task]
            fields: dict = {"model": kind, "parameters": kind.parameters(settings), "card": cards[name]}
            fields |= {"recordings": stored, "split": split.product}
            if kind.is_network:
                trained[name] = {fold: SeverityTrain(**fields, folds=[fold]).product for fold in folds}
            else:
                trained[name] = dict.fromkeys(folds, SeverityBaseline(**fields, folds=folds).product)
        everyone = sorted(self.study.sheet.recordings, key=lambda each: not self._is_on_task(each))
        return SeverityStatistics(
            settings=settings,
            scale=self.study.settings.rating_scale,
            split=split.product,
            recordings=[each.measured for each in on_task],
            trained=trained,
            cards=cards,
            poses=[(r.participant, r.options.task.lower(), self._poses(r)) for r in everyone if reads_poses],
        )

    @cached_property
    def sections(self) -> list[Input]:
        return [SeveritySection(statistics=self.statistics.product / "statistics.json").product]

    @property
    def published(self) -> Published:
        step = self.statistics
        has = {f"{name}.safetensors": name in step.cards for name, kind in MODELS.items() if kind}
        has |= {"statistics.json": True, "predictions.csv": not step.needs}
        has |= {"review.csv": "conv_lstm" in step.cards}
        return {f"severity/{name}": step.product / name if exists else None for name, exists in has.items()}

    def _is_on_task(self, recording: Recording) -> bool:
        return recording.options.task.lower() == self.settings.task.lower()

    def _poses(self, recording: Recording) -> Input:
        return Poses(video=self.study.video(recording), options=recording.options).product

    def _stored(
        self, kind: type[SeverityModel], measured: MeasuredRecording, tracks: Input
    ) -> StoredRecording:
        recording, stored = measured.recording, StoredRecording()
        if "hand" in kind.reads:
            stored.findings = measured.findings
        if "clip" in kind.reads:
            stored.clips = Crop(
                video=self.study.video(recording),
                tracks=tracks,
                options=recording.options,
                measurement=window_settings(self.of(Measurement).settings),
                settings=self.settings.crop,
            ).product
        if "poses" in kind.reads:
            stored.pose_file, stored.mirrored = self._poses(recording), recording.options.mirrored
            stored.tracks = tracks if recording.options.capture_fps else None
        return stored

    def _card(self, name: str, kind: type[SeverityModel]) -> Card:
        """Its preprocessing is all that `predict` needs to treat a new video as the training videos were."""
        settings, measurement = self.settings, self.of(Measurement).settings
        measurement = measurement if "hand" in kind.reads else window_settings(measurement)
        preprocessing = {"task": settings.task, "measurement": measurement.model_dump()}
        preprocessing |= {"crop": settings.crop.model_dump()} if "clip" in kind.reads else {}
        return Card(
            study=self.name,
            kind=name,
            predicts=f"the rating of {settings.task} tremor ({self.study.settings.rating_scale})",
            classes=settings.classes,
            preprocessing=preprocessing | kind(**kind.parameters(settings)).model_dump(mode="json"),
            trained_on="",
            generated=False,
        )
