"""Atomic writes: a file gets its name only once it is complete."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

TEMPORARY = ".draft-"


@contextmanager
def atomic_write(path: Path, within: Path | None = None) -> Iterator[Path]:
    """A temporary path to write a file or folder to, which is renamed to `path` unless an error is raised.

    It lies beside `path`, or `within` another folder of the same file system.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    tmp_path = (within or path.parent) / f"{TEMPORARY}{secrets.token_hex(4)}-{path.name}"
    try:
        yield tmp_path
        tmp_path.replace(path)
    finally:
        remove(tmp_path)


def write_text(path: Path | str, text: str) -> None:
    """Write UTF-8 atomically."""
    with atomic_write(Path(path)) as tmp_path:
        tmp_path.write_text(text, encoding="utf-8", newline="\n")


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
