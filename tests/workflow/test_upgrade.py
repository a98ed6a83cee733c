"""What the release at a14d9ff really wrote still opens. tests/released/README.md says how it was made."""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import pdscope
from pdscope.core.errors import InputError
from pdscope.study.files import PROJECT
from pdscope.study.upgrade import upgrade_study

MODELS = [
    *(f"severity/{name}" for name in ("conv_lstm", "random_forest", "ordinal")),
    *(f"tremor_type/{name}" for name in ("spa_pta", "spa_pta_temporal", "st_gcn", "conv1d")),
    *(f"tremor_type/{name}" for name in ("decision_tree", "svm")),
]


@pytest.fixture
def old(released, tmp_path, monkeypatch):
    """The working directory is a study that the release made."""
    monkeypatch.chdir(shutil.copytree(released / "study", tmp_path / "study"))


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_an_unedited_study_gets_the_stages_of_a_new_one(old):
    params = Path("params.yaml").read_bytes()
    assert Path("dvc.yaml") in upgrade_study()
    assert YAML(typ="safe").load(Path("dvc.yaml")) == YAML(typ="safe").load(PROJECT / "dvc.yaml")
    assert Path("params.yaml").read_bytes() == params
    assert upgrade_study() == []


def test_the_users_edits_stay(old):
    edit("dvc.yaml", "${profile}", "${profile} --cores 3")
    edit("dvc.yaml", "cmd: snakemake", "cmd: /opt/env/bin/snakemake")
    edit("dvc.yaml", "results/pages: {persist: true}", "results/pages: {persist: true, push: false}")
    edit("dvc.yaml", "\nplots:", "  mine:  # my figure\n    cmd: Rscript mine.R\n\nplots:")
    edit("profiles/slurm/config.yaml", "# slurm_account: your-account", "slurm_account: lab  # ours")
    edit("profiles/slurm/config.yaml", "poses: {mem_mb: attempt * 2000", "poses: {mem_mb: 7")
    edit(".gitignore", "!/Snakefile\n", "!/Snakefile\n!/mine.R\n")
    Path("params.yaml").write_text("recordings: null  # none yet\nprofile: default\n")
    upgrade_study()
    stages = YAML().load(Path("dvc.yaml"))["stages"]
    for name in "fingerprint", "severity":
        assert (
            stages[name]["cmd"] == f"/opt/env/bin/snakemake {name} --profile profiles/${{profile}} --cores 3"
        )
    assert {"results/pages": {"persist": True, "push": False}} in stages["measurement"]["outs"]
    assert stages["mine"] == {"cmd": "Rscript mine.R"} and "# my figure" in Path("dvc.yaml").read_text()
    assert "slurm_account: lab  # ours" in Path("profiles/slurm/config.yaml").read_text()
    resources = YAML().load(Path("profiles/slurm/config.yaml"))["set-resources"]
    assert resources["poses"]["mem_mb"] == resources["magnified_poses"]["mem_mb"] == 7
    rules = "".join(file.read_text() for file in PROJECT.glob("workflow/rules/*.smk"))
    assert set(resources) <= set(re.findall(r"rule (\w+):", rules))
    assert {"!/mine.R", "!/results/inputs.json"} < set(Path(".gitignore").read_text().split())
    assert "# none yet" in Path("params.yaml").read_text()
    assert YAML().load(Path("params.yaml"))["severity"] == {}


def test_a_store_that_the_user_kept_out_of_dvc_stays_out_with_the_sheet(old):
    edit("dvc.yaml", "- results/store: {persist: true}", "")
    upgrade_study()
    stages = YAML().load(Path("dvc.yaml"))["stages"].values()
    outs = [path for stage in stages for out in stage["outs"] for path in out]
    assert [path for path in outs if "store" in path or "inputs" in path] == [
        "results/store/fingerprints",
        "results/inputs.json",
    ]


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("\nplots:", "  severity: {cmd: mine}\nplots:", "rename yours"),
        ("cmd: snakemake results/report.html", "cmd: make", "one command"),
        ("stages:", "stages: [", "cannot be upgraded"),
        ("    cmd:", "    meta: {study_version: 3}\n    cmd:", "later pdscope"),
    ],
)
def test_a_study_that_cannot_be_upgraded_is_left_as_it_is(old, before, after, message):
    edit("dvc.yaml", before, after)
    unchanged = contents()
    with pytest.raises(InputError, match=message):
        upgrade_study()
    assert contents() == unchanged


def test_a_study_runs_before_and_after_its_upgrade_and_loses_nothing(released, new_study):
    study = new_study()
    shutil.copytree(released / "study", study.path, dirs_exist_ok=True)
    old = {path.name: path.read_bytes() for path in study.path.glob("results/store/**/*.*")}
    before = study.hands
    study.commit()
    assert study.build("snakemake", "results/measurements.csv")["publish"]
    assert "run `pdscope upgrade`" in study.said
    assert (
        old
        and old.items() <= {p.name: p.read_bytes() for p in study.path.glob("**/superseded/**/*.*")}.items()
    )

    study.run("pdscope", "upgrade")
    jobs = study.build("dvc", "repro")
    assert jobs["shortform_search"] and not jobs["track"] and "upgrade" not in study.said
    assert json.loads(study.run("dvc", "status", "--json").stdout).keys() == {"fingerprint"}
    for hand, row in study.hands.items():
        assert (row["status"], row["rating"]) == (before[hand]["status"], before[hand]["rating"])
    assert float(study.hands["P0", "left"]["frequency_hz"]) == pytest.approx(5, abs=0.15)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_gives_the_releases_probabilities(released, name):
    """The tolerance allows for another processor."""
    found = pdscope.load_model(released / f"{name}.safetensors").predict(released / "study/data/0.mp4")
    expected = json.loads((released / f"{name}.json").read_text())
    assert (
        found.predicts == expected["predicts"] and found.predictions.keys() == expected["predictions"].keys()
    )
    for part, prediction in expected["predictions"].items():
        assert prediction["probabilities"]
        assert found.predictions[part].probabilities == pytest.approx(prediction["probabilities"], abs=0.01)


def test_a_short_form_gives_the_releases_estimates(released, new_study):
    form, table = released / "shortform/form.json", released / "study/data/ratings"
    found = new_study().run("pdscope", "shortform", "score", table, "--form", form).stdout
    expected = list(csv.reader((released / "shortform/estimates.csv").read_text().splitlines()))
    assert len(expected) > 10 and list(csv.reader(found.splitlines())) == expected
