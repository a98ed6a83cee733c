# The search for a short form of the MDS-UPDRS, after Morinan et al. 2022 (docs/shortform.md).
from pdscope.study.steps.shortform import (
    DemoRatings,
    Search,
    ShortFormSection,
    SpearmanShard,
    Stability,
)


rule shortform:
    """results/shortform/."""
    input:
        stage("shortform"),


rule shortform_demo:
    """Generate the demo's training and validation tables. In any other study, params.yaml names the tables."""
    input:
        made_by(),
    output:
        directory("results/store/shortform/shortform_demo/{key}"),
    log:
        "results/logs/shortform_demo/{key}.log",
    run:
        run_step(DemoRatings, wildcards, log, threads)


rule shortform_search:
    """Score every subset of the items, search again inside each fold, and validate the best forms."""
    input:
        tables=made_by("shortform_demo"),
    output:
        directory("results/store/shortform/shortform_search/{key}"),
    log:
        "results/logs/shortform_search/{key}.log",
    threads: 8
    run:
        run_step(Search, wildcards, log, threads)


rule shortform_stability:
    """Repeat the search in bootstrap samples of participants."""
    input:
        tables=made_by("shortform_demo"),
    output:
        "results/store/shortform/shortform_stability/{key}.json",
    log:
        "results/logs/shortform_stability/{key}.log",
    threads: 4
    run:
        run_step(Stability, wildcards, log, threads)


rule shortform_spearman:
    """Compute Spearman's correlation for one shard of all the subsets. It runs only with `spearman_shards`."""
    input:
        tables=made_by("shortform_demo"),
    output:
        "results/store/shortform/shortform_spearman/{key}.json",
    log:
        "results/logs/shortform_spearman/{key}.log",
    run:
        run_step(SpearmanShard, wildcards, log, threads)


rule shortform_section:
    """Gather the results into analysis.json, and draw the report's section."""
    input:
        search=made_by("shortform_search"),
        stability=made_by("shortform_stability"),
        shards=made_by("shortform_spearman"),
    output:
        directory("results/store/shortform/shortform_section/{key}"),
    log:
        "results/logs/shortform_section/{key}.log",
    run:
        run_step(ShortFormSection, wildcards, log, threads)
