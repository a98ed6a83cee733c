"""Rating tables as people save them."""

import csv

import numpy as np
import openpyxl
import pytest

from pdscope.core.errors import InputError
from pdscope.scales.items import ITEMS
from pdscope.scales.load import load_ratings

RATINGS = [rating for item in ITEMS.values() for rating in item.ratings]
OWNERS = np.array([[rating in item.ratings for item in ITEMS.values()] for rating in RATINGS])
SPELLINGS = [
    RATINGS,
    [f" MDS-UPDRS {rating.upper()} " for rating in RATINGS],
    [column.lower() for item in ITEMS.values() for column in item.ppmi],
]


def save(path, rows, separator=",", encoding="utf-8"):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        with path.open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=separator).writerows(rows)
    return path


@pytest.mark.parametrize("seed", range(24))
def test_any_mix_of_habits_gives_the_true_items(seed, tmp_path):
    rng = np.random.default_rng(seed)

    def one(*choices):
        return choices[rng.integers(len(choices))]

    truth = np.where(rng.random((8, 65)) < 0.01, np.nan, rng.integers(5, size=(8, 65)))
    form, gap = one("{:.0f}", "{:.1f}", "{:.0f},0", " {:.0f} "), one("", "NA", "-", "101", "ur")
    rows = [[one("Patient ID", "PATNO"), *one(*SPELLINGS)]] + [
        [f"00{at}", *(gap if np.isnan(value) else form.format(value) for value in row)]
        for at, row in enumerate(truth)
    ]
    order = [0, *(1 + rng.permutation(65))]
    rows = [[row[at] for at in order] for row in rows]
    rows = [
        *one([], [["Clinic, 2024"], []]),
        *rows[:3],
        *one([], [[]]),
        *rows[3:],
        *one([], [["Mean", "1.7"]]),
    ]
    path = tmp_path / one("t.csv", "t.txt", "t.xlsx")
    data = load_ratings(save(path, rows, one(",", ";", "\t"), one("utf-8", "utf-8-sig")))
    expected = np.column_stack([truth[:, owned].sum(axis=1) for owned in OWNERS.T])
    np.testing.assert_array_equal(data.values, expected)
    assert data.visits.participant.tolist() == [f"00{at}" for at in range(8)]
    assert data.used.tolist() == np.isfinite(truth).all(axis=1).tolist()


def test_an_id_spelt_two_ways_is_refused(tmp_path):
    rows = [["id", "a1", "a2"], ["P01", 1, 2], ["P02", 1, 2], ["p1", 0, 1]]
    with pytest.raises(InputError, match=r"row 4, column id: 'p1' is spelt 'P01' in row 2 of t\.csv"):
        load_ratings(save(tmp_path / "t.csv", rows))


def test_validation_knows_a_participant_without_leading_zeros(tmp_path):
    training, validation = (
        load_ratings(save(tmp_path / "t.csv", [["id", "a1", "a2"], *([name, 1, 2] for name in names)]))
        for names in (["007", "008"], ["7", "9"])
    )
    assert validation.shares_people_with(training).tolist() == [True, False]


def test_too_many_items_are_refused(tmp_path):
    with pytest.raises(InputError, match="1,001 items, and the limit is 1,000"):
        load_ratings(save(tmp_path / "t.csv", [[f"a_{at}" for at in range(1001)], [1] * 1001]))
