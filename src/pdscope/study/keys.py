"""Keys: hashes of everything that a result depends on.

A result is stored under its key, so a stale one is never asked for, whatever its timestamp says.
"""

import ast
import functools
import hashlib
import importlib.metadata
import json
import os
import platform
import string
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path

from pydantic_core import to_jsonable_python

from pdscope.core.errors import InputError
from pdscope.core.files import write_text
from pdscope.study.files import PACKAGE, SCRATCH, WORKFLOW

_DIGESTS = SCRATCH / "digests.json"
_LIBRARIES = (
    *("pdscope", "snakemake", "dvc", "av", "jinja2", "matplotlib", "mediapipe", "numba", "numpy"),
    *("opencv-contrib-python", "opencv-contrib-python-headless", "pandas", "scikit-learn", "scipy", "torch"),
)


def key(*parts: object) -> str:
    """The key of settings, digests, other keys, and anything else that JSON can hold."""
    return hashlib.sha256(json.dumps(to_jsonable_python(parts), sort_keys=True).encode()).hexdigest()[:20]


@functools.cache
def code_key(*names: str) -> str:
    """The key of files or folders of the package (`tremor`) or its workflow (`scripts/report.py`)."""
    digests = []
    for name in names:
        root = PACKAGE / name if (PACKAGE / name).exists() else WORKFLOW / name
        files = sorted(root.rglob("[!.]*.*")) if root.is_dir() else [root]
        digests += [digest(file) for file in files if "__pycache__" not in file.parts]
    return key(digests)


@functools.cache
def import_key(*modules: str) -> str:
    """The key of modules (`pdscope.tracking.track`) and all of the package that they import, and no more."""
    return key({name: digest(file) for name, file in imported_files(*modules).items()})


def imported_files(*modules: str) -> dict[str, Path]:
    """The files of these modules, and of all of the package that they import."""
    found: dict[str, Path] = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        if name.startswith("pdscope.") and name not in found:
            file = PACKAGE.parent.joinpath(*name.split(".")).with_suffix(".py")
            if file.exists() or name in modules:
                found[name] = file
                waiting += _imports(file.read_bytes())
    return found


@functools.cache
def _imports(source: bytes) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            names += [str(node.module), *(f"{node.module}.{each.name}" for each in node.names)]
        elif isinstance(node, ast.Import):
            names += [each.name for each in node.names]
    return names


@functools.cache
def versions(*libraries: str) -> dict[str, str]:
    """The versions of those of the libraries that are installed."""
    found = {}
    for library in libraries:
        with suppress(importlib.metadata.PackageNotFoundError):
            found[library] = importlib.metadata.version(library)
    return found


def libraries() -> dict[str, str]:
    """The versions of all that a result can depend on, for the report to name."""
    return {"Python": platform.python_version()} | versions(*_LIBRARIES)


def digest(path: Path) -> str:
    """The SHA-256 of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_digests(paths: Iterable[Path]) -> dict[Path, str]:
    """The digest of each of a study's files. A file is read again only after it has been touched."""
    known: dict[str, list[str]] = {}
    with suppress(FileNotFoundError, ValueError):
        known = json.loads(_DIGESTS.read_bytes())
    states = {path: _state(path.stat()) for path in paths}
    unread = [path for path, state in states.items() if known.get(str(path), [""])[0] != state]
    if unread:
        with ThreadPoolExecutor(4) as pool:
            for path, value in zip(unread, pool.map(digest, unread), strict=True):
                known[str(path)] = [states[path], value]
        write_text(_DIGESTS, json.dumps(known))
    return {path: known[str(path)][1] for path in states}


def content_digests(
    paths: set[Path], of_files: Callable[[Iterable[Path]], dict[Path, str]] = file_digests
) -> dict[Path, str]:
    """The digests of files, and of folders of pose files."""
    folders = {path: sorted(path.glob("*.json")) for path in paths if path.is_dir()}
    digests = of_files(chain(paths - folders.keys(), *folders.values()))
    for folder, files in folders.items():
        digests[folder] = key(_numbering(files), [digests[file] for file in files])
    return {path: digests[path] for path in paths}


def _numbering(files: list[Path]) -> list[str]:
    """Their names say which frames they are. The video's name before that is no part of the content."""
    names = [file.name for file in files]
    shared = os.path.commonprefix(names).rstrip(string.digits) if len(names) > 1 else ""  # noqa: RUF071
    return [name.removeprefix(shared) for name in names]


def require_unchanged(planned: Mapping[Path, str]) -> None:
    """For a job that has read these: its result must not be stored under the key of their old content."""
    found = content_digests(set(planned), lambda files: {file: digest(file) for file in files})
    for path in planned:
        if found[path] != planned[path]:
            raise InputError(f"{path} changed while the workflow ran; run it again")


def _state(stat: os.stat_result) -> str:
    # A copy can keep size and modification time, but no program can set the change time.
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"
