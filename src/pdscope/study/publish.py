"""Copy products from under their keys to the names by which users know them."""

import filecmp
import json
import shutil
from pathlib import Path

from pdscope.core.files import atomic_write, write_text
from pdscope.study.files import JOBS, RESULTS, SCRATCH

MANIFEST = JOBS / "published.json"  # for each name under results/: its source, or the sources of its files

Source = Path | dict[str, Path]


def is_current(name: str, source: Source) -> bool:
    """By content, since `git checkout` and `dvc pull` defeat timestamps."""
    published = RESULTS / name
    if isinstance(source, Path) and not source.is_dir():
        return _same(source, published)
    files = {file.name: file for file in source.glob("[!.]*")} if isinstance(source, Path) else source
    names = published.is_dir() and {file.name for file in published.glob("[!.]*")}
    return names == set(files) and all(_same(file, published / name) for name, file in files.items())


def publish(name: str, log: str) -> None:
    source = json.loads(MANIFEST.read_bytes())[name]
    write_text(log, f"Copying {source}\n")
    if isinstance(source, str) and Path(source).is_dir():
        source = {file.name: file for file in Path(source).glob("[!.]*")}
    with atomic_write(RESULTS / name, within=SCRATCH) as tmp_path:
        if isinstance(source, str):
            shutil.copyfile(source, tmp_path)
        else:
            tmp_path.mkdir()
            for file_name, file in source.items():
                shutil.copyfile(file, tmp_path / file_name)


def _same(stored: Path, published: Path) -> bool:
    return stored.is_file() and published.is_file() and filecmp.cmp(stored, published, shallow=False)
