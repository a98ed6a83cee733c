"""What pdscope needs of the machine."""

import importlib
import re

from pdscope.core.errors import InputError


def missing_library(error: ImportError) -> str | None:
    """The cure for a failed import, if OpenCV's desktop build lacks a system library."""
    library = re.search(r"lib(GL|glib|gthread|xcb)\S*\.so[.\d]*", str(error))
    return library and (
        f"OpenCV needs {library[0]}, which this machine lacks. Install it (on Debian or Ubuntu: "
        "apt install libgl1 libglib2.0-0), or use the build that does without: "
        "pip install --force-reinstall --no-deps 'opencv-contrib-python-headless<4.12'"
    )


def require_opencv() -> None:
    """Fail once, before the jobs, instead of in each of them."""
    try:
        importlib.import_module("cv2")
    except ImportError as error:
        raise InputError(missing_library(error) or f"OpenCV cannot be imported: {error}") from error
