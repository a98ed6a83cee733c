"""In a built study: run a step of each kind again, and print the definitions that ran outside its key."""

import importlib
import json
import pkgutil
import sys
import tempfile
import threading
from pathlib import Path

import pdscope
from pdscope.study.code import reachable
from pdscope.study.plan import Plan


def code_of(step):
    return type(step), *(value for _, value in step if hasattr(value, "__qualname__"))


def definitions_run_by(step):
    ran = set()

    def note(frame, event, _):
        if event == "call" and not frame.f_code.co_filename.startswith("<"):  # not a dataclass's own
            ran.add((frame.f_globals.get("__name__", ""), frame.f_code.co_qualname.partition(".")[0]))

    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, step.product.path.name)
        if not output.suffix:
            output.mkdir()
        threading.setprofile(note)
        sys.setprofile(note)
        step.run(output, 1)
        sys.setprofile(None)
    return {(module, name) for module, name in ran if module.startswith("pdscope.") and name[0] != "<"}


for module in pkgutil.walk_packages(pdscope.__path__, "pdscope."):  # so that no import is traced
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)

found = {}
for code, step in {code_of(step): step for step in Plan.checked().steps.values()}.items():
    ran = definitions_run_by(step)
    keyed = set().union(*(reachable(each.__module__, each.__qualname__) for each in code))
    found[" ".join(each.__qualname__ for each in code)] = {"ran": len(ran), "unkeyed": sorted(ran - keyed)}
print(json.dumps(found))
