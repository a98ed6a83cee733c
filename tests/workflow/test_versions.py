"""Git and DVC on a study in which every analysis runs. A test that changes it works in a copy."""

import csv
import hashlib
import importlib.metadata
import json
import os
import re
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

DECODING = {"track", "frame", "severity_crop", "poses", "magnified_poses", "magnify"}
TRAINING = {"severity_train", "severity_baseline", "tremor_type_train", "shortform_search"}
RATE = "severity.training.learning_rate"
STAGES = "measurement", "poses", "severity", "tremor_type", "shortform", "report"

DUE = """
import json
from pdscope.study.plan import Plan
print(json.dumps([step.rule for step in Plan.checked().steps.values() if not step.product.path.exists()]))
"""


@pytest.fixture(scope="module")
def built(labelled, tmp_path_factory):
    labelled.run("dvc", "remote", "add", "--default", "shelf", tmp_path_factory.mktemp("remote"))
    labelled.run("dvc", "add", "data")
    jobs = labelled.build("dvc", "repro")
    assert [jobs[rule] for rule in ("track", "severity_crop", "magnified_poses")] == [4, 4, 4]
    assert jobs["severity_train"] == 3
    (labelled.path / "patients.xlsx").touch()
    labelled.commit()
    labelled.run("dvc", "push")
    return labelled


@pytest.fixture
def study(built, tmp_path):
    return built.copy(tmp_path)


@pytest.fixture
def clone(built, tmp_path_factory):
    clone = replace(built, path=tmp_path_factory.mktemp("clone"))
    clone.run("git", "clone", built.path, ".")
    clone.run("dvc", "pull")
    return clone


def due(study):
    """How many steps each rule has yet to run."""
    return Counter(json.loads(study.run(sys.executable, "-c", DUE).stdout))


def blamed(study):
    return json.loads(study.run("dvc", "status", "--json").stdout).keys() - {"fingerprint"}


def stored(study):
    store = study.path / "results/store"
    return {file.relative_to(store): file.read_bytes() for file in store.rglob("[!.]*.*")}


def test_git_takes_no_patient_data(study):
    tracked = set(study.run("git", "ls-files").stdout.split())
    written = {"dvc.lock", "data.dvc", "results/metrics.json", "results/inputs.json"}
    shown = {name for name in tracked if not name.startswith((".", "profiles/"))}
    assert shown == {"Snakefile", "params.yaml", "dvc.yaml", *written}
    for name in written:
        assert "P0" not in study.read(name) and "0.mp4" not in study.read(name)


def test_the_results_name_the_data_settings_and_libraries_behind_them(study):
    def sha256(name):
        return hashlib.sha256((study.path / name).read_bytes()).hexdigest()

    provenance = study.read("results/report.html").partition('id="provenance"')[2]
    assert sha256("data/recordings.csv") in provenance and "epochs: 1\n" in provenance
    assert all(importlib.metadata.version(name) in provenance for name in ("torch", "mediapipe", "dvc"))
    assert study.hands["P0", "left"]["video_sha256"] == sha256("data/0.mp4")


def test_a_fresh_clone_has_every_product_and_nothing_to_do(built, clone):
    assert stored(clone) == stored(built)
    for pattern in [
        *("track/*.npz", "severity_crop/*.safetensors", "magnified_poses/*.npz", "severity_folds/*.json"),
        *("severity_train/*/2.safetensors", "severity_train/*/2.json", "severity_statistics/*/*.json"),
        *("tremor_type_folds/*.json", "tremor_type_train/*/*.safetensors", "shortform_search/*/top.csv"),
    ]:
        assert any(name.match(pattern) for name in stored(clone)), pattern
    for direction in 1, -1:  # so that each file is once newer, and once older, than each other
        for place, file in enumerate(sorted((clone.path / "results").rglob("*"))):
            os.utime(file, (time.time() - 3600 + direction * place,) * 2)
        assert clone.build() == {}
    assert clone.results() == built.results()
    assert not blamed(clone)


def test_a_template_and_a_colour_are_only_drawn_again(study):
    study.edit("report/templates/style.css", "--link: #", "--spare: red; --link: #")
    study.edit("report/html.py", "#0072b2", "#0072b3")
    jobs = study.build("dvc", "repro")
    assert jobs["page"] == 4 and not jobs.keys() & {*DECODING, *TRAINING, "measure"}
    assert all(mark in study.read("results/report.html") for mark in ("--spare: red", "#0072b3"))


@pytest.mark.parametrize(
    ("analysis", "trained"),
    [
        ("cohort", set()),
        ("severity", {"severity_train", "severity_crop"}),
        ("tremor_type", {"tremor_type_train"}),
        ("shortform", {"shortform_search"}),
    ],
)
def test_an_edit_to_all_of_an_analysis_decodes_and_trains_nothing_for_another(study, analysis, trained):
    for file in study.source(f"analyses/{analysis}").glob("*.py"):
        file.write_text(file.read_text(encoding="utf-8") + "\nassert True\n", encoding="utf-8")
    rules = due(study).keys()
    assert rules and rules & {*DECODING, *TRAINING} == trained


def test_all_the_code_that_a_step_runs_is_in_its_key(study):
    printed = study.run(sys.executable, Path(__file__).with_name("trace_steps.py")).stdout
    steps = json.loads(printed.splitlines()[-1])
    assert steps["Track"]["ran"] > 20 and len(steps) > 15
    assert {name: each["unkeyed"] for name, each in steps.items() if each["unkeyed"]} == {}


def test_each_stage_answers_for_its_own_settings_and_runs_alone(study):
    edges = set(re.findall(r'"(\w+)" -> "(\w+)"', study.run("dvc", "dag", "--dot").stdout))
    assert {to for origin, to in edges if origin == "fingerprint"} == set(STAGES)
    assert {origin for origin, to in edges if to == "severity"} == {"fingerprint", "measurement", "poses"}
    study.set(shortform={"length": 2})
    assert blamed(study) == {"shortform"}
    study.set(severity={"bootstraps": 200})
    jobs = study.build("dvc", "repro", "severity")
    assert jobs.keys() - {"publish"} == {"severity_statistics", "severity_section"}
    assert blamed(study) == {"shortform", "report"}
    jobs = study.build("dvc", "repro")
    assert jobs["shortform_search"] and not [rule for rule in jobs if rule.startswith("severity")]
    assert not blamed(study)


def test_a_push_carries_no_superseded_product_and_prune_deletes_them(study):
    def versioned():
        return set(study.run("dvc", "list", "--recursive", ".", "results/store/shortform").stdout.split())

    before = versioned()
    study.set(shortform={"length": 2})
    study.build("dvc", "repro")
    old = {name for name in before if name.startswith("shortform_search")}
    assert old and not old & versioned() and len(versioned()) == len(before)
    assert "superseded" not in study.read("dvc.lock")
    kept = stored(study).keys()
    assert (
        "Would delete" in study.run("pdscope", "prune", "--dry-run").stdout and stored(study).keys() == kept
    )
    study.run("pdscope", "prune")
    assert stored(study).keys() == {name for name in kept if name.parts[0] != "superseded"} < kept
    assert study.build() == {}


def test_an_experiment_on_the_learning_rate_decodes_no_video_and_can_be_compared(clone):
    jobs = clone.build("dvc", "exp", "run", "-S", f"{RATE}=0.01")
    assert jobs["severity_train"] == 3
    assert not jobs.keys() & {*DECODING, "measure", "tremor_type_train", "shortform_search"}
    changed = json.loads(clone.run("dvc", "params", "diff", "--json").stdout)["params.yaml"]
    assert {name: each["new"] for name, each in changed.items()} == {RATE: 0.01}
    rows = csv.DictReader(clone.run("dvc", "exp", "show", "--csv").stdout.splitlines())
    assert {row[RATE] for row in rows} == {"0.0006", "0.01"}
    done = clone.run("dvc", "plots", "diff", "--json")
    plots = json.loads(done.stdout)
    assert "errors" not in plots and len(plots["data"]) == 6
    points = plots["data"]["results/plots/severity_learning.json"][0]["content"]["data"]["values"]
    losses = {point["rev"]: point["loss"] for point in points}
    assert losses["HEAD"] != losses["workspace"]


def test_moving_rerating_and_adding_a_video_plan_only_what_they_must(study, film):
    def planned(old, new):
        sheet.write_text(sheet.read_text().replace(old, new))
        return {rule: count for rule, count in due(study).items() if rule in {*DECODING, *TRAINING}}

    sheet = study.path / "data/recordings.csv"
    (study.path / "data/0.mp4").rename(study.path / "data/moved.mp4")
    assert planned("0.mp4", "moved.mp4") == {}
    assert planned("P1,2,0", "P1,2,1").keys() == {"severity_train"}
    film(study.path / "data/new.mp4", 9, 6)
    added = planned("moved.mp4", "new.mp4,P9,1,0,PT\nmoved.mp4")
    assert [added[rule] for rule in ("track", "severity_crop", "magnified_poses")] == [1] * 3


@pytest.mark.slow
def test_a_clean_run_on_one_core_gives_the_same_results(clone, tmp_path):
    clean = clone.unbuilt_copy(tmp_path / "clean")
    clean.build("snakemake", "--cores", "1")
    assert clean.results() == clone.results()


@pytest.mark.slow
def test_magnified_videos_are_versioned_on_request(clone):
    clone.set(tremor_type={"keep_magnified": True})
    jobs = clone.build("dvc", "repro")
    assert {rule: jobs[rule] for rule in jobs.keys() & DECODING} == {"magnify": 4}
    assert clone.run("dvc", "list", "--recursive", ".", "results/store/tremor_type").stdout.count(".mp4") == 4
