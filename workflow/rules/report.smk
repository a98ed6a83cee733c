PUBLISHED["metrics.json"] = lambda: stored_report() / "metrics.json"
PUBLISHED_FOLDERS["plots"] = lambda: stored_report() / "plots"

# By way of a draft, so that nothing half-written is seen. A shell starts 30 times as fast as a script.
COPY = (
    f"draft=$(mktemp -d {SCRATCH}/{files.DRAFT}XXXXXX) && "
    "cp -R {input.stored:q} $draft/copy 2> {log:q} && mv $draft/copy {output:q} && rmdir $draft"
)
WITHDRAW_AND_COPY = f"rm -f {{params.withdrawn:q}} && {COPY}"


rule assemble:
    """Put the sections together as one page, their metrics as one file, and their plots' data as one folder."""
    input:
        sections=lambda _: stored_sections(),
    output:
        report=STORE / "report" / "{key}" / "report.html",
        metrics=STORE / "report" / "{key}" / "metrics.json",
        plots=directory(STORE / "report" / "{key}" / "plots"),
    log:
        LOGS / "assemble" / "{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=settings,
    script:
        "../scripts/report.py"


rule publish:
    """Copy a result from under its key to the name by which users know it."""
    input:
        stored=lambda wildcards: stored_as(wildcards.name),
        stamp=lambda wildcards: copy_stamp(wildcards.name),
    output:
        RESULTS / "{name}",
    log:
        LOGS / "publish" / "{name}.log",
    wildcard_constraints:
        name="|".join(map(re.escape, PUBLISHED)),
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        COPY


use rule publish as publish_folder with:
    output:
        directory(RESULTS / "{name}"),
    wildcard_constraints:
        name="|".join(map(re.escape, PUBLISHED_FOLDERS)),


rule publish_report:
    """Publish the report after all that it links to, and withdraw what the study no longer has."""
    input:
        lambda _: (ancient if report_is_current() else list)(published_files()),
        stored=lambda _: stored_report() / "report.html",
        stamp=lambda _: files.stamp("report.html", report_is_current),
    output:
        RESULTS / "report.html",
    log:
        LOGS / "publish" / "report.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        withdrawn=lambda _: withdrawn_files(),
    shell:
        WITHDRAW_AND_COPY
