PUBLISHED["metrics.json"] = lambda: stored_report() / "metrics.json"


rule assemble:
    """Put the sections together as one page, and their metrics as one file."""
    input:
        sections=lambda _: stored_sections(),
    output:
        report=STORE / "report" / "{key}" / "report.html",
        metrics=STORE / "report" / "{key}" / "metrics.json",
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
        stored=lambda wildcards: PUBLISHED[wildcards.name](),
        stamp=lambda wildcards: copy_stamp(wildcards.name, PUBLISHED[wildcards.name]),
    output:
        RESULTS / "{name}",
    log:
        LOGS / "publish" / "{name}.log",
    wildcard_constraints:
        name="|".join(map(re.escape, PUBLISHED)),
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/publish.py"


rule publish_report:
    """Publish the report after all that it links to, and withdraw what the study no longer has."""
    input:
        lambda _: published_files(),
        rules.pages.output,
        stored=lambda _: stored_report() / "report.html",
        stamp=lambda _: copy_stamp(
            "report.html", lambda: stored_report() / "report.html"
        ),
    output:
        RESULTS / "report.html",
    log:
        LOGS / "publish" / "report.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        withdrawn=lambda _: withdrawn_files(),
    script:
        "../scripts/publish.py"
