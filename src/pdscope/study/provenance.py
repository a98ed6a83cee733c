"""Which data a commit was made from.

Git keeps results/inputs.json, which holds digests alone. DVC keeps the sheet itself, and the files' names.
"""

import json
import shutil
import subprocess
from contextlib import suppress

from pdscope.core.digests import digest_of
from pdscope.core.files import remove, write_text
from pdscope.core.tables import csv_text
from pdscope.study.analysis import Sources, Study
from pdscope.study.files import RESULTS, STORE

IN_GIT, IN_DVC = RESULTS / "inputs.json", STORE / "inputs"
_MOST_NAMED = 10


def record_inputs(study: Study, sources: Sources) -> None:
    record = {"version": 1, "files": sorted(_names_by_digest(sources))}
    write_text(IN_GIT, json.dumps(record, indent=1) + "\n")
    remove(IN_DVC)
    rows = ([kind, *file] for kind, files in sources.items() for file in sorted(files.items()))
    write_text(IN_DVC / "files.csv", csv_text(["kind", "name", "sha256"], rows))
    if study.sheet_path:
        shutil.copyfile(study.sheet_path, IN_DVC / f"sheet{study.sheet_path.suffix}")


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
