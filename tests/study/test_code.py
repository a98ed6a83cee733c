import importlib.metadata
import os
from types import SimpleNamespace

import pytest

from pdscope.core.files import write_text
from pdscope.study import code
from pdscope.study.steps.demo import DemoCohort
from pdscope.study.steps.poses import Poses, ReadPoses
from pdscope.study.steps.shortform import Search

SOURCES = {
    "a.py": "from pdscope.d import idle\n\ndef step():\n    from pdscope.b import helper\n    helper()",
    "b.py": "from pdscope.c import GAIN\n\ndef helper():\n    return GAIN\n\ndef other():\n    return 1",
    "c.py": "GAIN = 1\nUNUSED = 1",
    "d.py": "def idle():\n    return 1",
}


def forget():
    for each in vars(code).values():
        getattr(each, "cache_clear", lambda: None)()


@pytest.fixture(autouse=True)
def fresh():
    forget()
    yield
    forget()


@pytest.fixture
def package(tmp_path, monkeypatch):
    monkeypatch.setattr(code, "PACKAGE", tmp_path / "pdscope")
    return code.PACKAGE


@pytest.mark.parametrize(
    ("file", "old", "new", "counts"),
    [
        ("c.py", "GAIN = 1", "GAIN = 2", True),
        ("c.py", "GAIN = 1", "GAIN = 1.0", True),
        ("c.py", "GAIN = 1", "GAIN = 1\nGAIN += 1", True),
        ("c.py", "GAIN = 1", "GAIN = 1\nif True:\n    GAIN = 2", True),
        ("b.py", "return GAIN", "return -GAIN", True),
        ("b.py", "def helper", "@staticmethod\ndef helper", True),
        ("b.py", "import GAIN", "import UNUSED as GAIN", True),
        ("c.py", "UNUSED = 1", "UNUSED = 2", False),
        ("b.py", "return 1", "return 2", False),
        ("d.py", "return 1", "return 2", False),
        ("b.py", "helper():", 'helper() -> int:  # a comment\n    """A docstring."""\n', False),
    ],
)
def test_a_key_follows_the_definitions_that_are_used_and_nothing_else(package, file, old, new, counts):
    def key(sources):
        for name, text in sources.items():
            write_text(package / name, text)
        forget()
        return code.code_key.__wrapped__(SimpleNamespace(__module__="pdscope.a", __qualname__="step"))

    assert (key(SOURCES) != key(SOURCES | {file: SOURCES[file].replace(old, new)})) == counts


@pytest.mark.parametrize(
    ("library", "step", "counts"),
    [
        ("scipy", DemoCohort, True),
        ("scipy", ReadPoses, True),
        ("mediapipe", Poses, True),
        ("openpyxl", Search, True),
        ("torch", Poses, False),
    ],
)
def test_an_upgrade_changes_the_keys_of_what_uses_the_library(library, step, counts, monkeypatch):
    before, installed = code.code_key(step), importlib.metadata.version
    monkeypatch.setattr("importlib.metadata.version", lambda name: installed(name) + "1" * (name == library))
    forget()
    assert (code.code_key(step) != before) == counts


def test_compiled_code_is_forgotten_when_a_module_that_it_imports_changes(package):
    texts = {
        "a.py": "from pdscope.b import X",
        "c.py": "",
        "__pycache__/a.f-1.nbi": "",
        "__pycache__/c.f-1.nbi": "",
        "b.py": "X = 2",
    }
    for second, (name, text) in enumerate(texts.items()):
        write_text(package / name, text)
        os.utime(package / name, (second, second))
    code.clear_stale_numba_cache()
    assert [index.name for index in package.rglob("*.nbi")] == ["c.f-1.nbi"]
