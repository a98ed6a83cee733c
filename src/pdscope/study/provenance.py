"""Which data a report, and so a commit, was made from.

Git keeps results/inputs.json, which holds digests alone. DVC keeps the sheet itself, and the files' names.
"""

import json
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from pdscope.core.digests import digest_of
from pdscope.core.files import write_text
from pdscope.core.tables import csv_text
from pdscope.study.files import RESULTS, STORE

Sources = dict[str, dict[str, str]]  # for each kind of the user's files: their digests, by name
IN_GIT, IN_DVC = RESULTS / "inputs.json", STORE / "inputs"
_MOST_NAMED = 10


def record_inputs(sources: Sources, sheet: Path | None, folder: Path) -> None:
    """Write inputs.json, and inputs/ with files.csv and a copy of the sheet."""
    record = {"version": 1, "files": sorted(_names_by_digest(sources))}
    write_text(folder / "inputs.json", json.dumps(record, indent=1) + "\n")
    rows = ([kind, *file] for kind, files in sources.items() for file in sorted(files.items()))
    write_text(folder / "inputs/files.csv", csv_text(["kind", "name", "sha256"], rows))
    if sheet:
        shutil.copyfile(sheet, folder / f"inputs/sheet{sheet.suffix}")


def changed_inputs(sources: Sources) -> list[str]:
    """A note, if the inputs are not those that the checked-out commit recorded."""
    recorded = git("show", f"HEAD:./{IN_GIT.as_posix()}")
    if recorded is None:
        return []
    before, now = set(json.loads(recorded)["files"]), _names_by_digest(sources)
    if before == now.keys():
        return []
    names = [name for each, name in now.items() if each not in before]
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    changed = f"new or changed: {', '.join(names[:_MOST_NAMED])}{more}; " if names else ""
    return [
        f"the inputs differ from those of commit {git('rev-parse', '--short', 'HEAD')}, so results may too: "
        f"{changed}{len(before - now.keys()):,} of its {len(before):,} files are changed or gone. "
        f"For its sheet and its list of files, run: dvc get . {IN_DVC.as_posix()} --rev HEAD -o FOLDER"
    ]


def git(*arguments: str) -> str | None:
    """What a git command prints, or None where it fails, as it does outside a repository."""
    with suppress(OSError, subprocess.CalledProcessError):
        return subprocess.run(["git", *arguments], capture_output=True, text=True, check=True).stdout.strip()
    return None


def _names_by_digest(sources: Sources) -> dict[str, str]:
    return {digest_of(name, content): name for files in sources.values() for name, content in files.items()}
