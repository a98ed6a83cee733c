"""Where a study's files lie, and how results get there whole and fresh."""

import filecmp
import os
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the Snakefile, params.yaml and workflow/ in the package. A checkout has them at its top.
PROJECT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]
WORKFLOW = PROJECT / "workflow"

RESULTS = Path("results")
STORE = RESULTS / "store"  # each step's product, under its key
LOGS = RESULTS / "logs"
SCRATCH = RESULTS / "scratch"  # this machine's bookkeeping; safe to delete between runs


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A draft to write to, which takes the place of `path` once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path | str, text: str) -> None:
    """Write a file whole, or not at all."""
    with whole_file(Path(path)) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def log_to(path: Path | str) -> None:
    """Send the rest of this process's standard error to a job's log, native libraries' included."""
    with Path(path).open("w") as log:
        os.dup2(log.fileno(), 2)


def publish(stored: Path | str, published: Path | str) -> None:
    """Copy a result from under its key to the name by which users know it."""
    with whole_file(Path(published)) as draft:
        shutil.copyfile(stored, draft)


def is_copy(stored: Path | str, published: Path) -> bool:
    """Whether both files exist and have the same content."""
    return published.is_file() and Path(stored).is_file() and filecmp.cmp(stored, published, shallow=False)


def holds_copies(stored: Mapping[str, Path], folder: Path) -> bool:
    """Whether a folder holds these results and nothing else."""
    names = {file.name for file in folder.glob("[!.]*")}
    return names == set(stored) and all(is_copy(file, folder / name) for name, file in stored.items())


def stamp(name: str, is_current: Callable[[], bool]) -> str:
    """A file that changes whenever a published result is not current, for its rule to take as input.

    Snakemake judges by timestamps and its own records, which `git checkout` and `dvc pull` defeat.
    """
    path, current = SCRATCH / "stamps" / name, False
    try:
        current = is_current()
    finally:  # also when the answer must wait for a checkpoint
        if not current:
            write_text(path, str(time.time_ns()))
        elif not path.exists():
            write_text(path, "")
            os.utime(path, (1, 1))
    return str(path)
