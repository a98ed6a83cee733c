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
    threads: workflow.cores
    params:
        demo=settings.demo,
    script:
        "../scripts/demo_cohort.py"


rule track:
    """Decode one video and follow its hands. The key holds the video's content."""
    input:
        job=ancient(JOBS / "{track}.json"),
    output:
        tracks=TRACKS / "{track}.npz",
    log:
        LOGS / "track" / "{track}.log",
    conda:
        ENVIRONMENT
    threads: 1
    script:
        "../scripts/track.py"


rule measure:
    """Measure one recording's tremor, and draw its page."""
    input:
        job=ancient(JOBS / "{key}.json"),
        tracks=rules.track.output.tracks,
    output:
        findings=FINDINGS / "{track}-{key}.json",
        page=FINDINGS / "{track}-{key}.html",
    log:
        LOGS / "measure" / "{track}-{key}.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/measure.py"


rule cohort:
    """Gather all recordings into one table, and into the report's section."""
    input:
        lambda _: [each.findings for each in planned_study().planned],
    output:
        table=COHORTS / "{key}" / "measurements.csv",
        section=COHORTS / "{key}" / "section.json",
    log:
        LOGS / "cohort" / "{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        study=study,
    script:
        "../scripts/cohort.py"


rule pages:
    """Publish each recording's page."""
    input:
        pages=lambda _: list(stored_pages().values()),
        stamp=lambda _: files.stamp(
            "pages", lambda: files.holds_copies(stored_pages(), RESULTS / "pages")
        ),
    output:
        directory(RESULTS / "pages"),
    log:
        LOGS / "pages.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        names=lambda _: list(stored_pages()),
    script:
        "../scripts/pages.py"
