"""The store: what is in it, and keeping each stage's folder to the products that the study now uses.

Products of other settings, data or code wait in `superseded/`, which DVC does not track. So going back to
them costs nothing, and `dvc push` does not carry them.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from pdscope.core.errors import InputError
from pdscope.core.files import TEMPORARY, remove
from pdscope.study.files import CHECKPOINTS, SCRATCH, STORE

SUPERSEDED = STORE / "superseded"
_PRODUCT = re.compile(r"(\w+-)?[0-9a-f]{20}(\.\w+)?")  # nothing else in the store is moved or deleted


def products(folder: Path, pattern: re.Pattern[str] = _PRODUCT) -> Iterator[Path]:
    """The keyed files and folders beneath a folder, without those that are superseded."""
    for entry in os.scandir(folder) if folder.is_dir() else ():
        if pattern.fullmatch(entry.name):
            yield folder / entry.name
        elif entry.is_dir() and not _PRODUCT.fullmatch(entry.name) and entry.path != str(SUPERSEDED):
            yield from products(folder / entry.name, pattern)


def superseded(path: Path) -> Path:
    return SUPERSEDED / path.relative_to(STORE)


def locate(path: Path) -> Path:
    """Where a product lies until the store is next arranged."""
    return path if path.exists() else superseded(path)


def lock() -> BaseFileLock:
    """Keep other runs out, and delete what a killed one left. Unlike Snakemake's lock, this dies with us."""
    held = FileLock(SCRATCH / "run.lock")
    try:
        held.acquire(timeout=0)
    except Timeout as error:
        raise InputError("another run is at work in this study; wait for it to end") from error
    unfinished = re.compile(f"{re.escape(TEMPORARY)}.*")
    for path in [*products(STORE, unfinished), *products(SCRATCH, unfinished)]:
        remove(path)
    return held


def arrange(planned: set[Path]) -> None:
    """Bring back the superseded products that are planned, and put aside the stored ones that are not."""
    stored = set(products(STORE))
    for path in stored - planned:
        remove(superseded(path))
        os.renames(path, superseded(path))
    for path in planned - stored:
        if superseded(path).exists():
            os.renames(superseded(path), path)


def prune_store(planned: set[Path], dry_run: bool = False) -> dict[Path, int]:
    """Delete the superseded products and the checkpoints that are not planned, and give the size of each."""
    keys, sizes = {path.stem for path in planned}, {}
    with lock():
        for path in [*products(SUPERSEDED), *products(CHECKPOINTS)]:
            if path.stem not in keys:
                sizes[path] = sum(file.lstat().st_size for file in (path, *path.rglob("*")))
                if not dry_run:
                    remove(path)
    return sizes
