import csv
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from pdscope.core.errors import InputError
from pdscope.scales.items import ITEMS
from pdscope.scales.load import load_ratings
from pdscope.scales.names import rating_named
from pdscope.scales.visits import months

SHARED = Path(__file__).parents[3] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="../shared is absent")
PPMI = {
    rating: column for item in ITEMS.values() for rating, column in zip(item.ratings, item.ppmi, strict=True)
}
TABLES = {
    "I": list(PPMI)[:6],
    "IP": list(PPMI)[6:13],
    "II": list(PPMI)[13:26],
    "III": list(PPMI)[26:59],
    "IV": list(PPMI)[59:],
}


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list({name: None for row in rows for name in row}))
        writer.writeheader()
        writer.writerows(rows)
    return path


def row(table, patno, visit="BL", fill=1, **cells):
    return (
        {"PATNO": patno, "EVENT_ID": visit, "INFODT": "03/2015"}
        | {PPMI[r]: fill for r in TABLES[table]}
        | cells
    )


def download(folder, people=("1",), **tables):
    """A PPMI folder in which every rating is 1, but for the tables given."""
    for name in TABLES:
        write(
            folder / "Motor" / f"Part_{name}_05Sep2023 (1).csv",
            tables.get(name) or [row(name, p) for p in people],
        )
    return folder


def totals(data):
    used = data.visits[data.used]
    return dict(
        zip(zip(used.participant, used.visit, used.state, strict=True), data.total()[data.used], strict=True)
    )


@needs_shared
def test_the_scale_agrees_with_the_code_books():
    with (SHARED / "formats/mds_updrs_map.csv").open() as file:
        book = list(csv.DictReader(file))
    assert [entry["rating"] for entry in book] == list(PPMI)
    for entry in book:
        weargait = "-".join(filter(None, ["MDSUPDRS_" + entry["item"].replace(".", "-"), entry["site"]]))
        assert {rating_named(n) for n in (entry["ppmi_column"], entry["amp_pd_column"], weargait)} == {
            entry["rating"]
        }
        assert rating_named(entry["amp_pd_column"].removeprefix("code_")) is None


@pytest.mark.parametrize(
    ("rating", "spellings"),
    [
        ("1.1", ["1.1", "1_1", "np1cog", "UPD2101", "MDS-UPDRS 1.1", "Q1.1", "I.1", "1.01"]),
        ("1.10", ["1.10", "1_10", "updrs_1_10", "110_Urinary", "1.10 Urinary problems"]),
        ("3.3a", ["3_3_a", "303a_Rigidity_Neck", "3.3 Neck", "UPD2303A"]),
        ("3.3d", ["PN3RIGRL", "NP3RIGRL", "3.3d", "3.3 right leg", "3.3 Rigidity lower right"]),
        ("3.4b", ["3.4b", "3.4L", "3.4 Finger tapping (left)", "mdsupdrs3_4_b"]),
        ("3.8a", ["3.8 Leg agility right", "3.8 right leg"]),
        ("3.17e", ["3_17_e", "3.17 lip/jaw"]),
        ("3.4", ["3.4", "3.4 Finger tapping"]),
        (
            None,
            ["NP4OFFPCT", "NP3TOT", "NP1COG_OL", "NHY", "3.19", "3.4c", "4.3 hours", "3b", "code_upd1101_x"],
        ),
    ],
)
def test_spellings(rating, spellings):
    assert {name: rating_named(name) for name in spellings} == dict.fromkeys(spellings, rating)


def test_sixty_five_ratings_make_fifty_items_and_helpers_stay_out(tmp_path):
    exam = row("III", "1", NP3RIGN=4, NHY=2, NP3TOT=36, DYSKPRES=1)
    exam["PN3RIGRL"] = exam.pop("NP3RIGRL")
    folder = download(tmp_path, III=[exam], IV=[row("IV", "1", NP4OFFNUM=6, NP4OFFDEN=16, NP4OFFPCT=38)])
    write(
        folder / "MDS-UPDRS_Part_II_Motor_Aspects__Online_.csv",
        [{"PATNO": 1} | {PPMI[r] + "_OL": 4 for r in TABLES["II"]}],
    )
    write(folder / "Code_List.csv", [{"ITM_NAME": name, "CODE": 1} for name in PPMI.values()])
    (folder / "Lab.csv").write_bytes(b"PATNO,A,B,C\n1,1.2,3.4,2.1\n\xff\xfe")
    data = load_ratings(folder)
    assert data.items == list(ITEMS)
    assert data.of(["3.3", "3.4", "3.17", "4.3"]).tolist() == [[8, 2, 5, 1]]
    assert totals(data) == {("1", "BL", ""): 68}
    assert ["cohort" in warning for warning in data.warnings] == [True]


def test_every_row_is_accounted_for(tmp_path):
    exams = [
        row("III", "1", PDSTATE="OFF", fill=2),
        row("III", "1", PDSTATE="on"),
        row("III", "1", PDSTATE="ON", fill=3, NP3GAIT=""),
        row("III", "1", fill=""),
        row("III", "2", NP3RIGN=101),
        row("III", "3", NP3RIGN="UR"),
        row("III", "4", NP3FTAPL=""),
        row("III", "5", PDTRTMNT=0),
        row("III", "6"),
    ]
    folder = download(tmp_path, people="1234567", III=exams, IV=[row("IV", p) for p in "123467"])
    status = [
        {"PATNO": p, "COHORT_DEFINITION": "Healthy Control" if p == "6" else "Parkinson's Disease"}
        for p in "1234567"
    ]
    write(folder / "Participant_Status_11Feb2026.csv", status)
    data = load_ratings(folder)
    assert totals(data) == {("1", "BL", "OFF"): 98, ("1", "BL", "ON"): 65}
    assert data.dropped() == {
        "Part III: unable to rate, 101 or UR": 2,
        "repeat of another row for the same visit and state": 1,
        "exam with no ratings": 1,
        "Part III: a rating is missing": 1,
        "Part IV: absent or empty": 1,
        "another cohort: control": 1,
        "Part III: absent or empty": 1,
    }
    assert totals(load_ratings(folder, exams="off")) == {("1", "BL", "OFF"): 98}
    assert totals(load_ratings(folder, exams="on", cohort="all")) == {
        ("1", "BL", "ON"): 65,
        ("6", "BL", ""): 65,
    }
    assert totals(load_ratings(folder, untreated_part_iv="zero"))["5", "BL", "untreated"] == 59
    assert len(totals(load_ratings(folder, items="I,II"))) == 6
    assert totals(load_ratings(folder, items="II", total="III"))["1", "BL", "OFF"] == 66
    with pytest.raises(InputError, match="nobody is in 'swedd'; the cohorts are control, pd"):
        load_ratings(folder, cohort="SWEDD")


def test_legacy_states_and_the_post_dose_file(tmp_path):
    exams = [
        row("III", "1", PAG_NAME="NUPDRS3", ON_OFF_DOSE=1, fill=2),
        row("III", "2", PAG_NAME="NUPDRS3", PDSTATE=3, ON_OFF_DOSE=2),
        row("III", "3", PAG_NAME="NUPDRS3", PD_MED_USE=0),
        row("III", "4", PAG_NAME="NUPDR3OF", ON_OFF_DOSE=2),
        row("III", "5", PAG_NAME="NUPDRDOSE3", PDMEDYN=0, DBSYN=1),
    ]
    folder = download(tmp_path, people="12345", III=exams)
    write(
        folder / "MDS_UPDRS_Part_III__Post_Dose_.csv",
        [row("III", "1.0", "bl", PAG_NAME="NUPDRS3A", fill="0.0")],
    )
    assert list(load_ratings(folder).visits.state) == ["OFF", "OFF", "untreated", "OFF", "", "ON"]
    assert totals(load_ratings(folder))["1", "BL", "ON"] == 32


def test_a_legacy_register_of_cohorts(tmp_path):
    register = [{"PATNO": n, "ENROLL_CAT": name} for n, name in enumerate(("PD", "GENPD", "HC"), 1)]
    write(download(tmp_path, people="1234") / "Patient_Status.csv", register)
    assert load_ratings(tmp_path).dropped() == {"another cohort: control": 1, "another cohort: not listed": 1}
    write(tmp_path / "Participant_Status.csv", [{"PATNO": 3, "COHORT": 1}])
    with pytest.raises(InputError, match="row 4, column ENROLL_CAT: gives another cohort"):
        load_ratings(tmp_path)


def test_the_latest_of_equally_complete_repeats_is_used(tmp_path):
    stamps = {2: "2021-11-02 09:00:00.0", 3: "2021-11-02 10:00:00.0", 4: "2020-12-30 23:00:00.0"}
    data = load_ratings(
        download(tmp_path, II=[row("II", "1", fill=f, LAST_UPDATE=stamp) for f, stamp in stamps.items()])
    )
    assert data.of(["2.1"]).tolist() == [[3]]
    assert any("2 rows repeat a visit" in warning for warning in data.warnings)


def test_doubts_are_warned_of(tmp_path):
    exams = [row("III", "1", PDSTATE="ON", PDTRTMNT=0, NP3TOT=101)]
    warnings = " ".join(
        load_ratings(download(tmp_path, III=exams, II=[row("II", "1", INFODT="06/2015")])).warnings
    )
    assert "row 2, column NP3TOT: differs from the sum" in warnings
    assert "both ON and untreated" in warnings
    assert "dated over a month" in warnings


@pytest.mark.parametrize("value", ["5", "-1", "1.5", "mild", "100", "inf"])
def test_a_bad_value_names_file_row_and_column(tmp_path, value):
    download(tmp_path, people="12", II=[row("II", "1"), row("II", "2", NP2DRES=value)])
    with pytest.raises(InputError, match=rf"Part_II_.*csv, row 3, column NP2DRES: '{value}' is not a rating"):
        load_ratings(tmp_path)


def test_missing_and_rival_files(tmp_path):
    folder = download(tmp_path)
    part_ii = next(folder.rglob("Part_II_*"))
    (folder / "copy.csv").write_bytes(part_ii.read_bytes())
    assert load_ratings(folder).used.sum() == 1
    write(folder / "copy.csv", [row("II", "1", fill=2)])
    with pytest.raises(InputError, match=r"Two files hold Part II: .*Part_II_.* and .*copy\.csv"):
        load_ratings(folder)
    part_ii.unlink()
    next(folder.rglob("Part_IP_*")).unlink()
    with pytest.raises(InputError, match=r"no column for 1\.7, .*1\.13 \(PPMI has Part I in two files"):
        load_ratings(folder)
    assert load_ratings(folder, items="III").total().tolist() == [33]


def test_amp_pd(tmp_path):
    def entry(part, person, visit, fill, **cells):
        stems = [
            f"upd2{part}{int(r[2:].rstrip('abcde')):02}{r.lstrip('0123456789.')}_tail"
            for r in PPMI
            if r[0] == part
        ]
        keys = {"participant_id": person, "GUID": "", "visit_name": visit, "visit_month": "12.0"}
        return keys | {f"code_{stem}": fill for stem in stems} | dict.fromkeys(stems, "Slight") | cells

    state = "upd23b_clinical_state_on_medication"
    for part, name in zip("1234", ("I", "II", "III", "IV"), strict=True):
        rows = [
            entry(part, person, "M12", 1, **{state: "On"} if part == "3" else {})
            for person in ("PP-1", "BF-2")
        ]
        rows += [entry(part, "PP-1", "M12#2", 2, **{state: "Off"})] if part == "3" else []
        write(tmp_path / f"releases_2023_v4release_1027_clinical_MDS_UPDRS_Part_{name}.csv", rows)
        write(
            tmp_path / f"MDS_UPDRS_Part_{name}_dictionary.csv", [{"ColumnName": column} for column in rows[0]]
        )
    write(
        tmp_path / "Demographics.csv",
        [{"participant_id": "PP-1", "visit_name": "M0", "age_at_baseline": 60, "sex": "Female"}],
    )
    groups = {"PP-1": "Case", "BF-2": "Control"}
    write(
        tmp_path / "amp_pd_case_control.csv",
        [{"participant_id": p, "case_control_other_latest": g} for p, g in groups.items()],
    )
    data = load_ratings(tmp_path)
    assert totals(data) == {("PP-1", "M12", "ON"): 65, ("PP-1", "M12", "OFF"): 98}
    assert (data.visits.age[0], data.visits.sex[0]) == (61, "female")
    assert data.shares_people_with(load_ratings(download(tmp_path / "ppmi"))).tolist() == [True, False, True]


def test_part_totals_alone_are_refused(tmp_path):
    path = write(tmp_path / "train.csv", [{"patient_id": 1} | {f"updrs_{part}": 9 for part in range(1, 5)}])
    with pytest.raises(InputError, match="only each part's total"):
        load_ratings(path)


def test_a_wide_table_keeps_1_1_and_1_10_apart(tmp_path):
    cells = {"id": "007"} | dict.fromkeys(ITEMS, 0) | {"1.1": 1, "1.10": 3, "3.3": 17}
    path = write(tmp_path / "wide.csv", [cells])
    assert load_ratings(path).of(["1.1", "1.10", "3.3"]).tolist() == [[1, 3, 17]]
    assert load_ratings(path, items="1.10").total().tolist() == [3]
    book = openpyxl.Workbook()
    for line in (["Clinic export"], [], list(cells), list(cells.values())):
        book.active.append(line)
    book.save(tmp_path / "wide.xlsx")
    assert totals(load_ratings(tmp_path / "wide.xlsx")) == {("007", "", ""): 21}
    for mangled in ("1.1", "1.1.1"):
        (tmp_path / "mangled.csv").write_text(path.read_text().replace(",1.10,", f",{mangled},"))
        with pytest.raises(InputError, match=r"a spreadsheet turns 1\.10 into 1\.1"):
            load_ratings(tmp_path / "mangled.csv")


def test_weargait_with_its_header_on_line_two(tmp_path):
    names = [
        f"MDSUPDRS_{i.number.replace('.', '-')}{site and '-' + site}"
        for i in ITEMS.values()
        for site in i.sites or [""]
    ]
    lines = ["Demographics,,,Clinical", ",".join(["Subject ID", "Age (years)", "3b", *names])]
    lines += [",".join(["NLS1", "70", "ON", *"1" * 65]), ",".join(["NLS2", "-", "OFF", "-", *"1" * 64])]
    (tmp_path / "PD.csv").write_text("\n".join(lines))
    data = load_ratings(tmp_path / "PD.csv")
    assert totals(data) == {("NLS1", "", "ON"): 65}
    assert data.dropped() == {"Part I: a rating is missing": 1}


def test_a_column_map(tmp_path):
    path = write(tmp_path / "redcap.csv", [{"who": "a"} | {f"mc_{n}": n % 5 for n in range(1, 7)}])
    meanings = [{"column": f"mc_{n}", "meaning": f"4.{n}"} for n in range(1, 7)] + [
        {"column": "who", "meaning": "participant"}
    ]
    assert totals(load_ratings(path, columns=str(write(tmp_path / "map.csv", meanings)))) == {
        ("a", "", ""): 11
    }
    write(tmp_path / "map.csv", [{"column": "mc_1", "meaning": "4.7"}])
    with pytest.raises(InputError, match=r"map\.csv, row 2, column meaning: '4\.7' is not a rating"):
        load_ratings(path, columns=str(tmp_path / "map.csv"))


@pytest.mark.parametrize(("groups", "kept"), [(("PD", "HC"), 1), (("treated", "control"), 2)])
def test_controls_are_dropped_but_not_a_control_arm(tmp_path, groups, kept):
    rows = [{"id": group, "group": group} | dict.fromkeys(TABLES["III"], 1) for group in groups]
    assert load_ratings(write(tmp_path / "wide.csv", rows)).used.sum() == kept


def survey(path, **cells):
    rows = [
        {"subid": n, "study": 1, "A_1": n, "A_2": 2, "A_total": n + 2, "B_1": 0.5, "B_2": 1} for n in range(3)
    ]
    return write(path / "survey.csv", [*rows[:2], rows[2] | cells])


def test_another_questionnaire(tmp_path):
    data = load_ratings(survey(tmp_path, B_2="NA"))
    assert (data.mds_updrs, data.items) == (False, ["A_1", "A_2", "B_1", "B_2"])
    assert data.dropped() == {"an answer is missing": 1}
    assert load_ratings(survey(tmp_path), items="a_*").items == ["A_1", "A_2"]
    assert load_ratings(survey(tmp_path), items="B_*", total="A_total").total().tolist() == [2, 3, 4]
    with pytest.raises(InputError, match=r"'C_\*' matches none of"):
        load_ratings(survey(tmp_path), items="A_*,C_*")


def test_survey_numbering_is_not_taken_for_the_mds_updrs(tmp_path):
    names = [f"Q{block}_{n}" for block in (1, 2, 3) for n in range(1, 6)]
    assert load_ratings(write(tmp_path / "survey.csv", [dict.fromkeys(names, 7)])).items == names


def test_cells_that_look_like_item_numbers_are_not_taken_for_a_header(tmp_path):
    (tmp_path / "t.csv").write_text("who,sad,tired\nP101,1.5,2.5\nP102,3.5,1.1\n")
    assert load_ratings(tmp_path / "t.csv").total().tolist() == [4, 4.6]


def test_a_row_of_totals_is_not_a_respondent(tmp_path):
    body = "id,a,b\n" + "p,1,2\n" * 6
    (tmp_path / "t.csv").write_text(body + "Total,6,12\nMean:,1,2\n")
    data = load_ratings(tmp_path / "t.csv")
    assert data.total().tolist() == [3] * 6
    assert "t.csv, row 8: left out as a summary row." in data.warnings
    (tmp_path / "t.csv").write_text(body + "all,6,12\n")
    with pytest.raises(InputError, match="row 8: is the sum of the rows above"):
        load_ratings(tmp_path / "t.csv")


def test_codes_for_no_answer_are_not_added_up(tmp_path):
    with pytest.raises(InputError, match="row 4, column A_2: 99 lies far from the other answers"):
        load_ratings(survey(tmp_path, A_2=99))
    assert load_ratings(survey(tmp_path, A_2="99.0"), missing="99,-9").used.tolist() == [True, True, False]
    with pytest.raises(InputError, match="row 4, column A_2: 6 is outside the range 0 to 4"):
        load_ratings(survey(tmp_path, A_2=6), range=(0, 4))


@pytest.mark.parametrize(
    "dates",
    [("03/2015", "11/2016"), ("Mar-15", "Nov-16"), ("3/1/2015", "11/1/2016"), ("01/03/2015", "01/11/2016"),
     ("2015-03-01 00:00:00", "2016-11-01"), ("01.03.2015", "01.11.2016"), ("02/03/2015", "20/11/2016"),
     ("42064", "42675")],
)  # fmt: skip
def test_dates_as_spreadsheets_rewrite_them(dates):
    assert np.floor(months(dates)).tolist() == [2015 * 12 + 2, 2016 * 12 + 10]


def test_ambiguous_dates_are_unknown():
    assert np.isnan(months(["02/03/2015", "04/05/2016", ""])).all()


@needs_shared
@pytest.mark.parametrize(("state", "complete"), [("off", 12), ("on", 11)])
def test_real_part_iii_tables(state, complete):
    path = SHARED / f"data/scales/ds004998_updrs3_{state}.tsv"
    data = load_ratings(path)
    with path.open() as file:
        stated = np.array([float(line["SUM"] or "nan") for line in csv.DictReader(file, delimiter="\t")])
    assert (len(data.items), len(data.used), data.used.sum()) == (18, 22, complete)
    assert np.array_equal(data.total()[data.used], stated[data.used])
