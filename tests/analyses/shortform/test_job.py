import json
import shutil
import subprocess
import sys
from math import comb

import numpy as np
import pytest

from pdscope.analyses.shortform.job import ShortFormJob, gather
from pdscope.core.errors import InputError
from pdscope.report.shortform import shortform_section
from pdscope.study.check import check_study
from pdscope.study.scaffold import create_study
from pdscope.study.settings import Settings

QUICK = {"length": 3, "draws": 100, "folds": 3, "curve_length": 2, "bootstraps": 0, "spearman_sample": 99}


@pytest.fixture(autouse=True)
def _in_a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def job(**settings):
    return ShortFormJob(Settings(recordings=None, shortform=QUICK | settings))


def section(**settings):
    planned = job(**settings)
    planned.check()
    planned.analyse(planned.stored("analysis.json").parent, threads=1)
    return shortform_section(planned, gather(planned.stored("analysis.json")))


def test_the_workflow_builds_the_section_with_sharded_spearman(downloads, tmp_path):
    create_study(tmp_path / "study", demo=False)
    tables = {name: str(downloads / name) for name in ("training", "validation")}
    settings = {"recordings": None, "shortform": QUICK | tables | {"bootstraps": 4, "spearman_shards": 2}}
    (tmp_path / "study/params.yaml").write_text(json.dumps(settings))
    command = [sys.executable, "-m", "snakemake", "--cores", "2", "results/report.html"]
    run = subprocess.run(command, cwd=tmp_path / "study", capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    metrics = json.loads((tmp_path / "study/results/metrics.json").read_text())["shortform"]
    for kind in ("any_item", "remote"):
        assert 0.4 < metrics[kind]["nested_evs"] < metrics[kind]["evs"] < 1
        assert 0.4 < metrics[kind]["validation_evs"] < 1
    results = json.loads((tmp_path / "study/results/shortform/analysis.json").read_text())
    assert results["spread"]["spearman_all"]["subsets"] == comb(50, 3)
    assert results["stability"]["remote"]["samples"] == 4
    assert "Bland–Altman" in (tmp_path / "study/results/report.html").read_text()


def test_without_tables_there_is_nothing_to_publish():
    assert "no rating tables" in gather(None)["reason"]
    assert job().remote_form() is None


def test_a_tiny_questionnaire_whose_names_stay_text(tmp_path):
    names = ["<script>1", "<script>2", "<script>$3$", "<script>4"]
    values = np.random.default_rng(0).integers(0, 4, (6, 4))
    np.savetxt("t.csv", values, "%d", ",", header=",".join(names), comments="")
    found = section(training="t.csv", weights="free", length=2)
    assert "<script>" not in found.body
    assert "&lt;script&gt;" in found.body
    assert "remote" not in found.metrics
    assert "validation_evs" not in found.metrics["any_item"]


def test_keys_follow_content_and_only_the_settings_that_matter(downloads):
    shutil.copytree(downloads / "training", "tables")
    first = job(training="tables", bootstraps=5)
    paths = first.stored("analysis.json"), first.stability(), first.section()
    more = job(training="tables", bootstraps=6)
    assert more.stored("analysis.json") == paths[0]
    assert more.stability() != paths[1]
    assert more.section() != paths[2]
    with next(first.sources["training"].glob("Participant_Status*")).open("a") as status:
        status.write("1,2,Healthy Control\n")
    assert job(training="tables", bootstraps=5).stored("analysis.json") != paths[0]


def test_training_participants_are_kept_out_of_validation(downloads):
    tables = {"training": str(downloads / "training"), "validation": str(downloads / "training")}
    with pytest.raises(InputError, match=r"also in the training data.*same_ids: false"):
        job(**tables).check()
    job(**tables, same_ids=False).check()


def test_check_lists_the_problems_of_both_data_sets(tmp_path):
    for name in ("a", "b"):
        (tmp_path / f"{name}.csv").write_text("4.1,4.2,4.3,4.4,4.5,4.6\n0,0,0,0,0,7\n")
    with pytest.raises(InputError, match=r"(?s)a\.csv, row 2, column 4\.6.*b\.csv, row 2"):
        job(training="a.csv", validation="b.csv").check()


def test_an_unquoted_item_number_is_refused(tmp_path):
    (tmp_path / "params.yaml").write_text("recordings: null\nshortform:\n  include: [1.10]\n")
    with pytest.raises(InputError, match=r"shortform\.include: .*in quotes"):
        check_study()


def test_resampling_that_would_take_weeks_is_refused(downloads):
    long = {"training": str(downloads / "training"), "length": 17}
    job(**long).check()
    with pytest.raises(InputError, match=r"in 203 folds and bootstrap samples.*days.*Lower bootstraps"):
        job(**long, bootstraps=200).check()
