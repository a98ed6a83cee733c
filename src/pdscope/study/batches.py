"""Per-recording steps, run in batches.

Starting Python, MediaPipe and numba takes as long as tracking a clip, and Snakemake plans and schedules
slowly once it has thousands of jobs. So it is told only of what the store lacks, many recordings to a job.
"""

import math
import pkgutil
import sys
import traceback
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from pdscope.core.files import write_text
from pdscope.study.files import SCRATCH
from pdscope.study.keys import key

BATCHES = SCRATCH / "batches"


@dataclass(eq=False)
class _Order:
    rule: str
    job: BaseModel
    reads: Sequence[Path]
    writes: Sequence[Path]
    needs: Sequence[Path]
    per_batch: int
    batch: Path | None = None


class _Step(BaseModel):
    """An order, as it stands in its batch's file."""

    kind: str
    job: str
    reads: list[Path]
    writes: list[Path]


_BATCH = TypeAdapter(list[_Step])


class Steps:
    """What can be made for each recording, and the batches that make what is missing."""

    def __init__(self) -> None:
        self._orders: dict[Path, _Order] = {}
        self._needs: dict[str, list[Path]] = {}

    def __reduce__(self) -> tuple[type, tuple]:
        return Steps, ()  # a study that is handed to a job leaves its orders behind

    def order(
        self,
        rule: str,
        job: BaseModel,
        *writes: Path,
        reads: Sequence[Path] = (),
        after: Sequence[Path] = (),
        per_batch: int = 16,
    ) -> Path:
        """Say that `job.run(*reads, *writes, threads)` makes these files, and return the first.

        It also waits for `after`: files that the job knows of by itself.
        """
        order = _Order(rule, job, reads, writes, [*reads, *after], per_batch)
        for path in writes:
            self._orders.setdefault(path, order)
        return writes[0]

    def awaited(self, paths: Iterable[Path], cores: int) -> list[Path]:
        """A rule's input, with the ordered files replaced by the batches that have yet to make them."""
        found = {path: self._orders.get(path) for path in paths}
        missing: dict[str, dict[_Order, None]] = defaultdict(dict)
        for path, order in found.items():
            if order and not order.batch and not path.exists():
                missing[order.rule][order] = None
        for orders in missing.values():
            self._divide(list(orders), cores)
        inputs = (order.batch if order else path for path, order in found.items())
        return list(dict.fromkeys(filter(None, inputs)))

    def needs(self, batch: str) -> list[Path]:
        """The stored files that a batch needs."""
        return self._needs.get(batch, [])

    def _divide(self, orders: list[_Order], cores: int) -> None:
        self.awaited((path for order in orders for path in order.needs), cores)
        total = len(orders)
        count = min(total, cores * math.ceil(total / orders[0].per_batch / cores))
        for index in range(count):
            self._write(orders[index * total // count : (index + 1) * total // count])

    def _write(self, orders: list[_Order]) -> None:
        steps = [
            _Step(
                kind=f"{type(order.job).__module__}:{type(order.job).__name__}",
                job=order.job.model_dump_json(),
                reads=list(order.reads),
                writes=list(order.writes),
            )
            for order in orders
        ]
        text = _BATCH.dump_json(steps).decode()
        name = f"{len(steps)}-{key(text)}"
        write_text(BATCHES / f"{name}.json", text)
        done = BATCHES / f"{name}.{orders[0].rule}"
        done.unlink(missing_ok=True)  # from an earlier run, whose files have gone since
        self._needs[name] = [path for order in orders for path in order.needs]
        for order in orders:
            order.batch = done


def run_batch(path: Path | str, threads: int) -> None:
    """Make what is still missing. A step that fails stops no other, but fails the batch in the end."""
    failures = 0
    for step in _BATCH.validate_json(Path(path).read_bytes()):
        if all(each.exists() for each in step.writes):
            continue
        print(f"Making {step.writes[0]}: {step.job}", file=sys.stderr, flush=True)
        try:
            job = pkgutil.resolve_name(step.kind).model_validate_json(step.job)
            job.run(*step.reads, *step.writes, threads)
        except Exception:
            traceback.print_exc()
            failures += 1
    if failures:
        sys.exit(f"{failures} of this batch's steps failed, and the next run will try them again")
