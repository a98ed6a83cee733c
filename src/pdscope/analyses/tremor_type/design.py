"""The study's design: which poses, which recordings, and which models and ablations."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pdscope.analyses.tremor_type.models import MODELS
from pdscope.analyses.tremor_type.recipe import PoseSource, Recipe, source_name
from pdscope.analyses.tremor_type.settings import Folds, TremorTypeSettings
from pdscope.analyses.tremor_type.statistics import Variant
from pdscope.analyses.tremor_type.targets import TARGETS
from pdscope.pose import alphapose
from pdscope.sheet.recording import Recording

_MOST_LEFT_OUT, _FOLDS_BEYOND = 60, 5  # for `folds: auto`; the paper has 55 participants


def pose_file(source: PoseSource, recording: Recording) -> Path | None:
    """The first of the recording's own files that is from this source."""
    for file in recording.poses:
        is_openpose = file.is_dir() and not (file / alphapose.RESULTS).is_file()
        if is_openpose == (source.estimator == "openpose"):
            return file
    return None


def covers(source: PoseSource, recording: Recording) -> bool:
    return pose_file(source, recording) is not None if source.from_sheet else recording.has_video


def recipe_of(model: str, source: PoseSource, settings: TremorTypeSettings) -> Recipe:
    """A model as the settings have it. What it does not use is left out, and so is not in its key."""
    kind, clips = MODELS[model], settings.clips
    if kind.clips_overlap:
        clips = clips.model_copy(update={"step": min(clips.step, clips.frames // 5)})
    if kind.schedule is None:
        return Recipe(model=model, source=source, clips=clips)
    training = getattr(settings, kind.schedule)
    return Recipe(model=model, source=source, clips=clips, network=settings.network, training=training)


@dataclass
class Design:
    recordings: Sequence[Recording]
    settings: TremorTypeSettings

    @cached_property
    def sources(self) -> list[PoseSource]:
        """Every estimator at hand, as the settings would have it run, the preferred first."""
        magnification = self.settings.magnification if self.settings.magnify else None
        sources = [PoseSource(estimator="mediapipe", magnification=magnification)]
        if self.settings.alphapose.folder:
            sources.append(PoseSource(estimator="alphapose", magnification=magnification))
        sources += [PoseSource(estimator=name, from_sheet=True) for name in ("alphapose", "openpose")]
        return list(filter(self._coverage, sources))

    @cached_property
    def main(self) -> PoseSource | None:
        """The source that the models learn from."""
        wanted = (source for source in self.sources if self.settings.pose in ("auto", source.estimator))
        return max(wanted, key=self._coverage, default=None)

    @cached_property
    def folds(self) -> Folds:
        if self.settings.folds != "auto":
            return self.settings.folds
        people = {each.participant for each in self.recordings if not each.holdout}
        return "leave-one-out" if len(people) <= _MOST_LEFT_OUT else _FOLDS_BEYOND

    def labelled(self, section: str) -> list[Recording]:
        labels = [target.label for target in TARGETS.values() if target.section == section]
        return [each for each in self.recordings if any(label(each) for label in labels)]

    def why_left_out(self, source: PoseSource, recording: Recording) -> str | None:
        if recording.options.task in self._rare_tasks:
            return f"too few participants did the task {recording.options.task}"
        if not covers(source, recording):
            return f"it has no poses from {source.title}, and no model mixes estimators"
        return None

    def variants(self) -> Iterator[tuple[Variant, Recipe]]:
        if (main := self.main) is None:
            return
        for model in self.settings.models:
            variant = Variant(name=model, title=MODELS[model].title, source=main.title)
            yield variant, recipe_of(model, main, self.settings)
        wanted = set(self.settings.ablations if "spa_pta" in self.settings.models else ())
        wanted -= set() if main.magnification else {"no_magnification"}
        plain, original = {"pcsf": False, "attention": False}, {"source": main.unmagnified()}
        every: list[tuple[list[str], str, dict]] = [
            (["no_pcsf"], "Without PCSF", {"pcsf": False}),
            (["no_attention"], "Without attention", plain),
            (["no_magnification"], "Without magnification", original),
            (["no_attention", "no_magnification"], "Without attention or magnification", plain | original),
        ]
        ablations = [ablation for ablation in every if wanted.issuperset(ablation[0])]
        others = [source for source in self.sources if source != main and "estimators" in wanted]
        ablations += [([source_name(each.title)], f"From {each.title}", {"source": each}) for each in others]
        for names, title, change in ablations:
            recipe = recipe_of("spa_pta", main, self.settings).model_copy(update=change)
            name = "_".join(["spa_pta", *names])
            yield Variant(name=name, title=title, source=recipe.source.title, is_ablation=True), recipe

    def compared(self, is_demo: bool) -> list[Recording]:
        """The recordings on which the estimators are checked."""
        rows = self.recordings
        if is_demo:
            first_visits = [r for r in rows if r.visit == "1" and not r.holdout]
            return first_visits[: self.settings.demo.frequency_checks]
        first_video = [r for r in rows if r.has_video][:1] if self.settings.alphapose.folder else []
        return [r for r in rows if r.accelerometer] or [r for r in rows if r.poses][:3] or first_video

    def name(self, recording: Recording) -> str:
        return recording.video + (f" (row {recording.row})" if self._uses[recording.video] > 1 else "")

    @cached_property
    def _uses(self) -> Counter[str]:
        return Counter(each.video for each in self.recordings)

    @cached_property
    def _rare_tasks(self) -> set[str]:
        done = {(r.options.task, r.participant) for r in self.recordings if not r.holdout}
        least = self.settings.min_task_share * len({person for _, person in done})
        people = Counter(task for task, _ in done)
        return {r.options.task for r in self.recordings if people[r.options.task] < least}

    def _coverage(self, source: PoseSource) -> int:
        return sum(covers(source, each) for each in self.recordings)
