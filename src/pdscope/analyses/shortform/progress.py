"""How far a long search has come, on a terminal or in a job's log."""

import sys
import time


class ProgressLine:
    """A line on standard error, once a step has taken long enough to need one."""

    def __init__(self) -> None:
        self.terminal = sys.stderr.isatty()
        self.done, self.began, self.shown = 0, time.monotonic(), 0.0

    def __call__(self, more: int, of: int) -> None:
        self.done += more
        elapsed = time.monotonic() - self.began
        if self.done >= of:
            if self.shown and self.terminal:
                print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self.done, self.began, self.shown = 0, time.monotonic(), 0.0
        elif elapsed > self.shown + (0.5 if self.terminal else 10 if self.shown else 2):
            self.shown = elapsed
            line = f"searching: {self.done / of:.1%} of {of:,} in {elapsed:.0f} s (Ctrl-C stops)"
            print(f"\r{line}\x1b[K" if self.terminal else f"{line}\n", end="", file=sys.stderr, flush=True)
