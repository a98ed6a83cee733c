# What joins the rules to the study's plan. This is the only file that uses Snakemake's internals, which is why
# pyproject.toml pins Snakemake's minor version.
import os
import re
import sys
from functools import cache

from snakemake.settings.enums import RerunTrigger
from snakemake.utils import available_cpu_count

from pdscope.core.errors import InputError
from pdscope.study.batches import Batches
from pdscope.study.files import JOBS
from pdscope.study.publish import publish
from pdscope.study.run import Run


def or_exit(action, *arguments):
    """What the user can mend gives one message, and no traceback."""
    try:
        return action(*arguments)
    except InputError as error:
        sys.exit(f"error: {error}")


# A cluster job parses these files again. It plans nothing, since its steps are in its own file.
study_run = or_exit(Run, config) if workflow.is_main_process else None
PUBLISHED = study_run.plan.published if study_run else {}

for note in or_exit(study_run.notes) if study_run else []:
    logger.warning(f"note: {note}")


wildcard_constraints:
    key="[0-9a-f]{20}",


onstart:
    or_exit(study_run.claim_folder)
    or_exit(study_run.write_jobs, batches())


def made_by(*rule_names):
    """An input function: the products of these rules that a job reads."""

    def inputs(wildcards):
        if study_run is None:
            return []
        if wildcards.key not in study_run.plan.steps:
            raise WorkflowError(f"no step of this study has the key {wildcards.key}")
        job = batches().job(study_run.plan.steps[wildcards.key])
        upstream = [
            each
            for step in job
            for each in step.upstream.values()
            if each.rule in rule_names
        ]
        return files_of(upstream, needed=batches().is_due(job[-1]))

    return inputs


def run_step(step, wildcards, log, threads):
    """Run a job in a process of its own, in the environment whose versions are in the keys."""
    python, job = sys.executable, JOBS / f"{wildcards.key}.json"
    step_class = f"{step.__module__}:{step.__name__}"
    shell("{python:q} -m pdscope.study.job {step_class} {job} {threads} 2> {log:q}")


def stage(name):
    """An input function: every product of one of DVC's stages, and the files that it publishes."""

    def inputs(_):
        analysis = study_run.plan.analyses.get(name)
        names = analysis.published if analysis else []
        return [*files_of(list(study_run.plan.steps_of(name))), *results(names)]

    return inputs


def stored(name):
    """The products of which results/NAME is a copy. Its job runs whenever the content differs."""
    if study_run is None:
        return []
    if not is_current(name):
        workflow.dag.forcefiles.add(f"results/{name}")
    return files_of([each.step for each in study_run.plan.products_behind(name)])


def stored_copy(wildcards):
    return stored(wildcards.name)


def stored_report(_):
    return stored("report.html")


def linked_from_report(_):
    """Everything else that is published. The report comes last, and so shows that the rest is whole."""
    others = [name for name in PUBLISHED if name != "report.html"]
    if all(map(is_current, others)):
        return ignore_mtime(results(others))
    workflow.dag.forcefiles.add("results/report.html")
    return results(others)


def published_names(folders):
    """A pattern for the published folders, or for the files. A folder's name has no suffix."""
    if study_run is None:  # a job that parses these files again is told its rule
        return ".+"
    names = [name for name in PUBLISHED if PUBLISHED[name] is not None]
    chosen = [name for name in names if ("." not in name) == folders]
    return "|".join(re.escape(name) for name in chosen if name != "report.html") or "$^"


def results(names):
    return [f"results/{name}" for name in names if PUBLISHED[name] is not None]


def files_of(steps, needed=True):
    """The outputs of the jobs that have yet to run these steps, and some of the products that exist."""
    due = (
        batches().outputs(steps)
        if needed or not only_missing_files_start_jobs()
        else []
    )
    return [*due, *ignore_mtime(batches().examples(steps))]


def ignore_mtime(paths):
    """A keyed file is right if it exists, so its timestamp need start no job."""
    return list(map(ancient, paths)) if only_missing_files_start_jobs() else paths


@cache
def only_missing_files_start_jobs():
    """Once a job has any other reason to run, Snakemake overlooks whatever follows it by an `ancient` input."""
    asked = workflow.dag_settings
    forced = asked.forceall or asked.forcerun or not workflow.dag.ignore_incomplete
    return not forced and workflow.rerun_triggers == {RerunTrigger.MTIME}


@cache
def is_current(name):
    return study_run.is_current(name)


@cache
def batches():
    cores = (
        min(workflow.cores or 1, available_cpu_count()) if workflow.local_exec else 1
    )
    return Batches(cores, {forced.name for forced in workflow.dag.forcerules})
