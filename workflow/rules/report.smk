# The report, and the copies of stored products under the names by which users know them.
from pdscope.study.steps.report import Assemble


rule assemble:
    """Put the sections together as one page, with their metrics, their plots' data and a record of the inputs."""
    input:
        sections=made_by(
            "cohort", "severity_section", "tremor_type_sections", "shortform_section"
        ),
    output:
        directory("results/store/report/assemble/{key}"),
    log:
        "results/logs/assemble/{key}.log",
    localrule: True
    run:
        run_step(Assemble, wildcards, log, threads)


rule publish:
    """Copy a table, a model or the metrics out of the store, unless the copy is already equal."""
    input:
        stored_copy,
    output:
        "results/{name}",
    log:
        "results/logs/publish/{name}.log",
    wildcard_constraints:
        name=published_names(folders=False),
    localrule: True
    run:
        publish(wildcards.name, log[0])


localrules:
    publish_folder,


use rule publish as publish_folder with:
    output:
        directory("results/{name}"),
    wildcard_constraints:
        name=published_names(folders=True),


rule publish_report:
    """Copy the report, after all that it links to."""
    input:
        report=stored_report,
        linked=linked_from_report,
    output:
        "results/report.html",
    log:
        "results/logs/publish/report.log",
    localrule: True
    run:
        publish("report.html", log[0])
