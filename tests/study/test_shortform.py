import json
import shutil
import subprocess
import sys
from math import comb

import numpy as np
import pytest

from pdscope.core.errors import InputError
from pdscope.report.section import Section
from pdscope.study.analysis import Study
from pdscope.study.code import reachable
from pdscope.study.plan import Plan, Settings
from pdscope.study.scaffold import create_study
from pdscope.study.steps import shortform
from pdscope.synthetic.rating_tables import Design, write_download

QUICK = {"length": 3, "draws": 100, "folds": 3, "curve_length": 2, "bootstraps": 0, "spearman_sample": 99}


@pytest.fixture(autouse=True)
def _in_a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ratings")
    write_download(folder / "training", Design(rows=1500, complete=700), seed=4)
    write_download(folder / "validation", Design(620, 600, first_id=9000, controls=0, early=False), seed=4)
    return folder


def planned(**settings):
    return shortform.ShortForm(Study(Settings(recordings=None, shortform=QUICK | settings)))


def run(step):
    """Run a step that writes a folder, after those that it reads, and as a job would get it."""
    for each in step.upstream.values():
        run(each)
    step.product.path.mkdir(parents=True)
    type(step).model_validate_json(step.model_dump_json()).run(step.product.path, threads=1)
    return step.product.path


def section(**settings):
    return Section.model_validate_json((run(planned(**settings).section) / "section.json").read_bytes())


def keys(**settings):
    last = planned(**settings).section
    return {step.rule.removeprefix("shortform_"): step.key for step in (last, *last.upstream.values())}


def test_the_workflow_builds_the_section_with_sharded_spearman(downloads, tmp_path):
    create_study(tmp_path / "study", demo=False)
    tables = {name: str(downloads / name) for name in ("training", "validation")}
    settings = {"recordings": None, "shortform": QUICK | tables | {"bootstraps": 4, "spearman_shards": 2}}
    (tmp_path / "study/params.yaml").write_text(json.dumps(settings))
    command = [sys.executable, "-m", "snakemake", "--cores", "2", "results/report.html"]
    done = subprocess.run(command, cwd=tmp_path / "study", capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    metrics = json.loads((tmp_path / "study/results/metrics.json").read_text())["shortform"]
    for kind in ("any_item", "remote"):
        assert 0.4 < metrics[kind]["nested_evs"] < metrics[kind]["evs"] < 1
        assert 0.4 < metrics[kind]["validation_evs"] < 1
    results = json.loads((tmp_path / "study/results/shortform/analysis.json").read_text())
    assert results["spread"]["spearman_all"]["subsets"] == comb(50, 3)
    assert results["stability"]["remote"]["samples"] == 4
    assert "Bland–Altman" in (tmp_path / "study/results/report.html").read_text()


def test_without_tables_there_is_nothing_to_publish():
    assert "shortform.training" in section().needs
    published = {name: file for name, file in planned().published.items() if file}
    assert list(published) == ["shortform/analysis.json"]
    assert "no rating tables" in published["shortform/analysis.json"].path.read_text()


def test_a_tiny_questionnaire_whose_names_stay_text(tmp_path):
    names = ["<script>1", "<script>2", "<script>$3$", "<script>4"]
    values = np.random.default_rng(0).integers(0, 4, (6, 4))
    np.savetxt("t.csv", values, "%d", ",", header=",".join(names), comments="")
    found = section(training="t.csv", weights="free", length=2)
    assert "<script>" not in found.body
    assert "&lt;script&gt;" in found.body
    assert "remote" not in found.metrics
    assert "validation_evs" not in found.metrics["any_item"]


@pytest.mark.parametrize(
    ("change", "redone"),
    [
        ({"bootstraps": 6}, "stability section"),
        ({"spearman_shards": 3}, "spearman section"),
        ({"top": 7, "folds": 5, "curve_length": 1}, "search section"),
        ({"seed": 2}, "search stability section"),
        ({"exams": "off"}, "search stability spearman section"),
    ],
)
def test_keys_follow_only_the_settings_that_matter(downloads, change, redone):
    settings = {"training": str(downloads / "training"), "bootstraps": 5, "spearman_shards": 2}
    before, after = keys(**settings), keys(**settings | change)
    assert {rule for rule in before if before[rule] != after[rule]} == set(redone.split())


def test_keys_follow_the_tables_content(downloads, tmp_path):
    shutil.copytree(downloads / "training", "tables")
    before = keys(training="tables")
    with next(tmp_path.glob("tables/Participant_Status*")).open("a") as status:
        status.write("1,2,Healthy Control\n")
    assert keys(training="tables")["search"] != before["search"]


def test_a_table_added_after_planning_is_not_read_under_the_old_key(downloads, tmp_path):
    shutil.copytree(downloads / "training", "tables")
    step = planned(training="tables").section
    (tmp_path / "tables/Age_at_visit.csv").write_text("PATNO,EVENT_ID,AGE_AT_VISIT\n3001,BL,60\n")
    with pytest.raises(InputError, match="changed while the workflow ran"):
        run(step)


@pytest.mark.parametrize("step", ["Search", "Stability", "SpearmanShard"])
def test_a_search_reaches_no_report_code(step):
    modules = {module for module, _ in reachable(shortform.__name__, step)}
    assert "pdscope.analyses.shortform.kernel" in modules
    assert not [module for module in modules if module.startswith("pdscope.report")]


def test_unchanged_tables_are_read_once_for_checking(downloads, monkeypatch):
    settings = {"training": str(downloads / "training"), "include": ["3.3"]}
    planned(**settings).check()
    monkeypatch.setattr(shortform, "load_dataset", None)
    assert planned(**settings).summary() == "700 of 1,500 training assessments can be used"
    assert planned(**settings).published["shortform/remote.json"] is None


def test_training_participants_are_kept_out_of_validation(downloads):
    tables = {"training": str(downloads / "training"), "validation": str(downloads / "training")}
    with pytest.raises(InputError, match=r"also in the training data.*same_ids: false"):
        planned(**tables).check()
    planned(**tables, same_ids=False).check()


def test_check_lists_the_problems_of_both_data_sets(tmp_path):
    for name in ("a", "b"):
        (tmp_path / f"{name}.csv").write_text("4.1,4.2,4.3,4.4,4.5,4.6\n0,0,0,0,0,7\n")
    with pytest.raises(InputError, match=r"(?s)a\.csv, row 2, column 4\.6.*b\.csv, row 2"):
        planned(training="a.csv", validation="b.csv").check()


def test_an_unquoted_item_number_is_refused(tmp_path):
    (tmp_path / "params.yaml").write_text("recordings: null\nshortform:\n  include: [1.10]\n")
    with pytest.raises(InputError, match=r"shortform\.include: .*in quotes"):
        Plan.checked()


def test_resampling_that_would_take_weeks_is_refused(downloads):
    long = {"training": str(downloads / "training"), "length": 17}
    planned(**long).check()
    with pytest.raises(InputError, match=r"in 203 folds and bootstrap samples.*days.*Lower bootstraps"):
        planned(**long, bootstraps=200).check()
