import subprocess
import sys

import pytest

from pdscope.core.errors import InputError
from pdscope.sheet.reader import read_sheet
from pdscope.sheet.tim_tremor import import_tim_tremor

# Invented patients, with the quirks of the real file.
LABELS = """Recording ,Accelerometer arm (mirrored) ,Tremor rating left arm ,Tremor rating right arm ,\
"Diagnosis (0 - No convincing tremor, 1 - Parkinsonian tremor)"
T001,Left,6,2,1 - Parkinsonian tremor
T002,Right,0,5,"5- Other (unclear, possibly 2 - essential)"
T003,Left,4,4,"3 - Dystonic tremor,  4 - Functional tremor"
T004,Right,1,8,2 - Functional tremor
T005,Left,0,0,0 - No convincing tremor
"""


@pytest.fixture
def download(tmp_path):
    folder = tmp_path / "TIM"
    patients = ["T001_Left", "T002_Right", "T003_Left", "T004_Right", "T005_Left", "T006_Left"]
    for task in [f"{patient}/Rest" for patient in patients] + ["T001_Left/Hands_in_pronation"]:
        (folder / task).mkdir(parents=True)
        for name in "kinect.avi", "kinect_depth.avi", "kinect_accelerometer.tsv":
            (folder / task / name).write_text(task)
    (folder / "T002_Right/Weight").mkdir()
    (folder / "T005_Left/Rest/kinect_accelerometer.tsv").unlink()
    (folder / "TIM-tremor-labeling.csv").write_text(LABELS)
    return folder


def command(*arguments):
    words = [sys.executable, "-m", "pdscope.cli", "import", "tim-tremor", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True)


def test_a_download_becomes_a_sheet_that_passes_every_check(download, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = command(download)
    rows = read_sheet(tmp_path / "data/recordings.csv", "bain-findley").rows
    assert [(r.participant, r.options.task, r.diagnosis, r.accelerometer_side) for r in rows] == [
        ("T001", "postural", "PT", "right"),
        ("T001", "rest", "PT", "right"),
        ("T002", "rest", "other", "left"),
        ("T003", "rest", "other", "right"),
        ("T004", "rest", "FT", "left"),
        ("T005", "rest", "NT", None),
        ("T006", "rest", None, "right"),
    ]
    assert all(row.options.mirrored for row in rows)
    assert (rows[0].left_rating, rows[0].right_rating) == (6, 2)
    assert rows[1].video == "../TIM/T001_Left/Rest/kinect.avi"
    for note in "T003 has 2 diagnoses", "T004's code and words disagree", "T006 is not in", "Weight holds no":
        assert note in done.stderr


def test_a_sheet_with_other_rows_is_not_replaced(download, tmp_path):
    (tmp_path / "mine.csv").write_text("video,participant\na.mp4,P1\n")
    done = command(download, "--out", tmp_path / "mine.csv")
    assert done.returncode and "already holds other rows" in done.stderr
    assert "a.mp4" in (tmp_path / "mine.csv").read_text()


def test_what_is_not_a_download_is_named(download, tmp_path):
    with pytest.raises(InputError, match="no folder named like T001_Left"):
        import_tim_tremor(tmp_path, tmp_path / "a.csv")
    (download / "TIM-tremor-labeling.csv").write_text(LABELS + "T006,Left,0,0,unknown\n")
    with pytest.raises(InputError, match=r"row 7.*'unknown' is not a diagnosis"):
        import_tim_tremor(download, tmp_path / "a.csv")
