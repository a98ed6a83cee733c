"""Keep a dependency from importing what is not going to be used."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any


@contextmanager
def postponed(*names: str) -> Iterator[None]:
    """Code that imports these modules here gets stand-ins, which import the real ones on first use."""
    stand_ins = {name: _StandIn(name) for name in names if name not in sys.modules}
    sys.modules.update(stand_ins)
    try:
        yield
    finally:
        for name in stand_ins:
            del sys.modules[name]


class _StandIn(ModuleType):
    def __getattr__(self, attribute: str) -> Any:
        if sys.modules.get(self.__name__) is self:  # still importing: only its submodules are known
            raise AttributeError(attribute)
        return getattr(importlib.import_module(self.__name__), attribute)
