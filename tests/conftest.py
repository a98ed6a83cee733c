import csv
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from pdscope.study.files import PROJECT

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
    """A study made by `pdscope init`, driven as a user would. It runs on its own copy of the code."""

    path: Path
    code: Path

    @property
    def environment(self):
        return os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(self.code / "src"),
            "DVC_SITE_CACHE_DIR": str(self.code / "dvc"),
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
        """Bring the report up to date, and count each rule's jobs, or the recordings in its batches."""
        done = self.run(*(command or ("snakemake", "--cores", "2", "results/report.html")))
        log, counts = done.stdout + done.stderr, Counter()
        sizes = dict(re.findall(r"jobid: (\d+)\n.*\n\s*wildcards: batch=(\d+)", log))
        for job, rule in re.findall(r"Finished jobid: (\d+) \(Rule: (\w+)\)", log):
            counts[rule] += int(sizes.get(job, 1))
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


@pytest.fixture
def quick():
    return QUICK


@pytest.fixture(scope="session")
def new_study(tmp_path_factory):
    def make(*options):
        study = StudyFolder(tmp_path_factory.mktemp("a study"), tmp_path_factory.mktemp("code"))
        for name in "src", "workflow", "envs", "profiles":
            shutil.copytree(PROJECT / name, study.code / name)
        for name in "Snakefile", "params.yaml", "dvc.yaml", ".dvc/.gitignore":
            (study.code / name).parent.mkdir(exist_ok=True)
            shutil.copy(PROJECT / name, study.code / name)
        study.run("pdscope", "init", ".", *options)
        study.set(**QUICK)
        return study

    return make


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
