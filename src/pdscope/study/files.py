"""Where a study's files lie, and how results get there whole and fresh."""

import filecmp
import os
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pdscope.core.errors import InputError

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the Snakefile, params.yaml and workflow/ in the package. A checkout has them at its top.
PROJECT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]
WORKFLOW = PROJECT / "workflow"

RESULTS = Path("results")
STORE = RESULTS / "store"  # each step's product, under its key
LOGS = RESULTS / "logs"
SCRATCH = RESULTS / "scratch"  # this machine's bookkeeping; safe to delete between runs
STAMPS = SCRATCH / "stamps"

DRAFT = ".draft-"
CODE_CHANGED_NS = "PDSCOPE_CODE_CHANGED_NS"  # in a job's environment: the code's last change before planning


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """A draft to write to, which takes the place of `path` once it is complete. It may be a folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{DRAFT}{secrets.token_hex(4)}-{path.name}")
    try:
        yield draft
        if path.is_relative_to(STORE):  # where a file is trusted because it exists
            _require_planned_code()
            _flush(draft)
        draft.replace(path)
    finally:
        remove(draft)


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_text(path: Path | str, text: str) -> None:
    """Write a file whole, or not at all."""
    with atomic_write(Path(path)) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def log_to(path: Path | str) -> None:
    """Send the rest of this process's standard error to a job's log, native libraries' included."""
    with Path(path).open("w") as log:
        os.dup2(log.fileno(), 2)


def is_copy(stored: Path, published: Path) -> bool:
    """Whether both files, or both folders, exist and have the same content."""
    if stored.is_dir():
        return holds_copies({file.name: file for file in stored.glob("[!.]*")}, published)
    return published.is_file() and stored.is_file() and filecmp.cmp(stored, published, shallow=False)


def holds_copies(stored: Mapping[str, Path], folder: Path) -> bool:
    """Whether a folder holds these results and nothing else."""
    names = {file.name for file in folder.glob("[!.]*")}
    return names == set(stored) and all(is_copy(file, folder / name) for name, file in stored.items())


def stamp(name: str, is_current: Callable[[], bool]) -> str:
    """A file that is newer than results/NAME whenever that is not current, for its rule to take as input.

    Snakemake judges by timestamps and its own records, which `git checkout` and `dvc pull` defeat.
    """
    path, current = STAMPS / name, False
    try:
        current = is_current()
    finally:  # also when the answer must wait for a checkpoint
        write_text(path, "" if current else str(time.time_ns()))
        if current:
            os.utime(path, (1, 1))
        elif (RESULTS / name).exists():  # it may have come from a machine whose clock is ahead
            for each in (RESULTS / name, *(RESULTS / name).glob(".snakemake_timestamp")):
                if each.stat().st_mtime >= path.stat().st_mtime:
                    os.utime(each, (2, 2))
    return str(path)


def _require_planned_code() -> None:
    """Keys are made when a run is planned. Code that was edited or upgraded since must not use them."""
    planned = os.environ.get(CODE_CHANGED_NS)
    for name, module in list(sys.modules.items()) if planned else ():
        file = name.startswith("pdscope.") and module.__file__
        if file and Path(file).stat().st_ctime_ns > int(str(planned)):
            raise InputError(f"{file} changed while the workflow ran; run it again")


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
