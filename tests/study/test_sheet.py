import datetime
from pathlib import Path

import pytest

from pdscope.study.problems import Problems
from pdscope.study.sheet import read_sheet


@pytest.fixture(autouse=True)
def _videos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("clips").mkdir()
    for name, content in {
        "a.mp4": "a",
        "b.mp4": "b",
        "copy.mp4": "a",
        "clips/c.mp4": "c",
        "clips/0.json": "{}",
    }.items():
        Path(name).write_text(content)


def read(*lines, scale="mds-updrs"):
    Path("sheet.csv").write_text("\n".join(lines), encoding="utf-8")
    return read_sheet(Path("sheet.csv"), scale)


def problems(*lines):
    with pytest.raises(Problems) as raised:
        read(*lines)
    return {(problem.row, problem.column): problem.message for problem in raised.value.problems}


def test_a_sheet_as_people_type_it():
    sheet = read(
        "Video File;Patient ID;TASK;Start (s);End;Left Rating;Right rating;Medication;Mirrored;"
        "trunk_cm;box;Age;Visit",
        "clips\\c.mp4;007;Resting.;1,5 s;1:02;2,0;n/a;OFF;Yes;52 cm;(1, 2, 30, 40);71;1,0",
    )
    (row,) = sheet.recordings
    assert (row.path, row.participant, row.medication) == (Path("clips/c.mp4"), "007", "off")
    assert (row.left_rating, row.right_rating) == (2, None)
    assert row.visit == "1"
    assert row.options.model_dump(exclude_none=True) == {
        **{"task": "rest", "start": 1.5, "end": 62, "mirrored": True, "trunk_cm": 52, "box": (1, 2, 30, 40)}
    }
    assert sheet.ignored_columns == ["Age"]


def test_every_problem_is_listed_with_its_place():
    found = problems(
        "video,participant,task,start,end,left_rating,rigth_rating,dbs,capture_fps",
        "absent.mp4,,postrual,soon,,5,1,yes,",
        "",
        "a.mp4,P1,,9,3,1.5,,,",
        "copy.mp4,P2,,,,,,,-30",
        "b.mp4,p01",
    )
    assert set(found) == {
        (1, "rigth_rating"),
        *((2, name) for name in ("video", "participant", "task", "start", "left_rating", "dbs")),
        *((4, None), (4, "left_rating"), (5, "capture_fps"), (5, "video"), (6, "participant")),
    }
    assert "did you mean right_rating?" in found[1, "rigth_rating"]
    assert "row 4, under another participant" in found[5, "video"]


def test_one_video_may_serve_two_windows_but_not_one_twice():
    assert len(read("video,participant,start", "a.mp4,P1,0", "a.mp4,P1,9").recordings) == 2
    assert set(problems("video,participant", "a.mp4,P1", "copy.mp4,P1")) == {(3, "video")}


def test_a_participant_is_held_out_whole():
    assert set(problems("video,participant,holdout", "a.mp4,P1,yes", "b.mp4,P1,")) == {(3, "holdout")}


def test_ratings_follow_the_scale():
    assert read("video,participant,left_rating", "a.mp4,P1,1.5", scale="tetras").rows[0].left_rating == 1.5


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("2024-02-01", ""),
        ("2024/2/1 09:30", ""),
        ("1 Feb 2024", ""),
        ("01-Feb-24", ""),
        ("01.02.2024", "25.03.2024"),
        ("2/1/24", "3/25/24"),
    ],
)
def test_dates(first, second):
    sheet = read("video,participant,date", f"a.mp4,P1,{first}", f"b.mp4,P2,{second}")
    assert sheet.recordings[0].date == datetime.date(2024, 2, 1)


@pytest.mark.parametrize("text", ["01/02/2024", "Feb 2024", "45323", "2024-13-01", "2024-02-30"])
def test_a_doubtful_date_is_never_guessed(text):
    assert "YYYY-MM-DD" in problems("video,participant,date", f"a.mp4,P1,{text}")[2, "date"]


def test_pose_files_can_stand_for_a_video():
    sheet = read("pose,participant,capture_fps", "clips,P1,60")
    assert (sheet.recordings, sheet.rows[0].poses) == ([], (Path("clips"),))
    Path("clips/0.json").write_text("[]")
    assert read("pose,participant,capture_fps", "clips,P1,60").digests != sheet.digests
    assert "capture_fps" in problems("pose,participant", "clips,P1")[2, "pose"]


def test_an_accelerometer_and_its_side():
    sheet = read("video,participant,accelerometer,accelerometer_side", "a.mp4,P1,clips/0.json,R")
    assert sheet.rows[0].accelerometer_side == "right"
    assert Path("clips/0.json") in sheet.digests
