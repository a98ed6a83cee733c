"""Results are the same whether numba has just compiled its kernels or has read them from its cache."""

import importlib
import os
import subprocess
import sys

from numba.core.dispatcher import Dispatcher

from pdscope.study.files import PACKAGE

RENDER = """
import sys
from pdscope.synthetic import cohort
from pdscope.synthetic.render import render
render(cohort.plan(1, 2)[-2].scene, sys.argv[1])
"""


def test_the_first_video_after_installing_has_the_bytes_of_the_second(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    videos = tmp_path / "compiled.mp4", tmp_path / "cached.mp4"
    for video in videos:
        subprocess.run([sys.executable, "-c", RENDER, video], env=environment, check=True)
    assert list(tmp_path.rglob("*.nbi")) and len({video.read_bytes() for video in videos}) == 1


def test_every_kernel_that_a_fastmath_kernel_calls_is_inlined():
    files = [file for file in PACKAGE.rglob("*.py") if "fastmath" in file.read_text(encoding="utf-8")]
    called = []
    for file in files:
        names = vars(
            importlib.import_module(".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts))
        )
        kernels = {name: each for name, each in names.items() if isinstance(each, Dispatcher)}
        called += [
            kernels[name] for each in kernels.values() for name in kernels.keys() & each.__code__.co_names
        ]
    assert len(called) > 5
    assert [each for each in called if not {"inline", "forceinline"} & each.targetoptions.keys()] == []
