"""A new study's folder."""

import json
import shutil
import subprocess
from pathlib import Path

from pdscope.core.errors import InputError
from pdscope.core.files import write_text
from pdscope.core.tables import csv_text
from pdscope.sheet.folder import VideoFolder
from pdscope.sheet.reader import COLUMNS
from pdscope.study.files import PROJECT
from pdscope.study.settings import StudySettings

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
!/results/inputs.json
!/results/metrics.json
"""


def create_study(folder: Path, *, demo: bool, sheet: Path | None = None, videos: Path | None = None) -> None:
    """Write a study's files, and start its git repository. No file that exists is changed.

    Without a `sheet` of the user's it gets a new one, which lists whatever is in `videos`.
    """
    if demo and (sheet or videos):
        raise InputError("the demo has its own videos, so --demo goes with neither --sheet nor --videos")
    if sheet and not sheet.is_file():
        raise InputError(f"{sheet}: there is no such file")
    if videos and not VideoFolder(videos).videos:
        raise InputError(f"{videos} is not a folder that holds videos")
    texts = {name: (PROJECT / name).read_text(encoding="utf-8") for name in (*_COPIED, *_PROFILES)}
    texts |= {".gitignore": _GITIGNORE, ".dvc/config": _DVC_CONFIG}
    taken = [name for name in texts if (folder / name).exists()]
    if taken:
        raise InputError(f"{folder} already holds {', '.join(taken)}; choose another folder")
    if not demo:
        usual = str(StudySettings().recordings)
        given = {
            "recordings: demo": _setting(sheet, folder) or usual,
            "videos: null": _setting(videos, folder),
        }
        for line, value in given.items():
            if value:
                texts["params.yaml"] = texts["params.yaml"].replace(
                    f"\n{line}", f"\n{line.split()[0]} {value}"
                )
        if not sheet and not (folder / usual).exists():
            texts[usual] = _new_sheet(videos)
    for name, text in texts.items():
        write_text(folder / name, text)
    if shutil.which("git"):  # DVC needs a repository; Snakemake does not
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)


def _setting(path: Path | None, study: Path) -> str | None:
    """A path as params.yaml gives it: relative if it lies in the study, so that the study can move."""
    if path is None:
        return None
    path, study = path.absolute().parent.resolve() / path.name, study.resolve()
    return json.dumps(
        str(path.relative_to(study) if path.is_relative_to(study) else path), ensure_ascii=False
    )


def _new_sheet(videos: Path | None) -> str:
    names = [video.relative_to(videos).as_posix() for video in VideoFolder(videos).videos] if videos else []
    # With ./ before it, a name such as =a.mp4 is still a path, and no formula.
    text = csv_text(COLUMNS, ([name if name[0].isalnum() else f"./{name}"] for name in names))
    return text if text.isascii() else f"\ufeff{text}"  # Excel needs the mark to read UTF-8
