import subprocess
import sys

from pdscope.study.system import missing_library


def pdscope(folder, *arguments, python=()):
    command = [sys.executable, *python, "-m", "pdscope.cli", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_help_imports_nothing_heavy(tmp_path):
    done = pdscope(tmp_path, "--help", python=["-X", "importtime"])
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "pydantic", "cv2", "torch"}


def test_init_makes_a_study_that_passes_its_check_and_overwrites_nothing(tmp_path):
    assert pdscope(tmp_path, "init", "study").returncode == 0
    assert "No problems: 0 recording" in pdscope(tmp_path / "study", "check").stdout
    (tmp_path / "study/params.yaml").write_text("mine")
    assert "already holds" in pdscope(tmp_path, "init", "study", "--demo").stderr
    assert (tmp_path / "study/params.yaml").read_text() == "mine"


def test_check_outside_a_study_gives_one_line(tmp_path):
    done = pdscope(tmp_path, "check")
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert "pdscope init" in done.stderr


def test_a_missing_libgl_is_named_with_its_cure():
    assert "apt install libgl1" in missing_library(ImportError("libGL.so.1: cannot open shared object file"))
    assert missing_library(ImportError("No module named 'cv2'")) is None
