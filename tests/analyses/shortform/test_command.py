import csv
import json
import sys
from math import comb
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from pdscope.analyses.shortform.api import search_short_form
from pdscope.analyses.shortform.forms import Form
from pdscope.analyses.shortform.scoring import score_visits
from pdscope.cli import main
from pdscope.core.errors import InputError
from pdscope.scales.load import load_ratings
from pdscope.scales.options import TableOptions

FACSIMILE = Path(__file__).parents[4] / "shared/data/scales/facsimile_50.csv"


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Standard output; or, with `fails`, the message."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["pdscope", "shortform", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        assert bool(exit.value.code) == fails, exit.value.code
        return exit.value.code if fails else capsys.readouterr().out

    return command


@pytest.mark.skipif(not FACSIMILE.exists(), reason="../shared/data is absent")
def test_known_answer(run):
    found = json.loads(run("search", FACSIMILE, "--items", "SDS_*,STAI_*,AUDIT_*", "--id", "subid", "--json"))
    assert (found["rows_used"], found["subsets_scored"], len(found["best"])) == (4782, 536_878_650, 40)
    assert "remote" not in found
    assert found["best"][2] == {
        "items": ["SDS_1", "SDS_12", "STAI_2", "STAI_5", "STAI_10", "STAI_14", "STAI_20", "AUDIT_3"],
        "evs": pytest.approx(0.92185907, abs=5e-9),
        "slope": pytest.approx(4.75128974, abs=5e-9),
        "intercept": pytest.approx(16.4410998, abs=5e-8),
    }


def test_constraints_and_remote_ranks(run, downloads):
    options = ["--length", 4, "--include", "1.10", "--exclude", "IV,NP2DRES", "--quota", "III=2", "--json"]
    found = json.loads(run("search", downloads / "training", *options, "--top", 5000))
    assert found["subsets_scored"] == len(found["best"]) == comb(18, 2) * 24
    assert found["rows_read"] == found["rows_used"] + sum(found["rows_dropped"].values()) == 1500
    assert len(found["total_items"]) == 50
    assert len(found["remote"]) == found["remote_subsets"] == comb(10, 2) * 24
    assert all(found["best"][form["rank"] - 1]["items"] == form["items"] for form in found["remote"])
    assert all("1.10" in form["items"] and "2.5" not in form["items"] for form in found["best"])
    few = json.loads(run("search", downloads / "training", *options, "--top", 3))
    assert few["remote"] == found["remote"][:3]
    assert (
        json.loads(run("search", downloads / "training", "--length", 2, "--include", "3.3", "--json"))[
            "remote"
        ]
        == []
    )


def test_a_saved_free_form_scores_new_visits_with_intervals(run, downloads):
    options = ["--length", 3, "--weights", "free", "--top", 2, "--validate", "--curve", 2]
    assert "inside participant-grouped folds" in run(
        "search", downloads / "training", *options, "--save", "f.json"
    )
    items = json.loads(Path("f.json").read_text())["items"]
    training, new = load_ratings(downloads / "training"), load_ratings(downloads / "validation")
    model = LinearRegression().fit(training.of(items)[training.used], training.total()[training.used])
    records = json.loads(run("score", downloads / "validation", "--form", "f.json", "--json"))
    estimate, lower, upper = np.array([[r["estimate"], r["lower"], r["upper"]] for r in records], float)[
        new.used
    ].T
    assert estimate == pytest.approx(model.predict(new.of(items)[new.used]), abs=1e-3)
    assert 0.88 < np.mean((lower <= new.total()[new.used]) & (new.total()[new.used] <= upper)) < 0.99


def test_the_published_form_needs_only_its_items_and_leaves_gaps_missing(run):
    Path("v.csv").write_text(
        "id,1.13,2.5,2.10,2.12,3.2,3.4a,3.4b,3.9,4.3\n=a,1,1,1,1,1,2,3,0,0\nb,1,1,1,1,1,2,,0,0\nc,101,0,0,0,0,0,0,0,0\n"
    )
    rows = list(csv.DictReader(run("score", "v.csv").splitlines()))
    assert [
        (r["row"], r["participant"], r["score"], r["estimate"], r["lower"], r["reason"]) for r in rows
    ] == [
        ("2", "'=a", "10.0", "54.29", "", ""),
        ("3", "b", "", "", "", "missing 3.4"),
        ("4", "c", "", "", "", "missing 1.13"),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--length", 25], "126,410,606,437,752 subsets"),
        (["--length", 51], "cannot be chosen from 50"),
        (["--length", 0], "--length: should be greater"),
        (["--include", "1.14"], "'1.14' matches none"),
        (["--include", "1.1", "--exclude", "I"], "1.1 cannot be both"),
        (["--quota", "IV=7"], "No form of 8 items"),
        (["--quota", "IV=some"], "is not a quota"),
        (["--id", "PATN"], "did you mean PATNO"),
        (["--save", "mine.txt"], "is not a short form, so it is left"),
    ],
)
def test_bad_searches_get_one_message(run, downloads, arguments, message):
    Path("mine.txt").write_text("notes")
    assert message in run("search", downloads / "training", *arguments, fails=True)


@pytest.mark.parametrize(("text", "message"), [("{", "not JSON"), ('{"version": 2}', "version: should be 1")])
def test_a_damaged_form_is_refused(run, downloads, text, message):
    Path("f.json").write_text(text)
    assert message in run("score", downloads / "training", "--form", "f.json", fails=True)


def test_scores_of_one_part_say_so(downloads, run):
    run("search", downloads / "training", "--items", "III", "--length", 2, "--save", "f.json")
    _, notes = score_visits(downloads / "validation", Form.load("f.json"), TableOptions())
    assert "The total estimated is that of 18 items of Part III." in notes


def test_the_api_gives_the_commands_result(downloads, run):
    printed = json.loads(run("search", downloads / "training", "--length", 3, "--top", 4, "--json"))
    result = search_short_form(str(downloads / "training"), 3, top=4)
    assert result.as_json() == printed
    assert search_short_form(load_ratings(downloads / "training"), 3, top=4) == result
    frame = result.to_pandas()
    assert frame["kind"].tolist() == ["any_item"] * 4 + ["remote"] * 4
    assert frame["rank"].tolist() == [1, 2, 3, 4, *(form["rank"] for form in printed["remote"])]
    assert frame["items"][0] == result.forms["any_item"].items


def test_a_dataframe_is_read_as_its_csv_would_be(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 4, (60, 6))).add_prefix("a").rename_axis("id")
    frame = frame.astype(float)
    frame.loc[0, "a1"], frame.loc[1, "a2"] = np.nan, 99
    frame.to_csv(tmp_path / "t.csv")
    result = search_short_form(frame, 2, missing=99, validate=True, draws=100)
    assert result == search_short_form(tmp_path / "t.csv", 2, missing=99, validate=True, draws=100)
    assert result.rows_used == 58
    assert {"evs_low", "gap_high"} < set(result.to_pandas())
    data = load_ratings(frame, missing=99)
    assert search_short_form(data, 2).forms["any_item"].missing == ("99",)
    rows = data.to_pandas()
    assert rows["dropped"].isna().tolist() == [False] * 2 + [True] * 58
    assert rows.loc[5, ["participant", "total"]].tolist() == ["5", frame.loc[5].sum()]
    with pytest.raises(InputError, match="DataFrame, row 3, column a2: 99 lies far"):
        load_ratings(frame)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"length": 0}, "length: should be greater"),
        ({"weigths": "free"}, "did you mean weights"),
        ({"include": [1.10]}, "in quotes"),
        ({"threads": 0}, "threads: should be greater"),
        ({"items": "III"}, "already loaded"),
    ],
)
def test_the_api_refuses_bad_options(downloads, options, message):
    with pytest.raises(InputError, match=message):
        search_short_form(load_ratings(downloads / "validation"), **options)
