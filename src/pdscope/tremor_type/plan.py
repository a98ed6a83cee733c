"""What the study has to compute, and the key under which each result is stored."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pdscope.study import poses
from pdscope.study.files import STORE
from pdscope.study.keys import code_key, import_key, key, versions
from pdscope.study.plan import REPORT_LIBRARIES, Study, order_job
from pdscope.study.problems import Problem, Problems
from pdscope.study.recording import Recording
from pdscope.study.settings import PARAMS
from pdscope.tremor_type.jobs import Comparison, FrequencyJob, ModelJob, ReportJob, Row
from pdscope.tremor_type.questions import LABELS, QUESTIONS, Entry, can_be_learnt
from pdscope.tremor_type.recipe import PoseSource, Recipe
from pdscope.tremor_type.settings import Estimator, ModelName, TremorTypeSettings

TREMOR_TYPES = STORE / "tremor_type"
TITLES: dict[ModelName, str] = {
    "spa_pta": "SPA-PTA, as published",
    "spa_pta_temporal": "SPA-PTA, temporal",
    "st_gcn": "ST-GCN",
    "conv1d": "1D CNN",
    "decision_tree": "Decision tree",
    "svm": "SVM",
}
_LIBRARIES = ("numpy", "scikit-learn", "scipy", "torch")


@dataclass
class TremorTypeStudy:
    """The study's part of a workflow. Nothing is read before it is asked for."""

    study: Study
    _inputs: dict[str, list[Path]] = field(default_factory=dict)  # by a job's key
    _known_poses: dict[tuple[PoseSource, int], Path] = field(default_factory=dict)  # by source and row

    @cached_property
    def settings(self) -> TremorTypeSettings:
        settings = self.study.settings
        return settings.tremor_type.for_demo() if settings.is_demo else settings.tremor_type

    def check(self) -> None:
        """Raises Problems if the settings ask for poses that cannot be had."""
        if self.settings.alphapose.folder is not None:
            self._alphapose  # noqa: B018 (making it checks it)
        if self.settings.pose == "auto" or self.study.settings.is_demo:
            return
        try:
            rows = self.study.sheet.rows
        except Problems:  # the sheet's own check reports these
            return
        if rows and self._main is None:
            needs = {
                "mediapipe": "videos",
                "alphapose": "tremor_type.alphapose.folder, or AlphaPose files in the sheet's pose column",
                "openpose": "OpenPose folders in the sheet's pose column",
            }[self.settings.pose]
            raise Problems([Problem(PARAMS, f"tremor_type.pose: {self.settings.pose} needs {needs}")])

    @cached_property
    def report(self) -> Path:
        """The folder of the two sections and of the published files."""
        job = self._report_job
        code = import_key("pdscope.tremor_type.jobs"), code_key("report/templates")
        job_key = order_job(job, key(job, code, versions(*REPORT_LIBRARIES)))
        self._inputs[job_key] = [
            *(row.results for row in job.rows),
            *([job.frequencies] if job.frequencies else []),
            *(path for each in job.comparisons for path in each.poses.values()),
            *(path for row in job.rows if row.name == "spa_pta" for path, _ in row.poses),
            *job.magnified.values(),
        ]
        return TREMOR_TYPES / "report" / job_key

    def inputs(self, job_key: str) -> list[Path]:
        """The stored files that a job reads."""
        self.report  # noqa: B018 (planning it orders every job)
        return self._inputs[job_key]

    @cached_property
    def _report_job(self) -> ReportJob:
        rows, videos = list(self._rows()), self.study.sheet.recordings
        kept = videos if self.settings.keep_magnified else []
        return ReportJob(
            rows=rows,
            folds=self.settings.folds,
            clips=self.settings.clips,
            comparisons=self._comparisons,
            frequencies=self._frequencies(),
            left_out=dict(self._left_out()) if rows else {},
            magnified={
                self._name(each): poses.stored_magnified(self.study, each, self.settings.magnification)
                for each in kept
            },
            sources=self._pose_digests(),
            generated=self.study.settings.is_demo,
        )

    # Where the poses come from.

    @cached_property
    def _alphapose(self) -> poses.AlphaPose:
        return poses.AlphaPose(self.settings.alphapose)

    @cached_property
    def _sources(self) -> list[PoseSource]:
        """Every estimator at hand, as the settings would have it run, the preferred first."""
        magnification = self.settings.magnification if self.settings.magnify else None
        run: list[Estimator] = ["mediapipe", "alphapose"] if self.settings.alphapose.folder else ["mediapipe"]
        sources = [PoseSource(estimator=name, magnification=magnification) for name in run]
        sources += [PoseSource(estimator=name, from_sheet=True) for name in ("alphapose", "openpose")]
        return [source for source in sources if any(self._covers(source, r) for r in self.study.sheet.rows)]

    @cached_property
    def _main(self) -> PoseSource | None:
        allowed = [source for source in self._sources if self.settings.pose in ("auto", source.estimator)]
        return max(
            allowed, key=lambda s: sum(self._covers(s, r) for r in self.study.sheet.rows), default=None
        )

    def _files(self, source: PoseSource, recording: Recording) -> list[Path]:
        return [file for file in recording.poses if poses.estimator_of(file) == source.estimator]

    def _covers(self, source: PoseSource, recording: Recording) -> bool:
        return bool(self._files(source, recording)) if source.from_sheet else recording.has_video

    def _poses(self, source: PoseSource, recording: Recording) -> Path:
        if (source, recording.row) not in self._known_poses:
            if source.from_sheet:
                path = poses.stored_file_poses(self.study, recording, self._files(source, recording)[0])
            else:
                finder = poses if source.estimator == "mediapipe" else self._alphapose
                path = finder.stored_poses(self.study, recording, source.magnification)
            self._known_poses[source, recording.row] = path
        return self._known_poses[source, recording.row]

    def _pose_digests(self) -> dict[str, str]:
        sheet = self.study.sheet
        files = {
            "pose files": [sheet.digests[file] for row in sheet.rows for file in row.poses],
            "accelerometers": [sheet.digests[row.accelerometer] for row in sheet.rows if row.accelerometer],
        }
        return {name: key(digests) for name, digests in files.items() if digests}

    # Which recordings the models learn from.

    @cached_property
    def _repeated_names(self) -> set[str]:
        return {name for name, count in Counter(r.video for r in self.study.sheet.rows).items() if count > 1}

    def _name(self, recording: Recording) -> str:
        return (
            f"{recording.video} (row {recording.row})"
            if recording.video in self._repeated_names
            else recording.video
        )

    @cached_property
    def _entries(self) -> dict[str, dict[int, Entry]]:
        """By section and row: the recordings that have an answer to one of its tasks."""
        found = {}
        for section, label in LABELS.items():
            entries = {each.row: _entry(each, label) for each in self.study.sheet.rows}
            found[section] = {
                row: e for row, e in entries.items() if any(q.answer(e) for q in QUESTIONS.values())
            }
        return found

    @cached_property
    def _usable(self) -> dict[str, list[Recording]]:
        common = [each for each in self.study.sheet.rows if each.options.task not in self._rare_tasks]
        return {name: [r for r in common if r.row in entries] for name, entries in self._entries.items()}

    @cached_property
    def _rare_tasks(self) -> set[str]:
        rows = self.study.sheet.rows
        done = {(r.options.task, r.participant) for r in rows if not r.holdout}
        least = self.settings.min_task_share * len({person for _, person in done})
        people = Counter(task for task, _ in done)
        return {r.options.task for r in rows if people[r.options.task] < least}

    def _left_out(self) -> Iterator[tuple[str, str]]:
        for recording in self.study.sheet.rows:
            if not any(recording.row in entries for entries in self._entries.values()):
                continue
            if recording.options.task in self._rare_tasks:
                yield self._name(recording), f"too few participants did the task {recording.options.task}"
            elif self._main and not self._covers(self._main, recording):
                reason = f"it has no poses from {self._main.title}, and no model mixes estimators"
                yield self._name(recording), reason

    def _variants(self, main: PoseSource) -> Iterator[tuple[str, str, Recipe]]:
        settings = self.settings
        for model in TITLES:
            if model in settings.models:
                yield model, TITLES[model], Recipe.of(model, main, settings)
        original = {"source": main.model_copy(update={"magnification": None})}
        plain = {"pcsf": False, "attention": False}
        wanted = set(settings.ablations) - (set() if main.magnification else {"no_magnification"})
        ablations: list[tuple[str, dict]] = [
            ("no_pcsf", {"pcsf": False}),
            ("no_attention", plain),
            ("no_magnification", original),
            ("no_attention no_magnification", plain | original),
        ]
        full = Recipe.of("spa_pta", main, settings)
        for names, change in ablations:
            if wanted.issuperset(names.split()):
                title = " or ".join(name.removeprefix("no_") for name in names.split()).replace(
                    "pcsf", "PCSF"
                )
                yield f"spa_pta_{names.replace(' ', '_')}", f"Without {title}", full.model_copy(update=change)
        for source in self._sources if "estimators" in wanted else []:
            if source != main:
                yield f"spa_pta_{source.name}", f"From {source.title}", Recipe.of("spa_pta", source, settings)

    def _rows(self) -> Iterator[Row]:
        for name, title, recipe in self._variants(self._main) if self._main else []:
            for section in LABELS:
                recordings = [each for each in self._usable[section] if self._covers(recipe.source, each)]
                if results := self._order_model(recipe, section, recordings):
                    yield Row(
                        section=section,
                        name=name,
                        title=title,
                        is_ablation=name not in TITLES,
                        recipe=recipe,
                        results=results,
                        recordings=[self._name(each) for each in recordings],
                        poses=[(self._poses(recipe.source, r), r.options.mirrored) for r in recordings],
                    )

    def _order_model(self, recipe: Recipe, section: str, recordings: list[Recording]) -> Path | None:
        """A section knows its own label alone, so that correcting a rating trains no model of type again."""
        entries, folds = [self._entries[section][each.row] for each in recordings], self.settings.folds
        questions = [task for task, each in QUESTIONS.items() if can_be_learnt(each, entries, folds)]
        if not questions:
            return None
        stored = [self._poses(recipe.source, each) for each in recordings]
        job = ModelJob(
            recipe=recipe,
            entries=[
                each.model_copy(update={"poses": path}) for each, path in zip(entries, stored, strict=True)
            ],
            questions=questions,
            folds=folds,
            generated=self.study.settings.is_demo,
        )
        code = import_key("pdscope.tremor_type.validation"), code_key("tremor_type/jobs.py")
        job_key = order_job(job, key(job, code, versions(*_LIBRARIES)))
        self._inputs[job_key] = stored
        return TREMOR_TYPES / "models" / job_key / "results.json"

    # The check of the estimators.

    @cached_property
    def _comparisons(self) -> list[Comparison]:
        rows = self.study.sheet.rows
        if self.study.settings.is_demo:
            chosen = [r for r in rows if r.visit == "1" and not r.holdout][
                : self.settings.demo.frequency_checks
            ]
        else:
            chosen = [r for r in rows if r.accelerometer] or [r for r in rows if r.poses][:3]
            chosen = chosen or (self.study.sheet.recordings[:1] if self.settings.alphapose.folder else [])
        originals = [source.model_copy(update={"magnification": None}) for source in self._sources]
        sources = sorted({*originals, *self._sources}, key=lambda source: source.title)
        return [
            Comparison(
                name=self._name(each),
                task=each.options.task,
                poses={s.title: self._poses(s, each) for s in sources if self._covers(s, each)},
                mirrored=each.options.mirrored,
                accelerometer=each.accelerometer,
                side=each.accelerometer_side,
            )
            for each in chosen
        ]

    def _frequencies(self) -> Path | None:
        if not any(each.accelerometer or self.study.truth_path for each in self._comparisons):
            return None
        job = FrequencyJob(
            comparisons=self._comparisons, clips=self.settings.clips, truth=self.study.truth_path
        )
        code = import_key("pdscope.tremor_type.frequency"), code_key("tremor_type/jobs.py")
        job_key = order_job(job, key(job, self._pose_digests(), code, versions(*_LIBRARIES)))
        self._inputs[job_key] = [path for each in self._comparisons for path in each.poses.values()]
        return TREMOR_TYPES / "frequencies" / f"{job_key}.json"


def _entry(recording: Recording, label: str) -> Entry:
    """A recording with one of its labels, and as yet without its poses."""
    ratings = [rating for rating in (recording.left_rating, recording.right_rating) if rating is not None]
    return Entry(
        poses=Path(),
        mirrored=recording.options.mirrored,
        participant=recording.participant,
        task=recording.options.task,
        diagnosis=recording.diagnosis if label == "diagnosis" else None,
        rating=max(ratings, default=None) if label == "rating" else None,
        holdout=recording.holdout,
    )
