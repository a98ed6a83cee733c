SECTIONS["measurement"] = lambda: planned_study().cohort / "section.json"
PUBLISHED["measurements.csv"] = lambda: planned_study().cohort / "measurements.csv"


checkpoint demo_cohort:
    """Draw the demo's people as videos, with their sheet and their known tremor."""
    output:
        sheet=DEMO_COHORTS / "{key}" / "recordings.csv",
    log:
        LOGS / "demo_cohort" / "{key}.log",
    conda:
        ENVIRONMENT
    threads: 16
    params:
        demo=settings.demo,
    script:
        "../scripts/demo_cohort.py"


rule track:
    """Decode a batch of videos and follow their hands. Every per-recording step runs as this one does."""
    input:
        lambda wildcards: made(study.steps.needs(wildcards.batch)),
        batch=BATCHES / "{batch}.json",
    output:
        touch(BATCHES / "{batch}.track"),
    log:
        LOGS / "track" / "{batch}.log",
    priority: 1  # so that the short jobs are left to fill idle cores at the end
    conda:
        ENVIRONMENT
    threads: 1
    script:
        "../scripts/batch.py"


# Find the tremor in each recording's tracks, and draw its page.
use rule track as measure with:
    output:
        touch(BATCHES / "{batch}.measure"),
    log:
        LOGS / "measure" / "{batch}.log",


rule cohort:
    """Gather all recordings into one table, and into the report's section."""
    input:
        lambda _: made([each.findings for each in planned_study().planned]),
    output:
        table=COHORTS / "{key}" / "measurements.csv",
        section=COHORTS / "{key}" / "section.json",
    log:
        LOGS / "cohort" / "{key}.log",
    conda:
        ENVIRONMENT
    params:
        study=study,
    script:
        "../scripts/cohort.py"


rule pages:
    """Publish each recording's page."""
    input:
        lambda _: made(stored_pages().values()),
        stamp=lambda _: files.stamp(
            "pages", lambda: files.holds_copies(stored_pages(), RESULTS / "pages")
        ),
    output:
        directory(RESULTS / "pages"),
    log:
        LOGS / "pages.log",
    conda:
        ENVIRONMENT
    params:
        pages=lambda _: stored_pages(),
    script:
        "../scripts/pages.py"
