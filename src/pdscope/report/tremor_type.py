"""The report's sections on tremor type and tremor level."""

from pdscope.analyses.tremor_type.pose_check import PoseCheck
from pdscope.analyses.tremor_type.statistics import PARTICIPANT_VERDICT, Scores, TypeResults
from pdscope.analyses.tremor_type.targets import TARGETS
from pdscope.report.html import counted, percent, render
from pdscope.report.section import Finding, Section

_FEATURED = ("spa_pta", "spa_pta_temporal", PARTICIPANT_VERDICT)


def type_section(name: str, results: TypeResults, check: PoseCheck) -> Section:
    """`tremor_type`, which also shows the check of the pose estimators, or `tremor_level`."""
    is_type, title = name == "tremor_type", name.replace("_", " ").capitalize()
    left_out, folds, generated = results.left_out.get(name), results.method.folds, results.method.generated
    scored = [key for key, target in TARGETS.items() if target.section == name and key in results.scores]
    targets = {key: results.scores[key] for key in scored}
    label = "a diagnosis (PT, ET, DT, FT or NT)" if is_type else "a rating of 1 or more"
    in_all = f", and {folds} participants in all" if isinstance(folds, int) else ""
    needs = f"videos or pose files with {label}, for two participants in each of two classes{in_all}"
    if not (targets or left_out or (is_type and (check.trajectories or check.unused))):
        return Section(name=name, title=title, needs=needs)
    from pdscope.report import tremor_type_figures  # a study without labels is spared Matplotlib

    body = render(
        "tremor_type.html",
        plots=tremor_type_figures,
        featured=_featured,
        TARGETS=TARGETS,
        is_type=is_type,
        targets=targets,
        check=check,
        left_out=left_out,
        needs=needs,
        **dict(results.method),
    )
    metrics: dict = {key: {each.name: _metrics(each) for each in models} for key, models in targets.items()}
    mark = " (generated data)" if generated else ""  # DVC draws these away from the report
    hardest = scored[-1] if scored else ""
    models = targets.get(hardest, [])
    plotted = [{"model": each.title + mark, "accuracy": each.overall["accuracy"]} for each in models]
    return Section(
        name=name,
        title=title,
        generated=generated,
        findings=[_finding(hardest, each) for each in _featured(models)],
        body=body,
        metrics=metrics | ({"frequency_error_hz": check.metrics} if is_type and check.metrics else {}),
        plots={"tremor_type_accuracy": plotted} if is_type and plotted else {},
    )


def _featured(models: list[Scores]) -> list[Scores]:
    """The same models, whichever way they came out."""
    return [each for each in models if each.name in _FEATURED] or models[:1]


def _metrics(scores: Scores) -> dict[str, float]:
    held_out = {} if scores.holdout_accuracy is None else {"holdout_accuracy": scores.holdout_accuracy}
    return scores.overall | held_out


def _finding(target: str, scores: Scores) -> Finding:
    unit = "participant" if scores.name == PARTICIPANT_VERDICT else "recording"
    low, high = scores.accuracy.low, scores.accuracy.high
    interval = "" if low is None else f" 95% interval {percent(low)} to {percent(high)}."
    return Finding(
        value=percent(scores.overall["accuracy"]),
        label=f"of {counted(scores.count, unit)} right: {TARGETS[target].title.lower()}",
        detail=f"{scores.title}.{interval} The commonest class is {percent(scores.chance)}.",
    )
