"""The tremor-type analysis's steps: clips, folds, each fold's training, statistics and the two sections."""

import json
from contextlib import suppress
from functools import cache, cached_property, partial
from itertools import product
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from pdscope.analyses.tremor_type.design import Design, covers
from pdscope.analyses.tremor_type.models import MODELS
from pdscope.analyses.tremor_type.pose_check import Comparison, PoseCheck, check_poses
from pdscope.analyses.tremor_type.recipe import ClipSettings, PoseSource, Recipe
from pdscope.analyses.tremor_type.settings import Folds, TremorTypeSettings
from pdscope.analyses.tremor_type.statistics import (
    COLUMNS,
    Method,
    Run,
    TypeResults,
    prediction_rows,
    scores_of,
)
from pdscope.analyses.tremor_type.targets import FINAL, SECTIONS, TARGETS, Labels
from pdscope.analyses.tremor_type.validation import FoldPredictions, FoldValidation
from pdscope.core.arrays import load_arrays, save_arrays
from pdscope.core.errors import InputError, Unmeasurable
from pdscope.core.files import write_text
from pdscope.core.tables import csv_text
from pdscope.models.bundle import Bundle
from pdscope.study.analysis import Analysis, Published
from pdscope.study.step import Code, Input, Step, Unkeyed, checkpoint_for
from pdscope.study.steps.poses import PosePlan, load_poses
from pdscope.synthetic.cohort import larger_tremors

_START_S, _FOLDS_IN_A_JOB = 5, 16  # folds that are quicker than starting a job share one
_NEEDS = {
    "mediapipe": "videos",
    "alphapose": "tremor_type.alphapose.folder, or AlphaPose files in the sheet's pose column",
    "openpose": "OpenPose folders in the sheet's pose column",
}


class TypeClips(Step):
    """Writes features.npz, and left_out.json with the reason for each recording that gives no clip."""

    output = "tremor_type/tremor_type_clips/{key}"

    recordings: list[tuple[Input, bool, str]]  # poses, whether they are mirrored, and the task
    clips: ClipSettings
    features: Code

    def run(self, output: Path, threads: int) -> None:
        from pdscope.analyses.tremor_type.clips import cut_pose_clips

        found, left_out = {}, {}
        for row, (poses, mirrored, task) in enumerate(self.recordings):
            try:
                clips = cut_pose_clips(load_poses(poses, mirrored), self.clips)
                found[row] = self.features(clips, self.clips.fps, task)
            except Unmeasurable as reason:
                left_out[row] = str(reason)
        recording = np.array([row for row, X in found.items() for _ in X], int)
        X = np.concatenate([*found.values()] or [[]])
        save_arrays(output / "features.npz", 1, X=X, recording=recording)
        write_text(output / "left_out.json", json.dumps(left_out))


class TypeFolds(Step):
    output = "tremor_type/tremor_type_folds/{key}.json"
    batch_size: Unkeyed[int] = 16

    labels: Labels
    folds: Folds

    def run(self, output: Path, threads: int) -> None:
        write_text(output, self.labels.split(self.folds).model_dump_json())


class TypeTrain(Step):
    """Writes predictions.json and, where the fold has them, model.safetensors and attention.npz."""

    output = "tremor_type/tremor_type_train/{key}"

    model: Code
    recipe: Recipe
    clips: Input
    labels: Input
    fold: str
    generated: bool

    def run(self, output: Path, threads: int) -> None:
        clips, labels = load_arrays(self.clips.path / "features.npz", 1), self.labels.parse(Labels)
        model = self.model(recipe=self.recipe, checkpoint=checkpoint_for(output))
        validation = FoldValidation(model, clips["X"], clips["recording"], labels, self.fold, self.generated)
        predictions, bundle, attention = validation.run()
        write_text(output / "predictions.json", FoldPredictions(predictions).model_dump_json())
        if bundle:
            bundle.save(output / "model.safetensors")
        if attention:
            save_arrays(output / "attention.npz", 1, **attention)


class StoredRun(Run):
    clips: Input
    folds: dict[str, Input]
    fold_seconds: Unkeyed[float]  # roughly, for recordings of three clips


class TypeStatistics(Step):
    """Writes results.json, and published/ with predictions.csv and each model that `assess` can apply."""

    output = "tremor_type/tremor_type_statistics/{key}"

    runs: list[StoredRun]
    left_out: dict[str, str]  # by recording: why no model was offered it
    kept_videos: dict[str, Input]
    method: Method

    def run(self, output: Path, threads: int) -> None:
        published, results, rows = output / "published", TypeResults(method=self.method), list[list]()
        for run in self.runs:
            folds = [(fold / "predictions.json").parse(FoldPredictions) for fold in run.folds.values()]
            predictions, section = [p for fold in folds for p in fold.root], TARGETS[run.target].section
            if section not in results.left_out:
                reasons = json.loads((run.clips.path / "left_out.json").read_bytes())
                results.left_out[section] = self.left_out | {run.names[int(n)]: reasons[n] for n in reasons}
            if not (scores := list(scores_of(run, predictions))):
                continue
            results.scores.setdefault(run.target, []).extend(scores)
            rows += prediction_rows(run, predictions, self.method.generated)
            if not run.is_ablation:
                model = Bundle.load(run.folds[FINAL].path / "model.safetensors")
                model.card.scores = dict(scores[0].overall)
                if section == "tremor_level":  # `assess` shows it beside a rating on the MDS-UPDRS
                    model.card.predicts += f", on the {self.method.scale} scale"
                model.save(published / f"{run.target}-{run.name}.safetensors")
        write_text(output / "results.json", results.model_dump_json())
        write_text(published / "predictions.csv", csv_text(COLUMNS, rows))
        if kept := [(name, _path_if_made(video)) for name, video in self.kept_videos.items()]:
            write_text(published / "magnified.csv", csv_text(["recording", "magnified"], kept))


def _path_if_made(video: Input) -> str | None:
    with suppress(Unmeasurable):
        return video.load(str)
    return None


class StoredComparison(BaseModel):
    name: str
    task: str
    poses: dict[str, Input]  # by the source's title
    mirrored: bool
    accelerometer: Input | None
    accelerometer_name: str | None  # in the key, since the report names a file that cannot be read
    side: str | None


class TypeFrequencies(Step):
    output = "tremor_type/tremor_type_frequencies/{key}.json"

    recordings: list[StoredComparison]
    clips: ClipSettings
    truth: Input | None

    def run(self, output: Path, threads: int) -> None:
        known, comparisons = larger_tremors(self.truth.path) if self.truth else {}, []
        for each in self.recordings:
            poses = {title: partial(load_poses, file, each.mirrored) for title, file in each.poses.items()}
            side, hz = known.get(each.name, (each.side, None))
            sensor = each.accelerometer.path if each.accelerometer else None
            comparisons.append(Comparison(each.name, each.task, poses, side, sensor, hz))
        has_reference = bool(self.truth) or any(each.accelerometer for each in self.recordings)
        write_text(output, check_poses(comparisons, self.clips, has_reference).model_dump_json())


class TypeSections(Step):
    """Writes tremor_type.json and tremor_level.json."""

    output = "tremor_type/tremor_type_sections/{key}"

    results: Input
    check: Input | None

    def run(self, output: Path, threads: int) -> None:
        from pdscope.report.tremor_type import type_section

        check = self.check.parse(PoseCheck) if self.check else PoseCheck()
        for name in SECTIONS:
            type_section(name, self.results.parse(TypeResults), check).save(output / f"{name}.json")


class TremorType(Analysis):
    name = "tremor_type"
    Settings = TremorTypeSettings

    def check(self) -> None:
        if self.settings.alphapose.folder is not None:
            _ = self._poses.alphapose
        if self.settings.pose != "auto" and self.design.recordings and self.design.main is None:
            raise InputError(f"tremor_type.pose: {self.settings.pose} needs {_NEEDS[self.settings.pose]}")

    def notes(self) -> list[str]:
        """Says so if training as the paper does will take long."""
        hours = sum(run.fold_seconds * len(run.folds) for run in self._runs) / 3600
        note = (
            f"training the tremor-type networks afresh takes about {hours:,.0f} hour(s) of one core, if "
            "recordings last 10 s. For less, set tremor_type's folds, models and ablations in params.yaml"
        )
        return [note] if hours >= 0.5 and not self.study.demo else []

    @cached_property
    def design(self) -> Design:
        return Design(self.study.sheet.rows, self.settings)

    @cached_property
    def statistics(self) -> Input:
        design, study, main = self.design, self.study, self.design.main
        labelled = [each for section in SECTIONS for each in design.labelled(section) if self._runs]
        left_out = {design.name(r): why for r in labelled if main and (why := design.why_left_out(main, r))}
        kept = study.sheet.recordings if self.settings.keep_magnified else []
        videos = {design.name(each): self._poses.magnify(each).product for each in kept}
        scale = study.settings.rating_scale
        method = Method(clips=self.settings.clips, folds=design.folds, scale=scale, generated=study.generated)
        return TypeStatistics(runs=self._runs, left_out=left_out, kept_videos=videos, method=method).product

    @cached_property
    def sections(self) -> list[Input]:
        sections = TypeSections(results=self.statistics / "results.json", check=self._frequencies())
        return [sections.product / f"{name}.json" for name in SECTIONS]

    @property
    def published(self) -> Published:
        return {"tremor_type": self.statistics / "published"}

    @cached_property
    def _poses(self) -> PosePlan:
        return PosePlan(self.study, self.settings)

    @cached_property
    def _runs(self) -> list[StoredRun]:
        """A target's steps know its own labels alone, so correcting a rating retrains no model of type."""
        runs, cohort = [], cache(self._cohort)
        for (variant, recipe), section in product(self.design.variants(), SECTIONS):
            kind, (names, poses, targets) = MODELS[recipe.model], cohort(recipe.source, section)
            clips = TypeClips(recordings=poses, clips=recipe.clips, features=kind.features).product
            seconds = recipe.training.epochs * 3 * len(poses) * kind.ms_per_clip / 1000
            batch_size = _FOLDS_IN_A_JOB if self.study.demo or seconds < _START_S else 1
            train = partial(TypeTrain, model=kind, recipe=recipe, clips=clips, generated=self.study.generated)
            stored = partial(StoredRun, **dict(variant), names=names, clips=clips, fold_seconds=seconds)
            for target, (labels, fold_names) in targets.items():
                folds = {n: train(labels=labels, fold=n, batch_size=batch_size).product for n in fold_names}
                runs.append(stored(target=target, folds=folds))
        return runs

    def _cohort(self, source: PoseSource, section: str) -> tuple[list[str], list, dict[str, tuple]]:
        """A section's recordings from one source, and the folds of each target for which they are enough."""
        design, targets = self.design, {}
        recordings = [each for each in design.labelled(section) if not design.why_left_out(source, each)]
        for name in (name for name, target in TARGETS.items() if target.section == section):
            labels = Labels.of(name, recordings)
            if fold_names := labels.fold_names(design.folds):
                targets[name] = TypeFolds(labels=labels, folds=design.folds).product, fold_names
        used = recordings if targets else []
        poses = [(self._poses.of(each, source), each.options.mirrored, each.options.task) for each in used]
        return list(map(design.name, recordings)), poses, targets

    def _frequencies(self) -> Input | None:
        design, study = self.design, self.study
        originals = [each.unmagnified() for each in design.sources]
        sources = sorted({*design.sources, *originals}, key=lambda source: source.title)
        recordings = [
            StoredComparison(
                name=design.name(each),
                task=each.options.task,
                poses={s.title: self._poses.of(each, s) for s in sources if covers(s, each)},
                mirrored=each.options.mirrored,
                accelerometer=study.input(each.accelerometer) if each.accelerometer else None,
                accelerometer_name=each.accelerometer.name if each.accelerometer else None,
                side=each.accelerometer_side,
            )
            for each in design.compared(study.settings.is_demo)
        ]
        truth = study.demo.product / "truth.csv" if study.demo else None
        step = TypeFrequencies(recordings=recordings, clips=self.settings.clips, truth=truth)
        return step.product if recordings else None
