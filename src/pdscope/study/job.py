"""Run one job: `python -m pdscope.study.job STEP_CLASS JOB_FILE THREADS`.

A job's file holds its steps whole, so a job reads neither params.yaml nor the sheet, and no text of a user's
reaches a wildcard or a shell.
"""

import os
import pkgutil
import sys
import traceback
from pathlib import Path

from pydantic import BaseModel

from pdscope.core.digests import Digests
from pdscope.core.errors import InputError, Unmeasurable
from pdscope.core.files import atomic_write, remove
from pdscope.study.digests import cached_digests
from pdscope.study.step import FAILURE, Step, checkpoint_for


class Order(BaseModel):
    """A step as it was planned."""

    step: str  # its JSON
    output: Path
    sources: Digests  # the user's files that it reads
    redo: bool  # even if its product exists

    @classmethod
    def of(cls, step: Step, redo: bool = False) -> "Order":
        sources = {each.path: each.key for each in step.inputs if each.step is None}
        return cls(step=step.model_dump_json(), output=step.product.path, sources=sources, redo=redo)


class Job(BaseModel):
    orders: list[Order]
    code_changed_ns: int  # the package's last change before the keys were made

    def run(self, kind: type[Step], threads: int) -> int:
        """Make what is still missing, and count the failures. A step that fails stops no other."""
        failures = 0
        for order in self.orders:
            if order.redo or not order.output.exists():
                print("Making", order.output, *list(order.sources)[:2], file=sys.stderr, flush=True)
                try:
                    self._make(kind.model_validate_json(order.step), order, threads)
                except Exception:
                    traceback.print_exc()
                    failures += 1
        return failures

    def _make(self, step: Step, order: Order, threads: int) -> None:
        with atomic_write(order.output) as tmp_path:
            if order.output.suffix:
                try:
                    step.run(tmp_path, threads)
                except Unmeasurable as reason:
                    tmp_path.write_bytes(FAILURE + str(reason).encode())
            else:
                tmp_path.mkdir()
                step.run(tmp_path, threads)
            self._require_unchanged(order.sources)
            for path in tmp_path, *tmp_path.rglob("*"):  # a product is trusted because it exists
                descriptor = os.open(path, os.O_RDONLY)
                os.fsync(descriptor)
                os.close(descriptor)
            remove(order.output)
        remove(checkpoint_for(order.output))

    def _require_unchanged(self, sources: Digests) -> None:
        """What was made from newer data or code must not be stored under the key of the old."""
        now = cached_digests(sources, save=False) if sources else {}
        code = [
            Path(str(each.__file__)) for name, each in [*sys.modules.items()] if name.startswith("pdscope.")
        ]
        changed = [path for path in sources if now[path] != sources[path]]
        changed += [file for file in code if file.stat().st_ctime_ns > self.code_changed_ns]
        if changed:
            raise InputError(f"{changed[0]} changed while the workflow ran; run it again")


if __name__ == "__main__":
    step_class, job_file, threads = sys.argv[1:]
    if failed := Job.model_validate_json(Path(job_file).read_bytes()).run(
        pkgutil.resolve_name(step_class), int(threads)
    ):
        sys.exit(f"{failed} of this job's steps failed, and the next run will try them again")
