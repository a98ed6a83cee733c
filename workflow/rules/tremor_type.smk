from pdscope.analyses.tremor_type.plan import TREMOR_TYPES, TremorTypeStudy

tremor_type = TremorTypeStudy(study)
tremor_type_report = lambda: planned_study() and tremor_type.report
tremor_type_inputs = lambda wildcards: planned_study() and made(
    tremor_type.inputs(wildcards.key)
)

SECTIONS["tremor_type"] = lambda: tremor_type_report() / "tremor_type.json"
SECTIONS["tremor_level"] = lambda: tremor_type_report() / "tremor_level.json"
PUBLISHED_FOLDERS["tremor_type"] = lambda: tremor_type_report() / "published"

for note in tremor_type.notes() if workflow.is_main_process else []:
    logger.warning(f"note: {note}")


rule tremor_type_model:
    """Cross-validate one model on the two tasks of type, or of level. Finished folds outlive an interruption."""
    input:
        poses=tremor_type_inputs,
        job=ancient(JOBS / "{key}.json"),
    output:
        TREMOR_TYPES / "models" / "{key}" / "results.json",
    log:
        LOGS / "tremor_type_model" / "{key}.log",
    conda:
        ENVIRONMENT
    threads: 1 if settings.is_demo else 16
    params:
        kind="ModelJob",
    script:
        "../scripts/tremor_type.py"


use rule tremor_type_model as tremor_type_frequencies with:
    output:
        TREMOR_TYPES / "frequencies" / "{key}.json",
    log:
        LOGS / "tremor_type_frequencies" / "{key}.log",
    threads: 1
    params:
        kind="FrequencyJob",


use rule tremor_type_model as tremor_type_sections with:
    output:
        TREMOR_TYPES / "report" / "{key}" / "tremor_type.json",
        TREMOR_TYPES / "report" / "{key}" / "tremor_level.json",
        directory(TREMOR_TYPES / "report" / "{key}" / "published"),
    log:
        LOGS / "tremor_type_sections" / "{key}.log",
    threads: 1
    params:
        kind="ReportJob",
