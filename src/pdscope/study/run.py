"""One run of the workflow: what its jobs inherit, and what it tidies."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from pdscope.core.errors import InputError
from pdscope.core.files import remove
from pdscope.study.check import check_study
from pdscope.study.files import CODE_CHANGED_NS, DRAFT, PACKAGE, SCRATCH, STORE
from pdscope.study.keys import imported_files
from pdscope.study.plan import Study
from pdscope.study.settings import Settings

_SETTINGS, _SOURCES = "PDSCOPE_SETTINGS", "PDSCOPE_SOURCES"

# Jobs start their own threads, as many as they are given. Snakemake itself limits OpenMP and BLAS.
_NO_POOLS = {"NUMBA_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


def open_study(overrides: Mapping[str, Any]) -> Study:
    """The checked study. Its jobs inherit these settings, whatever becomes of params.yaml meanwhile."""
    changed_ns = max(file.stat().st_ctime_ns for file in PACKAGE.rglob("*.py"))
    forget_outdated_machine_code()
    study = check_study(overrides)
    os.environ.update(_NO_POOLS)
    os.environ[CODE_CHANGED_NS] = str(changed_ns)
    os.environ[_SETTINGS] = study.settings.model_dump_json()
    os.environ[_SOURCES] = "" if study.settings.is_demo else " ".join(study.sources.values())
    return study


def forget_outdated_machine_code() -> None:
    """Numba's cache sees a change to a function's own file, but not to what it inlines from another."""
    for index in PACKAGE.rglob("__pycache__/*.nbi"):
        file = index.parents[1] / f"{index.name.partition('.')[0]}.py"
        module = ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts)
        with suppress(OSError):  # the module has gone, or the installation is not ours to change
            changed = max(each.stat().st_mtime for each in imported_files(module).values())
            if index.stat().st_mtime < changed:
                index.unlink()


def inherited_study() -> Study:
    """The study as a cluster job sees it, which parses the Snakefile again. Nothing is read yet."""
    return Study(Settings.model_validate_json(os.environ[_SETTINGS]))


def require_planned_data(study: Study) -> None:
    """A cluster job that reads the sheet must find the one that its keys were made from."""
    if not study.settings.is_demo and " ".join(study.sources.values()) != os.environ[_SOURCES]:
        raise InputError(f"{study.sheet_path} or a video changed while the workflow ran; run it again")


def claim_folder() -> BaseFileLock:
    """Keep other runs out, and delete what a killed one left. Unlike Snakemake's lock, this dies with us."""
    lock = FileLock(SCRATCH / "run.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout as error:
        raise InputError("another run is at work in this study; wait for it to end") from error
    for draft in [*STORE.rglob(f"{DRAFT}*"), *SCRATCH.rglob(f"{DRAFT}*")]:
        remove(draft)
    return lock
