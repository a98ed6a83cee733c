"""What a run does to the study's folder before its first job."""

import gc
import json
import os
from pathlib import Path

from filelock import BaseFileLock

from pdscope.core.digests import digest_of
from pdscope.core.files import remove, write_text
from pdscope.study import publish, store
from pdscope.study.batches import Batches
from pdscope.study.code import clear_stale_numba_cache
from pdscope.study.files import JOBS, PACKAGE, RESULTS, STORE
from pdscope.study.job import Job, Order
from pdscope.study.plan import Plan
from pdscope.study.provenance import changed_inputs
from pdscope.study.steps.report import Report
from pdscope.study.system import require_opencv
from pdscope.study.upgrade import is_outdated

FINGERPRINTS = STORE / "fingerprints"
SHARED_STAGES = ("poses",)  # of steps that several analyses read
_UPGRADE = "this study's dvc.yaml and profiles are from an earlier pdscope; run `pdscope upgrade`"

# Jobs start their own threads, as many as they are given. Snakemake itself limits OpenMP and BLAS.
_NO_POOLS = {"NUMBA_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


class Run:
    """A checked study, planned. Nothing is changed until `claim_folder`."""

    def __init__(self, overrides: dict | None = None) -> None:
        self._code_changed_ns = max(file.stat().st_ctime_ns for file in PACKAGE.rglob("*.py"))
        gc.disable()  # a large plan is millions of objects that all stay alive, so collecting only costs
        try:
            self.plan = Plan.checked(overrides)
            _ = self.plan.steps
        finally:
            gc.freeze()
            gc.enable()
        self._lock: BaseFileLock | None = None

    def notes(self) -> list[str]:
        if is_outdated():
            return [_UPGRADE, *self.plan.notes()]
        if os.environ.get("DVC_STAGE", "fingerprint") != "fingerprint":  # which has shown them already
            return []
        return changed_inputs(self.plan.analyses[Report.name].sources) + self.plan.notes()

    def is_current(self, name: str) -> bool:
        """Whether results/NAME is a copy of what is planned, or is absent if nothing is."""
        source = self._source(name)
        return not (RESULTS / name).exists() if source is None else publish.is_current(name, source)

    def claim_folder(self) -> None:
        """Lock the folder, and put aside what the study no longer uses."""
        self._lock = store.lock()
        store.arrange(self.plan.products)
        for stage in *self.plan.analyses, *SHARED_STAGES:
            (STORE / stage).mkdir(parents=True, exist_ok=True)
        for name, source in self.plan.published.items():
            if source is None:
                remove(RESULTS / name)

    def write_fingerprints(self) -> None:
        """For DVC: a file for each stage, which changes whenever any of the stage's keys does."""
        for stage in *self.plan.analyses, *SHARED_STAGES:
            keys = sorted(step.key for step in self.plan.steps_of(stage))
            write_text(FINGERPRINTS / stage, f"{digest_of(keys)}\n")

    def write_jobs(self, batches: Batches) -> None:
        if batches.jobs:
            clear_stale_numba_cache()
            if self.plan.study.sheet.recordings:
                require_opencv()
        os.environ.update(_NO_POOLS)
        remove(JOBS)
        for key, steps in batches.jobs.items():
            orders = [Order.of(step, batches.is_forced(step)) for step in steps]
            job = Job(orders=orders, code_changed_ns=self._code_changed_ns)
            write_text(JOBS / f"{key}.json", job.model_dump_json())
        sources = {name: self._source(name) for name in self.plan.published}
        write_text(publish.MANIFEST, json.dumps(sources, default=Path.as_posix))

    def _source(self, name: str) -> publish.Source | None:
        source = self.plan.published[name]
        if isinstance(source, dict):
            return {file_name: each.path for file_name, each in source.items()}
        return source.path if source else None
