import csv
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from pdscope.study.files import PROJECT
from pdscope.study.job import Job, Order

# Settings under which every analysis of the demo takes seconds.
QUICK = {
    "demo": {"participants": 1},
    "severity": {"bootstraps": 100, "demo": {"epochs": 1}},
    "tremor_type": {"demo": {"frequency_checks": 0}},
    "shortform": {"length": 3, "bootstraps": 0, "curve_length": 2, "draws": 100, "folds": 2},
}


def merged(old, new):
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return dict(old) | {name: merged(old.get(name), value) for name, value in new.items()}


@dataclass
class StudyFolder:
    """A study made by `pdscope init`, driven as a user would."""

    path: Path
    code: Path = PROJECT
    said: str = ""  # on standard error, by the last build

    @property
    def environment(self):
        return os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(self.code / "src"),
            "PYTHONDONTWRITEBYTECODE": "",  # each job starts Python anew
            "DVC_SITE_CACHE_DIR": f"{self.path}-dvc",
            **dict.fromkeys(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"], "test"),
            **dict.fromkeys(["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"], "test@example.org"),
        }

    def run(self, *command, check=True):
        done = subprocess.run(command, cwd=self.path, env=self.environment, text=True, capture_output=True)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def commit(self):
        self.run("git", "add", ".")
        self.run("git", "commit", "--allow-empty", "-m", "Results")
        return self.run("git", "rev-parse", "HEAD").stdout.strip()

    def copy(self, path):
        return StudyFolder(shutil.copytree(self.path, path / "study"), self.code)

    def source(self, name):
        """A path in the package, to be edited. From now on the study runs on its own copy of the code."""
        if self.code == PROJECT:
            self.code = Path(f"{self.path}-code")
            for folder in "src", "workflow":
                shutil.copytree(PROJECT / folder, self.code / folder)
        return self.code / "src/pdscope" / name

    def edit(self, name, old, new):
        """Replace text in a file of the study, or of the package if its name ends in .py or .css."""
        path = self.source(name) if name.endswith((".py", ".css")) else self.path / name
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")

    def unbuilt_copy(self, path):
        """The same data, settings and code, with no result."""
        shutil.copytree(self.path, path, ignore=shutil.ignore_patterns("results", ".snakemake", "dvc.lock"))
        return StudyFolder(path, self.code)

    def results(self):
        """A digest of every published file. The report's commit is that of its making, and is left out."""
        folder, found = self.path / "results", {}
        for file in folder.rglob("[!.]*.*"):
            name = file.relative_to(folder)
            if name.parts[0] not in ("store", "logs", "scratch"):
                content = re.sub(rb"git commit.*?</code>", b"", file.read_bytes(), flags=re.S)
                found[str(name)] = hashlib.sha256(content).hexdigest()
        return found

    def build(self, *command):
        """Bring the report up to date, and count the steps that each rule ran."""
        logs = self.path / "results/logs"
        shutil.rmtree(logs, ignore_errors=True)
        self.said = self.run(*(command or ("snakemake", "--cores", "2", "results/report.html"))).stderr
        counts = Counter()
        for log in logs.glob("*/**/*.log"):  # every job leaves one, under its rule's name
            counts[log.relative_to(logs).parts[0]] += max(len(re.findall("(?m)^Making ", log.read_text())), 1)
        return counts

    def set(self, **changes):
        params = YAML().load(self.path / "params.yaml")
        for name, value in changes.items():
            params[name] = merged(params.get(name), value)
        YAML().dump(params, self.path / "params.yaml")

    def read(self, name):
        return (self.path / name).read_text(encoding="utf-8")

    @property
    def metrics(self):
        return json.loads(self.read("results/metrics.json"))

    @property
    def hands(self):
        rows = csv.DictReader(self.read("results/measurements.csv").splitlines())
        return {(row["participant"], row["hand"]): row for row in rows}


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """A study, models and a short form as the release at a14d9ff wrote them."""
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(Path(__file__).parent / "released/a14d9ff.zip", folder)
    return folder


@pytest.fixture(scope="session")
def make():
    """Run steps in this process and the working directory, after whatever they read."""

    def run(*wanted):
        for step in (getattr(each, "step", each) for each in wanted):
            if not step.product.path.exists():
                run(*step.upstream.values())
                assert not Job(orders=[Order.of(step)], code_changed_ns=time.time_ns()).run(type(step), 1)

    return run


@pytest.fixture(scope="session")
def new_study(tmp_path_factory):
    def make(*options):
        study = StudyFolder(tmp_path_factory.mktemp("a study"))
        study.run("pdscope", "init", ".", *options)
        study.set(**QUICK)
        return study

    return make


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """With --no-skips, a test that lacks its browser or its data fails, unless it is marked `optional`."""
    report = yield
    if report.skipped and item.config.getoption("no_skips") and not item.get_closest_marker("optional"):
        report.outcome = "failed"
    return report


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if chromium is None:
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture
def tab(browser):
    """An offline browser tab. A test fails if its page logs an error, opens a dialog or asks the network."""
    context = browser.new_context(offline=True)
    page, faults = context.new_page(), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url)
    )
    yield page
    context.close()
    assert not faults
