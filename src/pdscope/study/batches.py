"""Steps as Snakemake's jobs, many to a job.

Starting Python, MediaPipe and numba takes as long as tracking a clip, and Snakemake is slow once it has
thousands of jobs. So it is told only of what the store lacks, in batches. A job is known by the key of its
last step, whose product is the rule's output; it writes the others' products on the way.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from pdscope.study.step import Step
from pdscope.study.store import locate


class Batches:
    def __init__(self, cores: int = 1, forced_rules: Collection[str] = ()) -> None:
        self.jobs: dict[str, list[Step]] = {}
        self._cores, self._forced_rules = cores, forced_rules
        self._last: dict[str, Step] = {}  # by a step's key: the last step of its job
        self._due: dict[str, bool] = {}
        self._forced: dict[str, bool] = {}
        self._edges: dict[str, frozenset[tuple[str, str]]] = {}

    def outputs(self, steps: Iterable[Step]) -> list[Path]:
        """The outputs of the jobs that have yet to run these steps."""
        due = {step.key: step for step in steps if self.is_due(step)}
        alike = defaultdict(list)
        for key, step in due.items():
            if key not in self._last:
                alike[step.rule, step.batch_size].append(step)
        for group in alike.values():
            self._divide(group)
        return list(dict.fromkeys(self._last[key].product.path for key in due))

    def examples(self, steps: Iterable[Step]) -> list[Path]:
        """Of those that are stored, the fewest products that still show every edge in the graph of rules."""
        found = {self._edges_to(step): step for step in steps if not self.is_due(step)}
        return [step.product.path for step in found.values() if step.product.path.exists()]

    def job(self, step: Step) -> list[Step]:
        """The steps of the job that ends with this one. A product that is asked for by name has its own."""
        self._last.setdefault(step.key, step)
        return self.jobs.setdefault(step.key, [step])

    def is_due(self, step: Step) -> bool:
        if step.key not in self._due:
            self._due[step.key] = self.is_forced(step) or not locate(step.product.path).exists()
        return self._due[step.key]

    def is_forced(self, step: Step) -> bool:
        if self._forced_rules and step.key not in self._forced:
            upstream = map(self.is_forced, step.upstream.values())
            self._forced[step.key] = step.rule in self._forced_rules or any(upstream)
        return self._forced.get(step.key, False)

    def _edges_to(self, step: Step) -> frozenset[tuple[str, str]]:
        if step.key not in self._edges:
            own = frozenset((each.rule, step.rule) for each in step.upstream.values())
            self._edges[step.key] = own.union(*map(self._edges_to, step.upstream.values()), [(step.rule, "")])
        return self._edges[step.key]

    def _divide(self, steps: list[Step]) -> None:
        """Into equal batches, as many as fill the cores. What they read is divided first, and as a whole."""
        self.outputs(each for step in steps for each in step.upstream.values())
        total = len(steps)
        count = min(total, self._cores * math.ceil(total / steps[0].batch_size / self._cores))
        for index in range(count):
            batch = steps[index * total // count : (index + 1) * total // count]
            self.jobs[batch[-1].key] = batch
            self._last |= dict.fromkeys((step.key for step in batch), batch[-1])
