# Tremor type and level, learnt from poses, after Zhang et al. 2024 (docs/tremor-type.md).
from pdscope.study.steps.tremor_type import (
    TypeClips,
    TypeFolds,
    TypeFrequencies,
    TypeSections,
    TypeStatistics,
    TypeTrain,
)


rule tremor_type:
    """results/tremor_type/."""
    input:
        stage("tremor_type"),


rule tremor_type_clips:
    """Cut all labelled recordings' poses into clips, in the form that a model takes."""
    input:
        poses=made_by("magnified_poses", "poses", "read_poses"),
    output:
        directory("results/store/tremor_type/tremor_type_clips/{key}"),
    log:
        "results/logs/tremor_type_clips/{key}.log",
    run:
        run_step(TypeClips, wildcards, log, threads)


rule tremor_type_folds:
    """Split the participants for one of the four targets: leave one out, or stratified folds."""
    input:
        made_by(),
    output:
        "results/store/tremor_type/tremor_type_folds/{key}.json",
    log:
        "results/logs/tremor_type_folds/{key}.log",
    localrule: True
    run:
        run_step(TypeFolds, wildcards, log, threads)


rule tremor_type_train:
    """Train one model on one fold, and predict those left out. A fold is a job, unless it takes under 5 s."""
    input:
        clips=made_by("tremor_type_clips"),
        folds=made_by("tremor_type_folds"),
    output:
        directory("results/store/tremor_type/tremor_type_train/{key}"),
    log:
        "results/logs/tremor_type_train/{key}.log",
    run:
        run_step(TypeTrain, wildcards, log, threads)


rule tremor_type_statistics:
    """Pool the folds into scores, predictions.csv and the finished models."""
    input:
        predictions=made_by("tremor_type_train"),
        clips=made_by("tremor_type_clips"),
        kept_videos=made_by("magnify"),
    output:
        directory("results/store/tremor_type/tremor_type_statistics/{key}"),
    log:
        "results/logs/tremor_type_statistics/{key}.log",
    run:
        run_step(TypeStatistics, wildcards, log, threads)


rule tremor_type_frequencies:
    """Compare each estimator's tremor frequency with an accelerometer's, or with the demo's truth."""
    input:
        poses=made_by("magnified_poses", "poses", "read_poses"),
        truth=made_by("demo_cohort"),
    output:
        "results/store/tremor_type/tremor_type_frequencies/{key}.json",
    log:
        "results/logs/tremor_type_frequencies/{key}.log",
    run:
        run_step(TypeFrequencies, wildcards, log, threads)


rule tremor_type_sections:
    """Draw the report's sections on type and on level."""
    input:
        statistics=made_by("tremor_type_statistics"),
        frequencies=made_by("tremor_type_frequencies"),
    output:
        directory("results/store/tremor_type/tremor_type_sections/{key}"),
    log:
        "results/logs/tremor_type_sections/{key}.log",
    run:
        run_step(TypeSections, wildcards, log, threads)
