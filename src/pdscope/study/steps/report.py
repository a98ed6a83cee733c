"""The last step: every analysis's sections as one report."""

import platform
from functools import cached_property
from pathlib import Path
from typing import Any

from pdscope.core.digests import digest, digest_of
from pdscope.core.errors import InputError
from pdscope.core.files import write_text
from pdscope.report.section import Section
from pdscope.study.analysis import Analysis, Published
from pdscope.study.code import versions
from pdscope.study.files import PACKAGE
from pdscope.study.provenance import IN_DVC, Sources, git, record_inputs
from pdscope.study.settings import ReportSettings
from pdscope.study.step import Input, Step

_LIBRARIES = (
    *("pdscope", "snakemake", "dvc", "av", "jinja2", "matplotlib", "mediapipe", "numba", "numpy"),
    *("opencv-contrib-python", "opencv-contrib-python-headless", "pandas", "scikit-learn", "scipy", "torch"),
)


class Assemble(Step):
    """Writes report.html, metrics.json, plots/, and the record of the inputs behind them."""

    output = "report/assemble/{key}"

    sections: list[Input]
    settings: dict[str, Any]
    code: str  # the digest of the whole package
    sources: Sources
    sheet: Input | None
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
        digests = {"The study's git commit": commit, "pdscope's code": self.code}
        for kind, files in self.sources.items():
            digests |= files if len(files) == 1 else {kind: digest_of(files)}
        record_inputs(self.sources, self.sheet.path if self.sheet else None, output)
        write_text(output / "report.html", report_html(sections, self.settings, digests, self.libraries))


class Report(Analysis):
    name = "report"
    Settings = ReportSettings

    def check(self) -> None:
        if (sheet := self.study.sheet_path) and sheet.resolve().is_relative_to(IN_DVC.resolve()):
            raise InputError(f"recordings: each run replaces {IN_DVC}, so copy the sheet out of it first")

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
        sheet = self.study.sheet_path
        report = Assemble(
            sections=self.sections,
            settings=self.study.settings.of_results(),
            code=digest_of([digest(file) for file in code if file.is_file()]),
            sources=self.sources,
            sheet=Input(path=sheet, key=digest(sheet)) if sheet else None,
            libraries={"Python": platform.python_version()} | versions(*_LIBRARIES),
        ).product
        names = "metrics.json", "plots", "inputs.json", "store/inputs", "report.html"
        return {name: report / Path(name).name for name in names}
