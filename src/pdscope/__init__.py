"""Reproducible measurements of Parkinson's disease from phone videos and rating tables.

These names are the public API, which docs/api.md describes. Each is imported on first use.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_MODULES = {
    "assess": "tremor.assess",
    "Assessment": "tremor.result",
    "RecordingOptions": "tremor.options",
    "MeasurementSettings": "tremor.options",
    "load_model": "analyses.predict",
    "read_sheet": "sheet.reader",
    "load_ratings": "scales.load",
    "search_short_form": "analyses.shortform.api",
    "magnify": "video.encode",
    "InputError": "core.errors",
}
__all__ = ["__version__", *_MODULES]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'pdscope' has no attribute {name!r}")
    return getattr(import_module(f"pdscope.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
