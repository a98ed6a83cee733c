"""What the study has to compute, and the key under which each result is stored."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pdscope.analyses.tremor_type.contents import Comparison, Row
from pdscope.analyses.tremor_type.jobs import FrequencyJob, ModelJob, ReportJob
from pdscope.analyses.tremor_type.questions import LABELS, QUESTIONS, Entry, can_be_learnt
from pdscope.analyses.tremor_type.recipe import PoseSource, Recipe
from pdscope.analyses.tremor_type.settings import Folds, ModelName, TremorTypeSettings
from pdscope.analyses.tremor_type.sources import Sources
from pdscope.sheet.recording import Recording
from pdscope.study.files import STORE
from pdscope.study.keys import code_key, import_key, key, versions
from pdscope.study.plan import REPORT_LIBRARIES, Study, order_job
from pdscope.study.poses import stored_magnified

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
_MOST_LEFT_OUT, _FOLDS_BEYOND = 60, 5  # for `folds: auto`; the paper has 55 participants
_CLIP_MS = {"spa_pta": 1.6, "st_gcn": 50, "conv1d": 0.4}  # of one core, to learn from a clip once


class _Cohort(NamedTuple):
    """The recordings that one source gives a section, and the tasks for which they are enough."""

    recordings: list[Recording]
    entries: list[Entry]
    questions: list[str]


@dataclass
class TremorTypeStudy:
    """The study's part of a workflow. Nothing is read before it is asked for."""

    study: Study
    _inputs: dict[str, list[Path]] = field(default_factory=dict)  # by a job's key
    _cohorts: dict[tuple[PoseSource, str], _Cohort] = field(default_factory=dict)  # by source and section

    @cached_property
    def settings(self) -> TremorTypeSettings:
        settings = self.study.settings
        return settings.tremor_type.for_demo() if settings.is_demo else settings.tremor_type

    @cached_property
    def sources(self) -> Sources:
        return Sources(self.study)

    @cached_property
    def report(self) -> Path:
        """The folder of the two sections and of the published files."""
        job = self._report_job()
        code = import_key("pdscope.analyses.tremor_type.jobs"), code_key("report/templates")
        job_key = order_job(job, key(job, code, versions(*REPORT_LIBRARIES)))
        self._inputs[job_key] = [
            *(row.results for row in job.rows),
            *([job.frequencies] if job.frequencies else []),
            *(path for each in job.comparisons for path in each.poses.values()),
            *job.magnified.values(),
        ]
        return TREMOR_TYPES / "report" / job_key

    def inputs(self, job_key: str) -> list[Path]:
        """The stored files that a job reads."""
        self.report  # noqa: B018 (planning it orders every job)
        return self._inputs[job_key]

    def notes(self) -> list[str]:
        """Says so if training as the paper does will take long, for recordings of three clips."""
        hours = 0.0
        for _, _, recipe in [] if self.study.settings.is_demo else self._variants():
            for _, entries, questions in (self._cohort(recipe.source, section) for section in LABELS):
                folds = self._folds if isinstance(self._folds, int) else len({e.participant for e in entries})
                lessons = len(questions) * folds * recipe.training.epochs * 3 * len(entries)
                hours += lessons * _CLIP_MS.get(recipe.model, 0) / 3.6e6
        note = (
            f"training the tremor-type networks afresh takes about {hours:,.0f} hour(s) of one core, if "
            "recordings last 10 s. For less, set tremor_type's folds, models and ablations in params.yaml"
        )
        return [note] if hours >= 0.5 else []

    def _report_job(self) -> ReportJob:
        rows = list(self._rows())
        kept = self.study.sheet.recordings if self.settings.keep_magnified else []
        return ReportJob(
            rows=rows,
            folds=self._folds,
            clips=self.settings.clips,
            comparisons=self._comparisons,
            frequencies=self._frequencies(),
            left_out=dict(self._left_out()) if rows else {},
            magnified={
                self._name(r): stored_magnified(self.study, r, self.settings.magnification) for r in kept
            },
            sources=self._pose_digests(),
            rating_scale=self.study.settings.rating_scale,
            generated=self.study.generated,
        )

    def _pose_digests(self) -> dict[str, str]:
        sheet = self.study.sheet
        files = {
            "pose files": [sheet.digests[file] for row in sheet.rows for file in row.poses],
            "accelerometers": [sheet.digests[row.accelerometer] for row in sheet.rows if row.accelerometer],
        }
        return {name: key(digests) for name, digests in files.items() if digests}

    @cached_property
    def _repeated_names(self) -> set[str]:
        return {name for name, count in Counter(r.video for r in self.study.sheet.rows).items() if count > 1}

    def _name(self, recording: Recording) -> str:
        return recording.video + (
            f" (row {recording.row})" if recording.video in self._repeated_names else ""
        )

    # Which recordings the models learn from.

    @cached_property
    def _labelled(self) -> dict[str, list[tuple[Recording, Entry]]]:
        """By section: the recordings that have an answer to one of its tasks."""
        found = {}
        for section, label in LABELS.items():
            pairs = [(each, _entry(each, label)) for each in self.study.sheet.rows]
            found[section] = [(r, e) for r, e in pairs if any(q.answer(e) for q in QUESTIONS.values())]
        return found

    @cached_property
    def _folds(self) -> Folds:
        if self.settings.folds != "auto":
            return self.settings.folds
        people = {each.participant for each in self.study.sheet.rows if not each.holdout}
        return "leave-one-out" if len(people) <= _MOST_LEFT_OUT else _FOLDS_BEYOND

    @cached_property
    def _rare_tasks(self) -> set[str]:
        rows = self.study.sheet.rows
        done = {(r.options.task, r.participant) for r in rows if not r.holdout}
        least = self.settings.min_task_share * len({person for _, person in done})
        people = Counter(task for task, _ in done)
        return {r.options.task for r in rows if people[r.options.task] < least}

    def _why_not(self, source: PoseSource, recording: Recording) -> str | None:
        if recording.options.task in self._rare_tasks:
            return f"too few participants did the task {recording.options.task}"
        if not self.sources.covers(source, recording):
            return f"it has no poses from {source.title}, and no model mixes estimators"
        return None

    def _left_out(self) -> Iterator[tuple[str, str]]:
        for pairs in self._labelled.values():
            for recording, _ in pairs:
                if self.sources.main and (reason := self._why_not(self.sources.main, recording)):
                    yield self._name(recording), reason

    def _cohort(self, source: PoseSource, section: str) -> _Cohort:
        if (source, section) not in self._cohorts:
            pairs = [(r, entry) for r, entry in self._labelled[section] if not self._why_not(source, r)]
            entries = [entry for _, entry in pairs]
            questions = [
                name for name, each in QUESTIONS.items() if can_be_learnt(each, entries, self._folds)
            ]
            if questions:
                entries = [e.model_copy(update={"poses": self.sources.stored(source, r)}) for r, e in pairs]
            self._cohorts[source, section] = _Cohort([r for r, _ in pairs], entries, questions)
        return self._cohorts[source, section]

    # The models.

    def _variants(self) -> Iterator[tuple[str, str, Recipe]]:
        """Each row's name in metrics.json, its title and its recipe."""
        settings, main = self.settings, self.sources.main
        if main is None:
            return
        for model, title in TITLES.items():
            if model in settings.models:
                yield model, title, Recipe.of(model, main, settings)
        wanted = set(settings.ablations if "spa_pta" in settings.models else ())
        wanted -= set() if main.magnification else {"no_magnification"}
        original = {"source": main.model_copy(update={"magnification": None})}
        plain = {"pcsf": False, "attention": False}
        ablations: list[tuple[list[str], str, dict]] = [
            (["no_pcsf"], "Without PCSF", {"pcsf": False}),
            (["no_attention"], "Without attention", plain),
            (["no_magnification"], "Without magnification", original),
            (["no_attention", "no_magnification"], "Without attention or magnification", plain | original),
        ]
        whole = Recipe.of("spa_pta", main, settings)
        for names, title, change in ablations:
            if wanted.issuperset(names):
                yield "_".join(["spa_pta", *names]), title, whole.model_copy(update=change)
        for source in self.sources.all if "estimators" in wanted else []:
            if source != main:
                yield f"spa_pta_{source.name}", f"From {source.title}", Recipe.of("spa_pta", source, settings)

    def _rows(self) -> Iterator[Row]:
        """A section's job knows its own label alone, so correcting a rating trains no model of type again."""
        code = import_key("pdscope.analyses.tremor_type.validation"), code_key("tremor_type/jobs.py")
        for name, title, recipe in self._variants():
            for section in LABELS:
                recordings, entries, questions = self._cohort(recipe.source, section)
                if not questions:
                    continue
                job = ModelJob(
                    recipe=recipe,
                    entries=entries,
                    questions=questions,
                    folds=self._folds,
                    generated=self.study.generated,
                )
                job_key = order_job(job, key(job.model_dump_json(), code, versions(*_LIBRARIES)))
                self._inputs[job_key] = [entry.poses for entry in entries]
                yield Row(
                    section=section,
                    name=name,
                    title=title,
                    is_ablation=name not in TITLES,
                    recipe=recipe,
                    results=TREMOR_TYPES / "models" / job_key / "results.json",
                    recordings=[self._name(each) for each in recordings],
                )

    # The check of the estimators.

    @cached_property
    def _comparisons(self) -> list[Comparison]:
        rows = self.study.sheet.rows
        if self.study.settings.is_demo:
            first_visits = [r for r in rows if r.visit == "1" and not r.holdout]
            chosen = first_visits[: self.settings.demo.frequency_checks]
        else:
            chosen = [r for r in rows if r.accelerometer] or [r for r in rows if r.poses][:3]
            chosen = chosen or (self.study.sheet.recordings[:1] if self.settings.alphapose.folder else [])
        originals = [source.model_copy(update={"magnification": None}) for source in self.sources.all]
        sources = sorted({*originals, *self.sources.all}, key=lambda source: source.title)
        return [
            Comparison(
                name=self._name(each),
                task=each.options.task,
                poses={
                    s.title: self.sources.stored(s, each) for s in sources if self.sources.covers(s, each)
                },
                mirrored=each.options.mirrored,
                accelerometer=each.accelerometer,
                side=each.accelerometer_side,
            )
            for each in chosen
        ]

    def _frequencies(self) -> Path | None:
        truth = self.study.truth_path
        if not any(each.accelerometer or truth for each in self._comparisons):
            return None
        sensors = [each.accelerometer for each in self._comparisons if each.accelerometer]
        digests = {file: self.study.sheet.digests[file] for file in sensors}
        job = FrequencyJob(
            comparisons=self._comparisons, clips=self.settings.clips, digests=digests, truth=truth
        )
        code = (
            import_key("pdscope.analyses.tremor_type.frequency"),
            code_key("tremor_type/jobs.py", "tremor_type/contents.py"),
        )
        job_key = order_job(job, key(job, code, versions(*_LIBRARIES)))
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
