"""Arrays in an .npz file, with the version of their format. Nothing is unpickled."""

from pathlib import Path
from typing import Any

import numpy as np

from pdscope.core.errors import InputError


def save_arrays(path: Path, version: int, **arrays: Any) -> None:
    """Write compressed to exactly `path`, whatever its suffix."""
    with path.open("wb") as file:
        np.savez_compressed(file, version=version, **arrays)


def load_arrays(path: Path, version: int) -> dict[str, np.ndarray]:
    """The arrays of a file whose format is `version` or earlier, without the version itself."""
    with np.load(path) as file:
        arrays = dict(file)
    if arrays.pop("version", 0) > version:
        raise InputError(f"{path} was written by a later pdscope: upgrade to read it")
    return arrays
