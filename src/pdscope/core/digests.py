"""SHA-256 digests of files, of folders of pose files, and of values."""

import hashlib
import json
import os
import string
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path

Digests = dict[Path, str]


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of(*values: object) -> str:
    """A short digest of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:20]


def _file_digests(files: Iterable[Path]) -> Digests:
    return {file: digest(file) for file in files}


def content_digests(paths: set[Path], of_files: Callable[[Iterable], Digests] = _file_digests) -> Digests:
    """The digests of files, and of folders that hold a JSON file for each frame."""
    folders = {path: sorted(path.glob("*.json")) for path in paths if path.is_dir()}
    digests = of_files(chain(paths - folders.keys(), *folders.values()))
    for folder, files in folders.items():
        digests[folder] = digest_of(_frame_numbers(files), [digests[file] for file in files])
    return {path: digests[path] for path in paths}


def _frame_numbers(files: list[Path]) -> list[str]:
    """The files' names without the video's name before them, which is no part of the content."""
    names = [file.name for file in files]
    shared = os.path.commonprefix(names).rstrip(string.digits) if len(names) > 1 else ""  # noqa: RUF071
    return [name.removeprefix(shared) for name in names]
