"""Git and DVC on a study in which every analysis runs. The tests build on each other."""

import csv
import hashlib
import importlib.metadata
import json
import os
import re
import time
from dataclasses import replace

import pytest

DECODING = {"track", "severity_crop", "poses", "magnify"}
TRAINING = {"severity_train", "tremor_type_model", "shortform_analyse"}
RATE = "severity.training.learning_rate"


@pytest.fixture(scope="module")
def study(labelled, tmp_path_factory):
    labelled.run("dvc", "remote", "add", "--default", "shelf", tmp_path_factory.mktemp("remote"))
    labelled.run("dvc", "add", "data")
    jobs = labelled.build("dvc", "repro")
    assert [jobs[rule] for rule in ("track", "severity_crop", "poses", "severity_train")] == [4, 4, 4, 3]
    (labelled.path / "patients.xlsx").touch()
    labelled.commit()
    labelled.run("dvc", "push")
    return labelled


@pytest.fixture(scope="module")
def clone(study, tmp_path_factory):
    clone = replace(study, path=tmp_path_factory.mktemp("clone"))
    clone.run("git", "clone", study.path, ".")
    clone.run("dvc", "pull")
    return clone


def stored(study):
    store = study.path / "results/store"
    return {file.relative_to(store): file.read_bytes() for file in store.rglob("[!.]*.*")}


def test_git_takes_no_patient_data(study):
    tracked = set(study.run("git", "ls-files").stdout.split())
    assert {name for name in tracked if not name.startswith((".", "profiles/"))} == {
        *("Snakefile", "params.yaml", "dvc.yaml", "dvc.lock", "data.dvc", "results/metrics.json")
    }
    for name in "dvc.lock", "data.dvc", "results/metrics.json":
        assert "P0" not in study.read(name) and "0.mp4" not in study.read(name)


def test_the_results_name_the_data_settings_and_libraries_behind_them(study):
    def sha256(name):
        return hashlib.sha256((study.path / name).read_bytes()).hexdigest()

    provenance = study.read("results/report.html").partition('id="provenance"')[2]
    assert sha256("data/recordings.csv") in provenance and "epochs: 1\n" in provenance
    assert all(importlib.metadata.version(name) in provenance for name in ("torch", "mediapipe", "dvc"))
    assert study.hands["P0", "left"]["video_sha256"] == sha256("data/0.mp4")


def test_a_fresh_clone_has_every_product_and_nothing_to_do(study, clone):
    assert stored(clone) == stored(study)
    for pattern in [
        *("tracks/*.npz", "clips/*.safetensors", "poses/*.npz", "severity/folds/*.json"),
        *("severity/conv_lstm/*/2.safetensors", "severity/conv_lstm/*/2.json", "severity/analysis/*/*.json"),
        *("tremor_type/models/*/*/folds.json", "tremor_type/models/*/*/*.safetensors", "shortform/*/top.csv"),
    ]:
        assert any(name.match(pattern) for name in stored(clone)), pattern
    for direction in 1, -1:  # so that each file is once newer, and once older, than each other
        for place, file in enumerate(sorted((clone.path / "results").rglob("*"))):
            os.utime(file, (time.time() - 3600 + direction * place,) * 2)
        assert clone.build() == {}
    assert clone.results() == study.results()


def test_an_experiment_on_the_learning_rate_decodes_no_video_and_can_be_compared(clone):
    jobs = clone.build("dvc", "exp", "run", "-S", f"{RATE}=0.01")
    assert jobs["severity_train"] == 3
    assert not jobs.keys() & {*DECODING, "measure", "tremor_type_model", "shortform_analyse"}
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
        plan = study.run("snakemake", "--dry-run").stdout
        jobs = re.findall(
            r"^rule (\w+):\n(?:    (?!wildcards).*\n)*(?:    wildcards: batch=(\d+))?", plan, re.M
        )
        return {rule: size for rule, size in jobs if rule in {*DECODING, *TRAINING}}

    sheet = study.path / "data/recordings.csv"
    (study.path / "data/0.mp4").rename(study.path / "data/moved.mp4")
    assert planned("0.mp4", "moved.mp4") == {}
    assert planned("P1,2,0", "P1,2,1").keys() == {"severity_train"}
    film(study.path / "data/new.mp4", 9, 6)
    added = planned("moved.mp4", "new.mp4,P9,1,0,PT\nmoved.mp4")
    assert [added[rule] for rule in ("track", "severity_crop", "poses")] == ["1"] * 3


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
    assert clone.run("dvc", "list", "--recursive", ".", "results/store/magnified").stdout.count(".mp4") == 4
