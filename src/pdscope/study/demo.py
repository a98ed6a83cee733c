"""The demo's files: a generated cohort's videos, its sheet and its known truth."""

from pathlib import Path

import cv2

from pdscope.core.files import atomic_write, remove
from pdscope.study.settings import DemoSettings
from pdscope.synthetic import cohort


def write_demo(settings: DemoSettings, folder: Path, threads: int) -> None:
    cv2.setNumThreads(1)  # each thread draws a video of its own
    with atomic_write(folder) as draft:
        cohort.write_cohort(cohort.plan(settings.seed, settings.participants), draft, threads)
        remove(folder)
