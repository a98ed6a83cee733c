"""The demo's generated cohort."""

from pathlib import Path

from pdscope.study.settings import DemoSettings
from pdscope.study.step import Step
from pdscope.synthetic import cohort


class DemoCohort(Step):
    """Writes videos/, recordings.csv and truth.csv."""

    output = "demo/demo_cohort/{key}"

    settings: DemoSettings

    def plan(self) -> list:
        return cohort.plan(self.settings.seed, self.settings.participants)

    def run(self, output: Path, threads: int) -> None:
        import cv2

        cv2.setNumThreads(1)  # each thread draws a video of its own
        cohort.write_cohort(self.plan(), output, threads)
