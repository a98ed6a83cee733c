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


def test_a_study_from_a_folder_of_videos_and_a_spreadsheet(tmp_path):
    for name in "Clinic: #1/a/IMG_1.MOV", "Clinic: #1/=é.mp4", "Clinic: #1/._hidden.mp4":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "mine.csv").write_text("Patient ID;File name\n007;img_1\n")
    pdscope(tmp_path, "init", "study", "--videos", "Clinic: #1", "--sheet", "mine.csv")
    done = pdscope(tmp_path / "study", "check")
    assert "No problems: 1 recording" in done.stdout
    assert "are not in the sheet: =é.mp4\n" in done.stderr

    pdscope(tmp_path, "init", "drafted", "--videos", "Clinic: #1")
    faults = pdscope(tmp_path / "drafted", "check").stderr.splitlines()[1:]
    assert faults == ["  data/recordings.csv, row 2, column participant: must be given (also in row 3)"]
