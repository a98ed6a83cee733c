import re
import sys
from pathlib import Path

from pdscope.errors import InputError
from pdscope.study import files
from pdscope.study.check import check_study
from pdscope.study.files import LOGS, PROJECT, RESULTS, STORE
from pdscope.study.keys import code_key, file_digests, key, versions
from pdscope.study.plan import COHORTS, DEMO_COHORTS, FINDINGS, JOBS, TRACKS, Study
from pdscope.study.settings import load_settings

# A cluster job parses this file again, and must not pay for the checks again.
try:
    study = (
        check_study(config)
        if workflow.is_main_process
        else Study(load_settings(overrides=config))
    )
except InputError as error:
    sys.exit(f"error: {error}")

settings = study.settings
ENVIRONMENT = str(PROJECT / "envs" / "pdscope.yaml")

# Each analysis adds functions that give its keyed paths. They are called only when a job is planned.
SECTIONS = {}  # name: its section.json, in the report's order
PUBLISHED = {}  # name under results/: the stored file of which it is a copy


wildcard_constraints:
    key="[0-9a-f]{20}",
    track="[0-9a-f]{20}",


def planned_study():
    """The study, once its sheet exists."""
    if settings.is_demo and not study.sheet_path.exists():
        checkpoints.demo_cohort.get(key=study.sheet_path.parent.name)
    return study


def stored_pages():
    return {each.page_name: each.page for each in planned_study().planned}


def stored_sections():
    return [section() for section in SECTIONS.values()]


def stored_report():
    """The folder of the report and its metrics."""
    code = code_key(".", "scripts/report.py")
    return STORE / "report" / key(stored_sections(), settings, code)


def published_files():
    """What lies beside the report in this study."""
    return [RESULTS / name for name, stored in PUBLISHED.items() if stored()]


def copy_stamp(name, stored):
    """The input that has results/NAME copied again, unless it is equal to the stored file."""
    return files.stamp(name, lambda: files.is_copy(stored(), RESULTS / name))


def withdrawn_files():
    """What an earlier run may have published, but this study does not have."""
    return [RESULTS / name for name, stored in PUBLISHED.items() if not stored()]
