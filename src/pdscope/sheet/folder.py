"""A folder of videos, and which of them a sheet's cell means."""

import os
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

VIDEO_SUFFIXES = {".3gp", ".avi", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".mts", ".webm", ".wmv"}
DEEPEST = 4  # folders; a sheet may lie at the top of a whole disk


@dataclass(frozen=True)
class VideoFolder:
    path: Path

    @cached_property
    def videos(self) -> list[Path]:
        """Those in it and in its subfolders, without hidden files and a study's own results."""
        found = []
        for top, folders, names in os.walk(self.path, followlinks=True):
            own = {"results"} if "Snakefile" in names else set()
            deeper = len(Path(top).parts) - len(self.path.parts) < DEEPEST
            folders[:] = [name for name in folders if deeper and name[0] != "." and name not in own]
            found += [Path(top, name) for name in names if name[0] != "." and is_video_name(name)]
        return sorted(found)

    def find(self, text: str) -> Path:
        """The video at a path, or the only one whose path ends so, in any case and with any suffix left off.

        Raises ValueError, worded for users.
        """
        if os.path.isfile(path := locate(text, self.path)):  # noqa: PTH113 (pathlib's raises on long names)
            return path
        typed = PurePosixPath(_plain(text))
        found = self._by_ending.get(str(typed), [])
        if len(found) == 1:
            return found[0]
        if found:
            raise ValueError(f"{text!r} could be {found[0]} or {found[1]}; give its folder and its suffix")
        if near := self._by_ending.get(typed.stem):
            raise ValueError(f"there is no file {path}; did you mean {near[0].relative_to(self.path)}?")
        hint = "if the videos are elsewhere, set `videos` in params.yaml"
        raise ValueError(f"there is no file {path} ({hint})")

    @cached_property
    def _by_ending(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for video in self.videos:
            for spelling in (video, video.with_suffix("")):
                parts = _plain(spelling.relative_to(self.path).as_posix()).split("/")
                for first in range(len(parts)):
                    found["/".join(parts[first:])].append(video)
        return found


def is_video_name(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in VIDEO_SUFFIXES


def locate(text: str, folder: Path) -> Path:
    """A path as it is typed, on Windows too."""
    path = folder / os.path.expanduser(text)  # noqa: PTH111 (pathlib's raises on `~name`)
    return path if os.path.lexists(path) else folder / text.replace("\\", "/")


def _plain(text: str) -> str:
    # macOS stores an accent apart from its letter.
    return unicodedata.normalize("NFC", text).casefold().replace("\\", "/")
