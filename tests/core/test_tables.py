import csv
import datetime
import io
from contextlib import suppress

import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pdscope.core import tables
from pdscope.core.problems import Problems
from pdscope.core.tables import csv_text, read_table


def read(tmp_path, content):
    path = tmp_path / "table.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path, lambda name: name in {"id", "size"})


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ('id,size\n007,"1,5"\nb,2\n', [2, 3]),
        ("\ufeffid;size\r\n007;1,5\r\nb;2", [2, 3]),
        ("id\tsize\r007\t1,5\rb\t2\r", [2, 3]),
        ("sep=;\nSizes, by id, in cm, 2024\n\n id ; size\n007 ;\xa01,5\n;\nb;2;;\n", [5, 7]),
        ('id,size\n007,"1,5"\nid,size\nb,2\n', [2, 4]),
    ],
)
def test_every_way_of_saving_gives_the_same_rows_with_their_true_numbers(tmp_path, text, numbers):
    table = read(tmp_path, text)
    assert (table.columns, table.rows) == (["id", "size"], [["007", "1,5"], ["b", "2"]])
    assert table.row_numbers == numbers


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n\n", "is empty"),
        ("id,size\né,1".encode("cp1252"), "CSV UTF-8"),
        ("id,size\na,1,5\n", "row 2: has more cells"),
        ("id,size,size\n", "row 1, column size: appears more than once"),
        ('id,size\na,"1\nb,2\n', "row 2: has a quotation mark"),
        ('id,size\na,"1\n' + "b,2\n" * 40_000, "quotation mark"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_table_that_would_be_misread_is_refused(tmp_path, content, message):
    with pytest.raises(Problems, match=message):
        read(tmp_path, content)


def test_a_workbook_reads_as_its_author_saw_it(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "on", "this", "study"])
    sheet = book.create_sheet()
    sheet["B3"], sheet["C3"], sheet["D3"] = "id", "day", "start"
    sheet["B4"], sheet["C4"], sheet["D4"] = 7, datetime.datetime(2024, 2, 1), datetime.time(0, 12)
    sheet["B4"].number_format, sheet["D4"].number_format = "000", "h:mm"
    book.save(tmp_path / "table.XLSX")
    table = read_table(tmp_path / "table.XLSX", lambda name: name == "id")
    assert (table.rows, table.row_numbers) == ([["", "007", "2024-02-01", "0:12"]], [4])


def test_a_comma_before_three_digits_is_decimal_only_beside_semicolons(tmp_path):
    assert read(tmp_path, "id;size\n").number("1,250") == 1.25
    with pytest.raises(ValueError, match="ambiguous"):
        read(tmp_path, "id,size\n").number("1,250")


@settings(derandomize=True, deadline=None)
@given(st.text(st.sampled_from('=+-@a1 \t\r\n",;')))
def test_written_text_stays_one_cell_and_is_never_a_formula(text):
    _, row = csv.reader(io.StringIO(csv_text(["a", "b", "c"], [[text, -1.5, float("nan")]]), newline=""))
    assert row[1:] == ["-1.5", ""]
    assert row[0].removeprefix("'") == text.replace("\r", "\n")
    assert not row[0].lstrip().startswith(("=", "+", "-", "@"))


seeded = settings(
    derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


@seeded
@given(
    st.lists(
        st.lists(st.text('a1é ,;\t|"\n', max_size=6).map(str.strip), min_size=2, max_size=2), max_size=5
    ),
    st.sampled_from(",;\t|"),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path, rows, separator):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([["id", "size"], *rows])
    assert read(tmp_path, text.getvalue()).rows == [row for row in rows if any(row)]


@seeded
@given(st.binary(max_size=40) | st.text('id,;"\n\r\0size', max_size=40))
def test_any_bytes_give_even_rows_or_a_problem(tmp_path, content):
    with suppress(Problems):
        table = read(tmp_path, content)
        assert all(len(row) == len(table.columns) for row in table.rows)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_damaged_workbook_is_read_right_or_refused(tmp_path):
    path, rng = workbook(tmp_path / "t.xlsx", a=[["id", "size"], ["b", 2]]), np.random.default_rng(0)
    whole = path.read_bytes()
    for at in rng.integers(len(whole), size=150):
        path.write_bytes(whole[:at] + rng.bytes(2) + whole[at + 2 :])
        with suppress(Problems):
            assert read_table(path).rows == [["b", "2"]]


def test_a_second_worksheet_of_rows_is_not_passed_over(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Kiel=[["id", "size"], ["a", 1]], York=[["id", "size"], ["b", 2]])
    with pytest.raises(Problems, match="worksheets 'Kiel' and 'York'"):
        read_table(path, lambda name: name in {"id", "size"})


def test_a_table_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    with (tmp_path / "t.csv").open("wb") as sparse:
        sparse.truncate(3 * 10**9)
    with pytest.raises(Problems, match="is 3,000 MB, and the limit for a table is 200 MB"):
        read_table(tmp_path / "t.csv")
    monkeypatch.setattr(tables, "LARGEST_UNPACKED_MB", 1)
    with pytest.raises(Problems, match="MB unpacked"):
        read_table(workbook(tmp_path / "t.xlsx", a=[[f"{row:30000}"] for row in range(99)]))
