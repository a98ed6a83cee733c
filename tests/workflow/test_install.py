"""The installed package, outside the checkout. Its libraries are borrowed from this environment."""

import json
import os
import subprocess
import sys
import sysconfig

import pytest

from pdscope.study.files import PROJECT


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_an_installed_package_measures_runs_a_study_and_is_upgraded(source, film, tmp_path):
    def run(*command, folder=tmp_path):
        done = subprocess.run(command, cwd=folder, env=environment, text=True, capture_output=True)
        assert not done.returncode, done.stdout + done.stderr
        return done.stdout + done.stderr if command[0] == "dvc" else done.stdout

    programs, study = tmp_path / "env/bin", tmp_path / "study"
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": ""}
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    [packages] = tmp_path.glob("env/lib/python*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    for name in "snakemake", "dvc", "pip":
        (programs / name).write_text(f'#!/bin/sh\nexec "{programs}/python" -m {name} "$@"\n')
        (programs / name).chmod(0o755)
    if source == "wheel":
        run("pip", "wheel", "--no-deps", PROJECT)
    package = next(tmp_path.glob("*.whl"), f"git+{PROJECT.as_uri()}")
    run("pip", "install", "--no-deps", "--ignore-installed", package)
    assert run("python", "-c", "import pdscope; print(pdscope.__file__)").startswith(str(packages))

    film(tmp_path / "a.mp4", 18, 5)
    [found] = json.loads(run("pdscope", "assess", "a.mp4", "--json"))
    assert found["hands"]["left"]["frequency_hz"] == pytest.approx(5, abs=0.15)

    (tmp_path / "sheet.csv").write_text("video,participant\na.mp4,P1")
    run("pdscope", "init", study, "--sheet", "sheet.csv")
    run("snakemake", folder=study)
    assert "Nothing to be done" in run("dvc", "repro", "measurement", folder=study)
    assert json.loads((study / "results/metrics.json").read_text())["measurement"]["hands_measured"]

    with (packages / "pdscope/report/templates/style.css").open("a") as style:
        style.write("/* from a later version */\n")
    run("snakemake", folder=study)
    assert "from a later version" in (study / "results/report.html").read_text(encoding="utf-8")
