# Tremor severity, learnt from the clinician's ratings, after Duque-Quiceno et al. 2024 (docs/severity.md).
from pdscope.study.steps.severity import (
    Crop,
    SeverityBaseline,
    SeverityFolds,
    SeveritySection,
    SeverityStatistics,
    SeverityTrain,
)


rule severity:
    """results/severity/."""
    input:
        stage("severity"),


rule severity_crop:
    """Cut a 32 x 32 clip of each hand out of each video. Up to 16 videos share a job."""
    input:
        tracks=made_by("track"),
        video=made_by("demo_cohort"),
    output:
        "results/store/severity/severity_crop/{key}.safetensors",
    log:
        "results/logs/severity_crop/{key}.log",
    priority: 1
    run:
        run_step(Crop, wildcards, log, threads)


rule severity_folds:
    """Split the rated participants into stratified folds, and by site."""
    input:
        videos=made_by("demo_cohort"),
    output:
        "results/store/severity/severity_folds/{key}.json",
    log:
        "results/logs/severity_folds/{key}.log",
    localrule: True
    run:
        run_step(SeverityFolds, wildcards, log, threads)


rule severity_train:
    """Train a network, such as the Conv-LSTM, on one fold, and predict the participants that it left out."""
    input:
        folds=made_by("severity_folds"),
        clips=made_by("severity_crop"),
        others=made_by("measure", "poses", "track"),
    output:
        directory("results/store/severity/severity_train/{key}"),
    log:
        "results/logs/severity_train/{key}.log",
    run:
        run_step(SeverityTrain, wildcards, log, threads)


rule severity_baseline:
    """The same for a quick model, such as the random forest or the ordinal model, on all folds in turn."""
    input:
        folds=made_by("severity_folds"),
        findings=made_by("measure"),
        poses=made_by("poses"),
        others=made_by("severity_crop", "track"),
    output:
        directory("results/store/severity/severity_baseline/{key}"),
    log:
        "results/logs/severity_baseline/{key}.log",
    run:
        run_step(SeverityBaseline, wildcards, log, threads)


rule severity_statistics:
    """Pool the folds into statistics, predictions.csv, review.csv and the finished models."""
    input:
        folds=made_by("severity_folds"),
        predictions=made_by("severity_train", "severity_baseline"),
        findings=made_by("measure"),
        poses=made_by("poses"),
    output:
        directory("results/store/severity/severity_statistics/{key}"),
    log:
        "results/logs/severity_statistics/{key}.log",
    run:
        run_step(SeverityStatistics, wildcards, log, threads)


rule severity_section:
    """Draw the report's section."""
    input:
        statistics=made_by("severity_statistics"),
    output:
        "results/store/severity/severity_section/{key}.json",
    log:
        "results/logs/severity_section/{key}.log",
    localrule: True
    run:
        run_step(SeveritySection, wildcards, log, threads)
