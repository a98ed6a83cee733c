"""A new study's folder."""

import shutil
import subprocess
from pathlib import Path

from pdscope.errors import InputError
from pdscope.study.files import PROJECT, write_text
from pdscope.study.settings import Settings
from pdscope.study.sheet import COLUMNS

# The checkout is itself a study, so a new one starts from the same files.
_COPIED = ("Snakefile", "dvc.yaml", "params.yaml", ".dvc/.gitignore")
_PROFILES = ("profiles/default/config.yaml", "profiles/slurm/config.yaml")
_DVC_CONFIG = "[core]\n    analytics = false\n    check_update = false\n"

# Patient data can lie anywhere under any name, so git takes only what is listed.
_GITIGNORE = """\
# Git takes only the files named here, so that `git add .` stages no patient data.
/*
!/.dvc/
!/.dvcignore
!/.gitignore
!/README.md
!/Snakefile
!/dvc.lock
!/dvc.yaml
!/params.yaml
!/*.dvc
!/profiles/
!/results/
/results/*
!/results/metrics.json
"""


def create_study(folder: Path, *, demo: bool) -> None:
    """Write a study's files, and start its git repository. No file that exists is changed."""
    texts = {name: (PROJECT / name).read_text(encoding="utf-8") for name in (*_COPIED, *_PROFILES)}
    texts |= {".gitignore": _GITIGNORE, ".dvc/config": _DVC_CONFIG}
    taken = [name for name in texts if (folder / name).exists()]
    if taken:
        raise InputError(f"{folder} already holds {', '.join(taken)}; choose another folder")
    if not demo:
        sheet = str(Settings().recordings)
        texts["params.yaml"] = texts["params.yaml"].replace("\nrecordings: demo", f"\nrecordings: {sheet}")
        if not (folder / sheet).exists():
            texts[sheet] = ",".join(COLUMNS) + "\n"
    for name, text in texts.items():
        write_text(folder / name, text)
    if shutil.which("git"):  # DVC needs a repository; Snakemake does not
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
