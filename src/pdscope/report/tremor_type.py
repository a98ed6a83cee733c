"""The report's sections on tremor type and tremor level."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from markupsafe import Markup

from pdscope.analyses.tremor_type.contents import Contents, Row
from pdscope.analyses.tremor_type.questions import QUESTIONS
from pdscope.analyses.tremor_type.results import (
    VERDICT,
    Answer,
    Results,
    accuracy_estimate,
    class_scores,
    confusion,
    overall_scores,
)
from pdscope.evaluation.bootstrap import Estimate
from pdscope.report import tremor_type_figures as figures
from pdscope.report.html import counted, percent, render
from pdscope.report.pose_check import check_poses
from pdscope.report.section import Finding, Section

_FEATURED = ("spa_pta", "spa_pta_temporal", VERDICT)


@dataclass
class Line:
    """One model's pooled held-out answers to one task."""

    name: str
    title: str
    task: str
    row: Row
    answers: list[Answer]
    holdout: list[Answer]

    @cached_property
    def counts(self) -> np.ndarray:
        return confusion(self.answers, QUESTIONS[self.task].classes)

    @cached_property
    def scores(self) -> dict[str, float]:
        return overall_scores(self.counts, self.task == "binary")

    @cached_property
    def accuracy(self) -> Estimate:
        return accuracy_estimate(self.answers)

    @property
    def chance(self) -> float:
        """The accuracy of always giving the commonest answer."""
        return float(self.counts.sum(axis=1).max() / self.counts.sum())

    @property
    def by_class(self) -> list[tuple[str, int, dict[str, float]]]:
        scores = class_scores(self.counts)
        return [
            (name, int(self.counts[n].sum()), {measure: float(each[n]) for measure, each in scores.items()})
            for n, name in enumerate(QUESTIONS[self.task].classes)
        ]

    @property
    def holdout_accuracy(self) -> float | None:
        return float(np.mean([a.truth == a.predicted for a in self.holdout])) if self.holdout else None

    @property
    def metrics(self) -> dict[str, float]:
        held = {} if self.holdout_accuracy is None else {"holdout_accuracy": self.holdout_accuracy}
        return self.scores | held


@dataclass
class Task:
    """Every model's answers to one of the four tasks. The first line is the main one."""

    name: str
    lines: list[Line]

    @property
    def title(self) -> str:
        return QUESTIONS[self.name].title

    @property
    def panel(self) -> tuple[float, dict[str, Estimate]]:
        return self.lines[0].chance, {line.title: line.accuracy for line in self.lines}

    @property
    def participants(self) -> int:
        return len({answer.participant for answer in self.lines[0].answers})

    @property
    def featured(self) -> list[Line]:
        return [line for line in self.lines if line.name in _FEATURED] or self.lines[:1]

    @property
    def confusions(self) -> Markup:
        return figures.confusions(
            {line.title: line.counts for line in self.featured}, QUESTIONS[self.name].classes
        )

    @cached_property
    def attention(self) -> tuple[Markup, list[str]] | None:
        """The published network's attention over the cohort, and in its surest right and wrong recordings."""
        line = next((line for line in self.lines if line.name == "spa_pta"), None)
        if line is None:
            return None
        panels, names = {"All recordings": np.mean([a.attention or [] for a in line.answers], axis=0)}, []
        for right in True, False:
            if answers := [a for a in line.answers if (a.truth == a.predicted) == right]:
                surest = max(answers, key=lambda answer: max(answer.probabilities))
                assert surest.entry is not None
                outcome = "found" if right else f"taken for {surest.predicted}"
                panels[f"One recording: {surest.truth}, {outcome}"] = np.array(surest.attention)
                names.append(line.row.recordings[surest.entry])
        return figures.attention(panels), names


def filled(section: Section, job: Contents) -> Section:
    """A section that so far says only what it needs, with whatever the study has to show in it."""
    rows = [row for row in job.rows if row.section == section.name]
    results = [(row, Results.model_validate_json(row.results.read_bytes())) for row in rows]
    tasks = [Task(name, lines) for name in QUESTIONS if (lines := _lines(name, results))]
    left_out = dict(job.left_out) if rows else {}
    for row, found in results[:1]:
        left_out |= {row.recordings[entry]: reason for entry, reason in found.left_out.items()}
    is_type = section.name == "tremor_type"
    check = check_poses(job) if is_type else None
    if not (tasks or left_out or (check and (check.trajectories or check.unused))):
        return section
    metrics: dict[str, dict] = {task.name: {line.name: line.metrics for line in task.lines} for task in tasks}
    if check and check.metrics:
        metrics["frequency_error_hz"] = check.metrics
    body = render(
        "tremor_type.html",
        job=job,
        is_type=is_type,
        tasks=tasks,
        needs=section.needs,
        accuracies=figures.accuracies({task.title: task.panel for task in tasks}) if tasks else None,
        check=check,
        left_out=left_out,
    )
    mark = " (generated data)" if job.generated else ""  # DVC draws these away from the report
    plotted = [
        {"model": line.title + mark, "accuracy": line.scores["accuracy"]}
        for task in tasks[-1:]
        for line in task.lines
    ]
    return Section(
        name=section.name,
        title=section.title,
        generated=job.generated,
        findings=_findings(tasks),
        body=body,
        metrics=metrics,
        plots={"tremor_type_accuracy": plotted} if is_type and plotted else {},
        sources=job.sources,
    )


def _lines(task: str, results: list[tuple[Row, Results]]) -> list[Line]:
    lines = []
    for row, found in results:
        if outcome := found.outcomes.get(task):
            tested, held = outcome.validation, outcome.holdout
            lines.append(Line(row.name, row.title, task, row, tested.recordings, held.recordings))
            if tested.participants:
                lines.append(
                    Line(
                        VERDICT, "Verdict per participant", task, row, tested.participants, held.participants
                    )
                )
    return lines


def _findings(tasks: list[Task]) -> list[Finding]:
    """The featured models on the section's harder task, whichever way they came out."""
    findings = []
    for task in tasks[-1:]:
        for line in task.featured:
            unit = "participant" if line.name == VERDICT else "recording"
            low, high = line.accuracy.low, line.accuracy.high
            interval = "" if low is None else f" 95% interval {percent(low)} to {percent(high)}."
            findings.append(
                Finding(
                    value=percent(line.scores["accuracy"]),
                    label=f"of {counted(len(line.answers), unit)} right: {task.title.lower()}",
                    detail=f"{line.title}.{interval} The commonest class is {percent(line.chance)}.",
                )
            )
    return findings
