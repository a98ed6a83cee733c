"""The report's sections on tremor type and tremor level."""

from pdscope.analyses.tremor_type.pose_check import PoseCheck
from pdscope.analyses.tremor_type.recipe import ClipSettings
from pdscope.analyses.tremor_type.statistics import PARTICIPANT_VERDICT, Scores, TypeResults
from pdscope.analyses.tremor_type.targets import TARGETS
from pdscope.report.html import counted, percent, render
from pdscope.report.section import Finding, Section

_FEATURED = ("spa_pta", "spa_pta_temporal", PARTICIPANT_VERDICT)


def type_section(
    name: str,
    results: TypeResults,
    check: PoseCheck,
    clips: ClipSettings,
    folds: int | str,
    scale: str,
    generated: bool,
) -> Section:
    """`tremor_type`, which also shows the check of the pose estimators, or `tremor_level`."""
    is_type, title, left_out = (
        name == "tremor_type",
        name.replace("_", " ").capitalize(),
        results.left_out.get(name),
    )
    targets = {
        key: results.scores[key]
        for key, each in TARGETS.items()
        if each.section == name and results.scores.get(key)
    }
    label = "a diagnosis (PT, ET, DT, FT or NT)" if is_type else "a rating of 1 or more"
    in_all = f", and {folds} participants in all" if isinstance(folds, int) else ""
    needs = f"videos or pose files with {label}, for two participants in each of two classes{in_all}"
    if not (targets or left_out or (is_type and (check.trajectories or check.unused))):
        return Section(name=name, title=title, needs=needs)
    from pdscope.report import tremor_type_figures  # a study without labels is spared Matplotlib

    about = {"clips": clips, "folds": folds, "scale": scale, "generated": generated, "needs": needs}
    body = render(
        "tremor_type.html",
        plots=tremor_type_figures,
        featured=_featured,
        TARGETS=TARGETS,
        is_type=is_type,
        targets=targets,
        check=check,
        left_out=left_out,
        **about,
    )
    metrics: dict[str, dict] = {
        key: {each.name: _metrics(each) for each in models} for key, models in targets.items()
    }
    mark = " (generated data)" if generated else ""  # DVC draws these away from the report
    hardest = list(targets.items())[-1:]
    plotted = [
        {"model": each.title + mark, "accuracy": each.overall["accuracy"]}
        for _, models in hardest
        for each in models
    ]
    return Section(
        name=name,
        title=title,
        generated=generated,
        findings=[_finding(key, each) for key, models in hardest for each in _featured(models)],
        body=body,
        metrics=metrics | ({"frequency_error_hz": check.metrics} if is_type and check.metrics else {}),
        plots={"tremor_type_accuracy": plotted} if is_type and plotted else {},
    )


def _featured(models: list[Scores]) -> list[Scores]:
    """The same models, whichever way they came out."""
    return [each for each in models if each.name in _FEATURED] or models[:1]


def _metrics(scores: Scores) -> dict[str, float]:
    return scores.overall | (
        {} if scores.holdout_accuracy is None else {"holdout_accuracy": scores.holdout_accuracy}
    )


def _finding(target: str, scores: Scores) -> Finding:
    unit = "participant" if scores.name == PARTICIPANT_VERDICT else "recording"
    low, high = scores.accuracy.low, scores.accuracy.high
    interval = "" if low is None else f" 95% interval {percent(low)} to {percent(high)}."
    return Finding(
        value=percent(scores.overall["accuracy"]),
        label=f"of {counted(scores.count, unit)} right: {TARGETS[target].title.lower()}",
        detail=f"{scores.title}.{interval} The commonest class is {percent(scores.chance)}.",
    )
