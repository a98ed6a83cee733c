import sys
from graphlib import TopologicalSorter

import grimp

from pdscope.core.imports import postponed


def test_a_postponed_module_is_imported_on_first_use(monkeypatch):
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    with postponed("colorsys"):
        import colorsys
    assert "colorsys" not in sys.modules
    assert colorsys.rgb_to_hsv(1, 0, 0) == (0, 1, 1)


def test_no_module_leads_back_to_itself():
    """Imports inside functions count too. `lint-imports` holds the packages to their layers."""
    graph = grimp.build_graph("pdscope", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "pdscope.tracking.track" in imports["pdscope.study.steps.measurement"]
    TopologicalSorter(imports).prepare()  # raises CycleError
