"""The study's three kinds of job. Each is a small file, so that it needs to read no sheet."""

from pathlib import Path

from pydantic import BaseModel

from pdscope.analyses.tremor_type.contents import Comparison, Contents, Frequencies, FrequencyResults
from pdscope.analyses.tremor_type.questions import LABELS, Entry
from pdscope.analyses.tremor_type.recipe import Recipe
from pdscope.analyses.tremor_type.settings import ClipSettings, Folds
from pdscope.core.errors import Unmeasurable
from pdscope.core.files import atomic_write, write_text
from pdscope.report.section import Section
from pdscope.study.keys import require_unchanged


class ModelJob(BaseModel):
    """Cross-validate one model on a section's tasks. Its folds' models and answers lie beside its results."""

    recipe: Recipe
    entries: list[Entry]
    questions: list[str]
    folds: Folds
    generated: bool

    def run(self, output: Path, threads: int) -> None:
        from pdscope.analyses.tremor_type.validation import validate

        what = self.recipe, self.entries, self.questions, self.folds
        results = validate(*what, folder=output.parent, generated=self.generated, threads=threads)
        write_text(output, results.model_dump_json())


class FrequencyJob(BaseModel):
    """The frequency by each estimator, and by the accelerometer or, for a generated cohort, its truth."""

    comparisons: list[Comparison]
    clips: ClipSettings
    digests: dict[Path, str]  # of the accelerometers' files
    truth: Path | None = None

    def run(self, output: Path, threads: int) -> None:
        from pdscope.analyses.tremor_type.frequency import generated_tremors

        known = generated_tremors(self.truth) if self.truth else {}
        compared = [
            self._compare(each, known) for each in self.comparisons if each.accelerometer or self.truth
        ]
        require_unchanged(self.digests)
        write_text(output, FrequencyResults(recordings=compared).model_dump_json())

    def _compare(self, each: Comparison, known: dict[str, tuple[str, float]]) -> Frequencies:
        from pdscope.analyses.tremor_type.frequency import accelerometer_frequency, wrist_frequency
        from pdscope.pose.sequence import PoseSequence

        reference: float | str
        side, reference = known.get(each.name, (each.side, "there is no tremor"))
        found: dict[str, float | str] = {}
        window_s = 0.0, float("inf")
        for source, path in each.poses.items():
            try:
                poses = PoseSequence.load(path, each.mirrored)
                window_s = poses.time_s[0], poses.time_s[-1]
                found[source] = wrist_frequency(poses, side, self.clips)
            except Unmeasurable as reason:
                found[source] = str(reason)
        try:
            if each.accelerometer:
                reference = accelerometer_frequency(each.accelerometer, *window_s)
        except Unmeasurable as reason:
            reference = str(reason)
        return Frequencies(name=each.name, task=each.task, reference=reference, found=found)


class ReportJob(Contents):
    """Gather every row's results into the report's two sections, and into the published folder."""

    def run(self, output: Path, threads: int) -> None:
        from pdscope.analyses.tremor_type.publish import write_published

        with atomic_write(output.parent / "published") as draft:
            write_published(self, draft)
        for name in LABELS:
            section = Section(name=name, title=name.replace("_", " ").capitalize(), needs=self._needs(name))
            if self.rows or self.comparisons:  # otherwise Matplotlib need not be loaded
                from pdscope.report.tremor_type import filled

                section = filled(section, self)
            section.save(output.parent / f"{name}.json")

    def _needs(self, section: str) -> str:
        label = "a diagnosis (PT, ET, DT, FT or NT)" if section == "tremor_type" else "a rating of 1 or more"
        in_all = f", and {self.folds} participants in all" if isinstance(self.folds, int) else ""
        return f"videos or pose files with {label}, for two participants in each of two classes{in_all}"
