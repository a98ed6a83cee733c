import csv
import datetime
from pathlib import Path

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pdscope.core import cells
from pdscope.core.problems import Problems
from pdscope.sheet import reader as sheets
from pdscope.sheet.reader import COLUMNS, read_sheet, recordings_of
from pdscope.synthetic import cohort

seeded = settings(
    derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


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


@pytest.mark.parametrize(
    "ratings", ["Rating L,Rating (right)", "LH score,RH score", "Left hand rating,Rating (R hand)"]
)
def test_a_clinic_s_own_headers_are_used(ratings):
    sheet = read(
        f"Patient ID,Video,{ratings},Dx,Meds (ON/OFF),Date of visit", "P1,a.mp4,2,1,PD,OFF,2024-03-05"
    )
    (row,) = sheet.recordings
    assert (row.left_rating, row.right_rating, row.diagnosis, row.medication) == (2, 1, "PT", "off")
    assert (row.date, sheet.ignored_columns) == (datetime.date(2024, 3, 5), [])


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


@pytest.mark.parametrize(
    "text",
    [
        "01/02/2024",
        "Thu 01/02/2024",
        "1/2-2024",
        "240201",
        "24-02-01",
        "Feb 2024",
        "45323",
        "2024-13-01",
        "2024-02-30",
    ],
)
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


@settings(seeded, max_examples=300)
@given(
    st.lists(st.dates(datetime.date(1990, 1, 1), datetime.date(2035, 1, 1)), min_size=1, max_size=3),
    st.sampled_from(
        [
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d.%m.%y",
            "%m-%d-%y",
            "%d-%m-%y",
            "%Y%m%d",
            "%d%m%Y",
            "%y%m%d",
            "%Y.%m.%d",
            "%a %d/%m/%Y",
            "%d %B %Y",
            "%b %d, %Y",
            "%d-%b-%y",
            "%m/%d/%Y 09:30",
            "%Y-%m-%dT09:30:00Z",
        ]
    ),
)
def test_a_date_is_right_or_refused(days, spelling):
    texts = [day.strftime(spelling) for day in days]
    for day, text in zip(days, texts, strict=True):
        try:
            assert cells.date(text, cells.day_comes_first(texts)) == day
        except ValueError as refusal:
            assert "YYYY-MM-DD" in str(refusal)
            assert not spelling.startswith("%Y") and "%b" not in spelling.lower()


CLEAN = [
    ["video", "participant", "task", "start", "left_rating", "diagnosis", "medication", "date"],
    ["a.mp4", "007", "rest", "12.5", "2", "PT", "off", "2024-02-01"],
    ["clips/c.mp4", "Zoë, 2", "postural", "", "0", "ET", "on", "2024-03-25"],
]


@seeded
@given(
    st.sampled_from([",", ";", "\t", "xlsx"]),
    st.permutations(range(8)),
    st.sampled_from([str, str.upper, str.title, " {}\xa0".format]),
    st.sampled_from([[], [["Tremor study, 2024"], []]]),
    st.sampled_from([[], [[]], [[], ["Total", "2"]]]),
    st.sampled_from(["12.5", "12,5", "0:12.5", "12.5 s"]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_any_mix_of_habits_gives_the_clean_sheet(separator, order, spelt, above, below, start, encoding):
    def saved(rows, separator):
        if separator == "xlsx":
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append(row)
            book.save(path := Path("sheet.xlsx"))
        else:
            with (path := Path("sheet.csv")).open("w", encoding=encoding, newline="") as file:
                csv.writer(file, delimiter=separator).writerows(rows)
        return [row.model_dump(exclude={"row", "video"}) for row in read_sheet(path).rows]

    rows = [[spelt(start if cell == "12.5" else cell) for cell in row] for row in CLEAN]
    rows[1][1], rows[2][1] = CLEAN[1][1], CLEAN[2][1]
    assert saved([*above, *([row[at] for at in order] for row in rows), *below], separator) == saved(
        CLEAN, ","
    )


@settings(seeded, max_examples=300)
@given(
    st.sampled_from(COLUMNS),
    st.text(st.sampled_from("0129.,:;-/ e~\\\0²٣é"), max_size=12)
    | st.sampled_from(["1e999", "9" * 400, ".."]),
)
def test_any_cell_gives_a_value_or_a_problem_with_its_row(column, text):
    row = {"video": "a.mp4", "participant": "P1", column: f'"{text}"'}
    try:
        assert len(read(",".join(row), ",".join(row.values())).rows) == 1
    except Problems as found:
        assert {problem.row for problem in found.problems} == {2}


@pytest.mark.parametrize("typed", ["c.mp4", "c", "C.MP4", "Clips\\c"])
def test_a_video_is_found_by_its_name_alone(typed):
    assert read("video,participant", f"{typed},P1").rows[0].path == Path("clips/c.mp4")


def test_a_video_that_could_be_another_is_not_guessed():
    Path("c.mov").write_text("another")
    found = problems("video,participant", "c,P1", "visit2/a.mp4,P2", "b.mov,P3")
    assert "could be c.mov or clips/c.mp4" in found[2, "video"]
    assert "there is no file visit2/a.mp4" in found[3, "video"]
    assert "did you mean b.mp4?" in found[4, "video"]


@pytest.mark.parametrize("box", ["", "1 0 100 200", "0 0 400 200"])
def test_only_boxes_apart_let_two_participants_share_a_video(box):
    first = "video,participant,box", "a.mp4,P1,0 0 100 200"
    assert "another participant" in problems(*first, f"copy.mp4,P2,{box}")[3, "video"]
    assert len(read(*first, "a.mp4,P2,90 0 100 200").rows) == 2


def test_an_id_that_a_spreadsheet_changed_is_refused():
    found = problems("video,participant", "a.mp4,007", "b.mp4,7", "c,1.23457E+11")
    assert "is spelt '007' in row 2" in found[3, "participant"]
    assert "rounded" in found[4, "participant"]


def test_initials_are_not_taken_for_a_summary_row():
    assert [row.participant for row in read("participant,video", "SD,a", "Total,1").rows] == ["SD"]


def test_one_fault_in_many_rows_is_one_line():
    with pytest.raises(Problems, match=r"row 2, column video: must be given \(also in rows 3-4, 6\)$"):
        read("video,participant", ",P1", ",P2", ",P3", "a.mp4,P4", ",P5")


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(sheets, "MOST_ROWS", 1)
    assert "the limit is 1" in problems("video,participant", "a.mp4,P1", "b.mp4,P2")[None, None]


def test_visits_and_sites_do_not_split_by_letter_case():
    rows = read(
        "video,participant,visit,site", "a,P1,Month 3,Kiel", "b,P1,month  3,KIEL.", "c,P1,-1,York"
    ).rows
    assert [(row.visit, row.site) for row in rows] == [*[("Month 3", "Kiel")] * 2, ("-1", "York")]


def test_planned_rows_give_the_recordings_of_their_sheet():
    planned, folder = cohort.plan(participants=9), Path("demo")
    before = recordings_of([each.row for each in planned], folder)
    assert not folder.exists()
    (folder / "videos").mkdir(parents=True)
    for each in planned:
        (folder / each.video).write_text(each.name)
    cohort.write_sheet(planned, folder / "recordings.csv")
    assert before == read_sheet(folder / "recordings.csv").rows


def test_a_sheet_converts_to_pandas():
    frame = read("video,participant,start,left_rating", "a.mp4,007,0:02,3", "b.mp4,P2,,").to_pandas()
    assert frame.loc[2, ["participant", "start", "left_rating"]].tolist() == ["007", 2, 3]
    assert frame["left_rating"].isna().tolist() == [False, True]
    assert read("video,participant").to_pandas().empty
