"""The digests of a study's input files, cached so that a file is read again only after it was touched."""

import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from pdscope.core.digests import Digests, content_digests, digest
from pdscope.core.files import write_text
from pdscope.study.files import SCRATCH

_CACHE = SCRATCH / "digests.json"


def cached_digests(paths: Iterable[Path], save: bool = True) -> Digests:
    """The digest of each file, or folder of pose files. Jobs read the cache, but do not `save` to it."""
    return content_digests(set(paths), partial(_file_digests, save=save))


def _file_digests(files: Iterable[Path], save: bool) -> Digests:
    known: dict[str, list[str]] = {}
    with suppress(FileNotFoundError, ValueError):
        known = json.loads(_CACHE.read_bytes())
    states = {file: _state(file) for file in files}
    unread = [file for file, state in states.items() if known.get(str(file), [""])[0] != state]
    with ThreadPoolExecutor(4) as pool:
        for file, value in zip(unread, pool.map(digest, unread), strict=True):
            known[str(file)] = [states[file], value]
    if unread and save:
        write_text(_CACHE, json.dumps(known))
    return {file: known[str(file)][1] for file in states}


def _state(file: Path) -> str:
    # A copy can keep size and modification time, but no program can set the change time.
    stat = file.stat()
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"
