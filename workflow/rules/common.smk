import re
import sys
from pathlib import Path

from snakemake.settings.enums import RerunTrigger
from snakemake.utils import available_cpu_count

from pdscope.core.errors import InputError
from pdscope.study import files, run
from pdscope.study.batches import BATCHES
from pdscope.study.files import LOGS, PROJECT, RESULTS, SCRATCH, STORE
from pdscope.study.keys import code_key, key, libraries
from pdscope.study.plan import COHORTS, DEMO_COHORTS, JOBS


def or_exit(action, *arguments):
    """What the user can mend gives one message, and no traceback."""
    try:
        return action(*arguments)
    except InputError as error:
        sys.exit(f"error: {error}")


def only_missing_files_start_jobs():
    """Once a job has any other reason to run, Snakemake overlooks whatever follows it by an `ancient` input."""
    asked = workflow.dag_settings
    forced = asked.forceall or asked.forcerun or not workflow.dag.ignore_incomplete
    return not forced and workflow.rerun_triggers == {RerunTrigger.MTIME}


def settled(path):
    """A keyed file is right if it exists, so its timestamp need start no job."""
    if callable(path):  # Snakemake asks again for each path that it gives
        return path
    described = str(path).startswith((f"{JOBS}/", f"{BATCHES}/"))
    stored = (
        str(path).startswith(f"{STORE}/")
        and workflow.dag is not None
        and only_missing_files_start_jobs()
    )
    return flag(path, "ancient" if described or stored else "timed")


study = (
    or_exit(run.open_study, config)
    if workflow.is_main_process
    else run.inherited_study()
)
settings = study.settings
ENVIRONMENT = str(PROJECT / "envs" / "pdscope.yaml")

# Each analysis adds functions that give its keyed paths. They are called only when a job is planned.
SECTIONS = {}  # name: its section.json, in the report's order
PUBLISHED = {}  # name under results/: the stored file of which it is a copy
PUBLISHED_FOLDERS = {}  # the same, for folders


inputflags:
    settled,


wildcard_constraints:
    key="[0-9a-f]{20}",
    batch="[0-9]+-[0-9a-f]{20}",


onstart:
    global folder_lock
    folder_lock = or_exit(run.claim_folder)


onsuccess:
    files.remove(BATCHES)


def planned_study():
    """The study, once its sheet exists."""
    if settings.is_demo and not study.sheet_path.exists():
        checkpoints.demo_cohort.get(key=study.sheet_path.parent.name)
    if not workflow.is_main_process:
        or_exit(run.require_planned_data, study)
    return study


def made(paths):
    """The input for a job that reads these per-recording files: the batches that have yet to make them."""
    here = workflow.is_main_process and workflow.local_exec
    cores = min(workflow.cores, available_cpu_count()) if here else 1
    return study.steps.awaited(paths, cores)


def stored_pages():
    return {each.page_name: each.page for each in planned_study().planned}


def stored_sections():
    return [section() for section in SECTIONS.values()]


def stored_report():
    """The folder of the report, its metrics and its plots' data."""
    code = code_key(".", "scripts/report.py"), libraries()
    return STORE / "report" / key(stored_sections(), settings.of_results(), code)


def stored_as(name):
    return (PUBLISHED | PUBLISHED_FOLDERS)[name]()


def published_files():
    """What lies beside the report in this study."""
    names = [name for name in PUBLISHED | PUBLISHED_FOLDERS if stored_as(name)]
    return [RESULTS / name for name in (*names, "pages")]


def withdrawn_files():
    """What an earlier run has published, but this study does not have."""
    return [
        RESULTS / name
        for name in PUBLISHED
        if not stored_as(name) and (RESULTS / name).exists()
    ]


def copy_stamp(name):
    """The input that has results/NAME copied again, unless it is equal to what is stored."""
    return files.stamp(name, lambda: files.is_copy(stored_as(name), RESULTS / name))


def report_is_current():
    complete = (
        all(path.exists() for path in published_files()) and not withdrawn_files()
    )
    return complete and files.is_copy(
        stored_report() / "report.html", RESULTS / "report.html"
    )
