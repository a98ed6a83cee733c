"""`make test-slurm`: the Slurm profile on a real, private Slurm, which ./with-slurm starts."""

import os
import re

import pytest

pytestmark = [
    pytest.mark.optional,
    pytest.mark.skipif("PDSCOPE_PRIVATE_SLURM" not in os.environ, reason="run by `make test-slurm`"),
]

# Fails the first time that it runs in a cluster job, as a lost node would.
FAULT = """
import os
if "SLURM_JOB_ID" in os.environ and not os.path.exists("failed-once"):
    open("failed-once", "w").close()
    os._exit(1)
"""


def test_one_setting_sends_dvc_to_slurm_and_the_results_are_a_local_runs(labelled, tmp_path):
    with labelled.source("tracking/segment.py").open("a") as file:
        file.write(FAULT)
    local = labelled.unbuilt_copy(tmp_path / "local")
    local.build()
    with (labelled.path / "profiles/slurm/config.yaml").open("a") as profile:  # this Slurm keeps no accounts
        profile.write("slurm-status-command: squeue\nslurm-init-seconds-before-status-checks: 3\n")
        profile.write("seconds-between-status-checks: 3\n")
    labelled.set(profile="slurm")
    labelled.run("dvc", "repro")
    assert labelled.results() == local.results()
    assert labelled.build("dvc", "repro") == {}

    listed = labelled.run("squeue", "--states=all", "--noheader", "-O", "Comment:200,State,tres-alloc:200")
    jobs = re.findall(r"rule_(\w+?)(?:_wildcards\S*)? +(\w+) +(\S+)", listed.stdout)
    tracking = {
        state: int(re.search(r"mem=(\d+)", asked)[1]) for rule, state, asked in jobs if rule == "track"
    }
    assert [rule for rule, *_ in jobs].count("track") == 2  # four videos in one job, and that job again
    assert not [rule for rule, *_ in jobs if rule.startswith("publish")]
    assert tracking["COMPLETED"] == 2 * tracking["FAILED"]
    assert [state for _, state, _ in jobs].count("COMPLETED") == len(jobs) - 1
    gpus = labelled.run("squeue", "--states=all", "--noheader", "-O", "Comment:200,tres-per-job").stdout
    assert set(re.findall(r"rule_(\w+?)_wildcards\S* +\S*gpu", gpus)) == {"severity_train"}
