"""The last step: every analysis's sections as one report."""

import platform
from functools import cached_property
from pathlib import Path
from typing import Any

from pdscope.core.digests import digest, digest_of
from pdscope.core.files import write_text
from pdscope.report.section import Section
from pdscope.study.analysis import Analysis, Published, Sources
from pdscope.study.code import versions
from pdscope.study.files import PACKAGE
from pdscope.study.provenance import git
from pdscope.study.settings import ReportSettings
from pdscope.study.step import Input, Step

_LIBRARIES = (
    *("pdscope", "snakemake", "dvc", "av", "jinja2", "matplotlib", "mediapipe", "numba", "numpy"),
    *("opencv-contrib-python", "opencv-contrib-python-headless", "pandas", "scikit-learn", "scipy", "torch"),
)


class Assemble(Step):
    """Writes report.html, metrics.json and plots/."""

    output = "report/assemble/{key}"

    sections: list[Input]
    settings: dict[str, Any]
    digests: dict[str, str]  # of the code and the data
    libraries: dict[str, str]

    def run(self, output: Path, threads: int) -> None:
        from pdscope.report.assemble import metrics_json, plots_json, report_html

        sections = [each.parse(Section) for each in self.sections]
        (output / "plots").mkdir()
        (output / "plots/.keep").touch()  # DVC drops an empty folder
        for name, text in plots_json(sections).items():
            write_text(output / "plots" / f"{name}.json", text)
        write_text(output / "metrics.json", metrics_json(sections))
        commit = git("rev-parse", "HEAD") or "none"
        if commit != "none" and git("status", "--porcelain", "-uno", "--", ".", ":!results", ":!dvc.lock"):
            commit += ", with changes not yet committed"
        digests = {"The study's git commit": commit} | self.digests
        write_text(output / "report.html", report_html(sections, self.settings, digests, self.libraries))


class Report(Analysis):
    name = "report"
    Settings = ReportSettings

    @cached_property
    def sources(self) -> Sources:
        """Those of the whole study."""
        parts = [self.study.sources, *(analysis.sources for analysis in self.earlier)]
        return {kind: files for part in parts for kind, files in part.items() if files}

    @property
    def sections(self) -> list[Input]:
        return [section for analysis in self.earlier for section in analysis.sections]

    @cached_property
    def published(self) -> Published:
        code = [file for file in sorted(PACKAGE.rglob("[!.]*.*")) if "__pycache__" not in file.parts]
        digests = {"pdscope's code": digest_of([digest(file) for file in code if file.is_file()])}
        for kind, files in self.sources.items():
            digests |= files if len(files) == 1 else {kind: digest_of(files)}
        report = Assemble(
            sections=self.sections,
            settings=self.study.settings.of_results(),
            digests=digests,
            libraries={"Python": platform.python_version()} | versions(*_LIBRARIES),
        ).product
        return {name: report / name for name in ("metrics.json", "plots", "report.html")}
