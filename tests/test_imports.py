import sys
from graphlib import TopologicalSorter

from pdscope.core.imports import postponed
from pdscope.study.files import PACKAGE
from pdscope.study.keys import _imports


def test_a_postponed_module_is_imported_on_first_use(monkeypatch):
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    with postponed("colorsys"):
        import colorsys
    assert "colorsys" not in sys.modules
    assert colorsys.rgb_to_hsv(1, 0, 0) == (0, 1, 1)


def test_no_module_leads_back_to_itself():
    """Imports inside functions count too."""
    imports = {
        ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts): _imports(file.read_bytes())
        for file in PACKAGE.rglob("*.py")
    }
    assert "pdscope.core.errors" in imports["pdscope.study.keys"]
    TopologicalSorter(imports).prepare()  # raises CycleError
