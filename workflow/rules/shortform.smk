from pdscope.analyses.shortform.job import DEMO_TABLES, SHORTFORMS, ShortFormJob

shortform = ShortFormJob(settings)

SECTIONS["shortform"] = shortform.section
PUBLISHED["shortform/analysis.json"] = lambda: shortform.section().with_name("all.json")
PUBLISHED["shortform/top.csv"] = lambda: shortform.stored("top.csv")
PUBLISHED["shortform/any_item.json"] = lambda: shortform.stored("any_item.json")
PUBLISHED["shortform/remote.json"] = shortform.remote_form


rule shortform_demo:
    """Generate training and validation tables in PPMI's layout."""
    output:
        training=directory(DEMO_TABLES / "{key}" / "training"),
        validation=directory(DEMO_TABLES / "{key}" / "validation"),
        note=DEMO_TABLES / "{key}" / "README.txt",
    log:
        LOGS / "shortform_demo" / "{key}.log",
    conda:
        ENVIRONMENT
    params:
        demo=settings.demo,
    script:
        "../scripts/shortform_demo.py"


rule shortform_analyse:
    """Search every subset, again inside each fold, and validate the best forms."""
    input:
        lambda _: ancient(shortform.to_generate()),
    output:
        analysis=SHORTFORMS / "{key}" / "analysis.json",
        top=SHORTFORMS / "{key}" / "top.csv",
        any_item=SHORTFORMS / "{key}" / "any_item.json",
        remote=SHORTFORMS / "{key}" / "remote.json",
    log:
        LOGS / "shortform_analyse" / "{key}.log",
    conda:
        ENVIRONMENT
    threads: 8
    params:
        job=shortform,
    script:
        "../scripts/shortform_analyse.py"


rule shortform_stability:
    """Repeat the search in bootstrap samples of participants."""
    input:
        lambda _: ancient(shortform.to_generate()),
    output:
        SHORTFORMS / "{key}" / "stability.json",
    log:
        LOGS / "shortform_stability" / "{key}.log",
    conda:
        ENVIRONMENT
    threads: 4
    params:
        job=shortform,
    script:
        "../scripts/shortform_stability.py"


rule shortform_spearman:
    """Compute Spearman's correlation for one shard of all the subsets."""
    input:
        lambda _: ancient(shortform.to_generate()),
    output:
        SHORTFORMS / "{key}" / "spearman-{shard,[0-9]+}.npz",
    log:
        LOGS / "shortform_spearman" / "{key}-{shard}.log",
    conda:
        ENVIRONMENT
    threads: 1
    params:
        job=shortform,
    script:
        "../scripts/shortform_spearman.py"


rule shortform_section:
    """Gather the results, and draw the report's section."""
    input:
        tables=lambda _: ancient(shortform.to_generate()),
        analysis=lambda _: shortform.stored("analysis.json") or [],
        stability=lambda _: shortform.stability(),
        shards=lambda _: shortform.shards(),
    output:
        section=SHORTFORMS / "{key}" / "section.json",
        results=SHORTFORMS / "{key}" / "all.json",
    log:
        LOGS / "shortform_section" / "{key}.log",
    conda:
        ENVIRONMENT
    params:
        job=shortform,
    script:
        "../scripts/shortform_section.py"
