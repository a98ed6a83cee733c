"""The tremor-type analysis's steps: clips, folds, each fold's training, statistics and the two sections."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from pdscope.analyses.tremor_type.design import Design, covers, pose_file
from pdscope.analyses.tremor_type.models import MODELS
from pdscope.analyses.tremor_type.pose_check import Comparison, PoseCheck, check_poses
from pdscope.analyses.tremor_type.recipe import ClipSettings, PoseSource, Recipe
from pdscope.analyses.tremor_type.settings import Folds, TremorTypeSettings
from pdscope.analyses.tremor_type.statistics import Run, TypeResults, Variant, predictions_csv, scores_of
from pdscope.analyses.tremor_type.targets import FINAL, SECTIONS, TARGETS, Labels
from pdscope.analyses.tremor_type.validation import FoldOutcome, FoldValidation
from pdscope.core.arrays import load_arrays, save_arrays
from pdscope.core.errors import InputError, Unmeasurable
from pdscope.core.files import write_text
from pdscope.core.tables import csv_text
from pdscope.models.bundle import Bundle
from pdscope.sheet.recording import Recording
from pdscope.study.analysis import Analysis, Published
from pdscope.study.step import Code, Input, Step, Unkeyed, checkpoint_for
from pdscope.study.steps.poses import (
    AlphaPose,
    MagnifiedPoses,
    Magnify,
    Poses,
    ReadPoses,
    alphapose_installation,
    load_poses,
)
from pdscope.synthetic.cohort import larger_tremors

_JOB_S, _MOST_FOLDS_IN_A_JOB = 60, 32  # folds that are quicker than this share a job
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
                found[row] = self.features(
                    cut_pose_clips(load_poses(poses, mirrored), self.clips), self.clips.fps, task
                )
            except Unmeasurable as reason:
                left_out[row] = str(reason)
        recording = np.array([row for row, X in found.items() for _ in X], int)
        save_arrays(
            output / "features.npz", 1, X=np.concatenate([*found.values()] or [[]]), recording=recording
        )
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
        clips = load_arrays(self.clips.path / "features.npz", 1)
        model, labels = (
            self.model(recipe=self.recipe, checkpoint=checkpoint_for(output)),
            self.labels.parse(Labels),
        )
        outcome, bundle, attention = FoldValidation(
            model, clips["X"], clips["recording"], labels, self.fold, self.generated
        ).run()
        write_text(output / "predictions.json", outcome.model_dump_json())
        if bundle:
            bundle.save(output / "model.safetensors")
        if attention:
            save_arrays(output / "attention.npz", 1, **attention)


class StoredRun(BaseModel):
    variant: Variant
    target: str
    names: list[str]
    clips: Input
    folds: dict[str, Input]


class TypeStatistics(Step):
    """Writes results.json, and published/ with predictions.csv and each model that `assess` can apply."""

    output = "tremor_type/tremor_type_statistics/{key}"

    runs: list[StoredRun]
    left_out: dict[str, str]  # by recording: why no model was offered it
    kept_videos: dict[str, Input]
    scale: str
    generated: bool

    def run(self, output: Path, threads: int) -> None:
        published, results, runs = output / "published", TypeResults(scores={}, left_out={}), []
        for stored in self.runs:
            folds = [(fold / "predictions.json").parse(FoldOutcome) for fold in stored.folds.values()]
            runs.append(Run(stored.variant, stored.target, stored.names, folds))
            section, scores = TARGETS[stored.target].section, list(scores_of(runs[-1]))
            results.scores.setdefault(stored.target, []).extend(scores)
            if section not in results.left_out:
                reasons = json.loads((stored.clips.path / "left_out.json").read_bytes())
                results.left_out[section] = self.left_out | {
                    stored.names[int(row)]: reasons[row] for row in reasons
                }
            if scores and not stored.variant.is_ablation:
                model = Bundle.load(stored.folds[FINAL].path / "model.safetensors")
                model.card.scores = dict(scores[0].overall)
                if section == "tremor_level":  # `assess` shows it beside a rating on the MDS-UPDRS
                    model.card.predicts += f", on the {self.scale} scale"
                model.save(published / f"{stored.target}-{stored.variant.name}.safetensors")
        write_text(output / "results.json", results.model_dump_json())
        write_text(published / "predictions.csv", predictions_csv(runs, self.generated))
        if self.kept_videos:
            write_text(published / "magnified.csv", csv_text(["recording", "magnified"], self._kept()))

    def _kept(self) -> Iterator[tuple[str, str | None]]:
        for name, video in self.kept_videos.items():
            path = None
            with suppress(Unmeasurable):
                path = video.load(str)
            yield name, path


class StoredComparison(BaseModel):
    name: str
    task: str
    poses: dict[str, Input]  # by the source's title
    mirrored: bool
    accelerometer: Input | None
    side: str | None


class TypeFrequencies(Step):
    output = "tremor_type/tremor_type_frequencies/{key}.json"

    recordings: list[StoredComparison]
    clips: ClipSettings
    truth: Input | None

    def run(self, output: Path, threads: int) -> None:
        known, comparisons = larger_tremors(self.truth.path) if self.truth else {}, []
        for each in self.recordings:
            poses = {
                title: partial(load_poses, stored, each.mirrored) for title, stored in each.poses.items()
            }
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
    clips: ClipSettings
    folds: Folds
    scale: str
    generated: bool

    def run(self, output: Path, threads: int) -> None:
        from pdscope.report.tremor_type import type_section

        results, check = (
            self.results.parse(TypeResults),
            self.check.parse(PoseCheck) if self.check else PoseCheck(),
        )
        for name in SECTIONS:
            section = type_section(name, results, check, self.clips, self.folds, self.scale, self.generated)
            section.save(output / f"{name}.json")


class TremorType(Analysis):
    name = "tremor_type"
    Settings = TremorTypeSettings

    def check(self) -> None:
        if self.settings.alphapose.folder is not None:
            _ = self._alphapose
        if self.settings.pose != "auto" and self.design.recordings and self.design.main is None:
            raise InputError(f"tremor_type.pose: {self.settings.pose} needs {_NEEDS[self.settings.pose]}")

    def notes(self) -> list[str]:
        """Says so if training as the paper does will take long."""
        hours = sum(seconds * len(run.folds) for run, seconds in self._runs) / 3600
        note = (
            f"training the tremor-type networks afresh takes about {hours:,.0f} hour(s) of one core, if "
            "recordings last 10 s. For less, set tremor_type's folds, models and ablations in params.yaml"
        )
        return [note] if hours >= 0.5 else []

    @cached_property
    def design(self) -> Design:
        return Design(self.study.sheet.rows, self.settings)

    @cached_property
    def statistics(self) -> Input:
        design, main = self.design, self.design.main
        labelled = [each for section in SECTIONS for each in design.labelled(section) if self._runs]
        kept = self.study.sheet.recordings if self.settings.keep_magnified else []
        return TypeStatistics(
            runs=[run for run, _ in self._runs],
            left_out={
                design.name(r): why for r in labelled if main and (why := design.why_left_out(main, r))
            },
            kept_videos={design.name(each): self._magnify(each).product for each in kept},
            scale=self.study.settings.rating_scale,
            generated=self.study.generated,
        ).product

    @cached_property
    def sections(self) -> list[Input]:
        sections = TypeSections(
            results=self.statistics / "results.json",
            check=self._frequencies(),
            clips=self.settings.clips,
            folds=self.design.folds,
            scale=self.study.settings.rating_scale,
            generated=self.study.generated,
        )
        return [sections.product / f"{name}.json" for name in SECTIONS]

    @property
    def published(self) -> Published:
        return {"tremor_type": self.statistics / "published"}

    @cached_property
    def _runs(self) -> list[tuple[StoredRun, float]]:
        """Each with the seconds that a fold takes, for recordings of three clips.

        A target's steps know its own labels alone, so correcting a rating trains no model of type again.
        """
        runs, cohorts = [], {}
        for variant, recipe in self.design.variants():
            kind = MODELS[recipe.model]
            for section in SECTIONS:
                if (recipe.source, section) not in cohorts:
                    cohorts[recipe.source, section] = self._cohort(recipe.source, section)
                names, poses, targets = cohorts[recipe.source, section]
                clips = TypeClips(recordings=poses, clips=recipe.clips, features=kind.features).product
                seconds = recipe.training.epochs * 3 * len(poses) * kind(recipe=recipe).ms_per_clip() / 1000
                shared = {"model": kind, "recipe": recipe, "clips": clips, "generated": self.study.generated}
                shared["batch_size"] = int(np.clip(_JOB_S / max(seconds, 1), 1, _MOST_FOLDS_IN_A_JOB))
                for target, (labels, fold_names) in targets.items():
                    folds = {
                        fold: TypeTrain.model_validate(shared | {"labels": labels, "fold": fold}).product
                        for fold in fold_names
                    }
                    runs.append(
                        (
                            StoredRun(variant=variant, target=target, names=names, clips=clips, folds=folds),
                            seconds,
                        )
                    )
        return runs

    def _cohort(
        self, source: PoseSource, section: str
    ) -> tuple[list[str], list, dict[str, tuple[Input, list[str]]]]:
        """A section's recordings from one source, and the folds of each target for which they are enough."""
        design, targets = self.design, {}
        recordings = [each for each in design.labelled(section) if not design.why_left_out(source, each)]
        for name in (name for name, target in TARGETS.items() if target.section == section):
            labels = Labels.of(name, recordings)
            if fold_names := labels.fold_names(design.folds):
                targets[name] = TypeFolds(labels=labels, folds=design.folds).product, fold_names
        poses = [(self._poses(source, r), r.options.mirrored, r.options.task) for r in recordings if targets]
        return list(map(design.name, recordings)), poses, targets

    def _frequencies(self) -> Input | None:
        design, study = self.design, self.study
        sources = sorted(
            {*design.sources, *(each.unmagnified() for each in design.sources)}, key=lambda s: s.title
        )
        recordings = [
            StoredComparison(
                name=design.name(each),
                task=each.options.task,
                poses={source.title: self._poses(source, each) for source in sources if covers(source, each)},
                mirrored=each.options.mirrored,
                accelerometer=study.input(each.accelerometer) if each.accelerometer else None,
                side=each.accelerometer_side,
            )
            for each in design.compared(study.settings.is_demo)
        ]
        truth = study.demo.product / "truth.csv" if study.demo else None
        return (
            TypeFrequencies(recordings=recordings, clips=self.settings.clips, truth=truth).product
            if recordings
            else None
        )

    def _poses(self, source: PoseSource, recording: Recording) -> Input:
        if (source, recording.row) not in self._planned_poses:
            self._planned_poses[source, recording.row] = self._pose_step(source, recording).product
        return self._planned_poses[source, recording.row]

    def _pose_step(self, source: PoseSource, recording: Recording) -> Step:
        video, options = self.study.video(recording) if recording.has_video else None, recording.options
        if file := source.from_sheet and pose_file(source, recording):
            return ReadPoses(
                file=self.study.input(file),
                video=video,
                options=options,
                layout=self.settings.openpose_layout,
            )
        assert video
        if source.estimator == "mediapipe":
            kind = MagnifiedPoses if source.magnification else Poses
            return kind(video=video, options=options, magnification=source.magnification)
        magnified = self._magnify(recording)
        shown = magnified.product if self.settings.keep_magnified else magnified.temporary()
        found = AlphaPose(
            video=shown if source.magnification else video, capture_fps=options.capture_fps, **self._alphapose
        )
        return ReadPoses(file=found.product, video=video, options=options)

    def _magnify(self, recording: Recording) -> Magnify:
        video, capture_fps = self.study.video(recording), recording.options.capture_fps
        return Magnify(video=video, capture_fps=capture_fps, magnification=self.settings.magnification)

    @cached_property
    def _planned_poses(self) -> dict[tuple[PoseSource, int], Input]:
        return {}

    @cached_property
    def _alphapose(self) -> dict:
        return alphapose_installation(self.settings.alphapose)
