"""The progress of a long computation: a bar in a terminal, and otherwise a plain line now and then."""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack

Progress = Callable[[int, int], None]  # is told how much of the present stage is done, and of how much


class ProgressDisplay(ExitStack):
    """A `Progress` on standard error, for use in a `with` block. Work that ends quickly shows nothing."""

    def __init__(self, label: str) -> None:
        super().__init__()
        self.label, self.due = label, time.monotonic() + 2
        self.update: Progress | None = None

    def __call__(self, done: int, total: int) -> None:
        if self.update:
            self.update(done, total)
        elif time.monotonic() > self.due and sys.stderr.isatty():
            from rich import console, progress

            columns = self.label, progress.BarColumn(), progress.TaskProgressColumn(), "(Ctrl-C stops)"
            bar = progress.Progress(*columns, console=console.Console(stderr=True), transient=True)
            task = self.enter_context(bar).add_task(self.label, completed=done, total=total)
            self.update = lambda done, total: bar.update(task, completed=done, total=total)
        elif time.monotonic() > self.due:
            self.due = time.monotonic() + 10
            print(f"{self.label}: {done / total:.1%} of {total:,}", file=sys.stderr, flush=True)
