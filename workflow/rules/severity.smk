from pdscope.analyses.severity.plan import SEVERITY, SeverityPlan
from pdscope.analyses.severity.settings import LEARNERS

severity = SeverityPlan(lambda: planned_study())

SECTIONS["severity"] = lambda: severity.section
PUBLISHED["severity/statistics.json"] = lambda: severity.analysis / "statistics.json"
PUBLISHED["severity/predictions.csv"] = lambda: severity.result("predictions.csv")
PUBLISHED["severity/review.csv"] = lambda: severity.result("review.csv", "conv_lstm")
PUBLISHED |= {
    f"severity/{model}.safetensors": lambda model=model: severity.result(
        f"{model}.safetensors", model
    )
    for model in LEARNERS
}


# Cut a 32 x 32 clip of each hand out of each video.
use rule track as severity_crop with:
    output:
        touch(BATCHES / "{batch}.severity_crop"),
    log:
        LOGS / "severity_crop" / "{batch}.log",


rule severity_folds:
    """Split the rated participants into stratified folds, and by site."""
    input:
        job=lambda _: ancient(severity.job),
    output:
        folds=SEVERITY / "folds" / "{key}.json",
    log:
        LOGS / "severity_folds" / "{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/severity_folds.py"


rule severity_train:
    """Train the Conv-LSTM for one fold. Its model is saved beside its answers."""
    input:
        job=lambda _: ancient(severity.job),
        folds=lambda _: severity.folds,
        clips=lambda _: made(severity.inputs("conv_lstm")),
    output:
        answers=SEVERITY / "conv_lstm" / "{key}" / "{fold}.json",
    log:
        LOGS / "severity_train" / "{key}-{fold}.log",
    conda:
        ENVIRONMENT
    threads: 1
    script:
        "../scripts/severity_train.py"


rule severity_baseline:
    """Fit the random forest or the ordinal model for every fold."""
    input:
        job=lambda _: ancient(severity.job),
        folds=lambda _: severity.folds,
        stored=lambda wildcards: made(severity.inputs(wildcards.model)),
    output:
        answers=SEVERITY / "{model,random_forest|ordinal}" / "{key}" / "all.json",
    log:
        LOGS / "severity_baseline" / "{model}-{key}.log",
    conda:
        ENVIRONMENT
    threads: 1
    script:
        "../scripts/severity_baseline.py"


rule severity_analyse:
    """Pool the folds into statistics, a table of predictions, a review list and the finished models."""
    input:
        job=lambda _: ancient(severity.job),
        evidence=lambda _: made(severity.evidence()),
    output:
        expand(
            SEVERITY / "analysis" / "{{key}}" / "{model}.safetensors", model=LEARNERS
        ),
        SEVERITY / "analysis" / "{key}" / "predictions.csv",
        SEVERITY / "analysis" / "{key}" / "review.csv",
        statistics=SEVERITY / "analysis" / "{key}" / "statistics.json",
    log:
        LOGS / "severity_analyse" / "{key}.log",
    conda:
        ENVIRONMENT
    threads: 1
    params:
        folds=lambda _: severity.folds,
        answers=lambda _: severity.answers,
    script:
        "../scripts/severity_analyse.py"


rule severity_section:
    """Draw the report's section."""
    input:
        statistics=lambda _: severity.analysis / "statistics.json",
    output:
        section=SEVERITY / "section" / "{key}.json",
    log:
        LOGS / "severity_section" / "{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/severity_section.py"
