"""The rules tell the study: Snakemake's graph has the edges that the steps really have."""

import html
import json
import re
import sys

import pytest

from pdscope.study.files import PROJECT

EDGES = """
import json
from pdscope.study.plan import Plan
steps = Plan.checked().steps.values()
print(json.dumps([(each.rule, step.rule) for step in steps for each in step.upstream.values()]))
"""


def rule_graph(study):
    dot = study.run("snakemake", "--rulegraph").stdout
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', dot))
    return {(names[origin], names[to]) for origin, to in re.findall(r"(\d+) -> (\d+)", dot)}


def between_steps(edges):
    return {(origin, to) for origin, to in edges if not to.startswith(("publish", "all"))}


def planned_edges(study):
    return set(map(tuple, json.loads(study.run(sys.executable, "-c", EDGES).stdout)))


@pytest.fixture
def demo(new_study):
    study = new_study("--demo")
    (study.path / "params.yaml").write_text("recordings: demo")
    return study


def test_the_graph_in_the_docs_is_that_of_the_demo(demo):
    svg = html.unescape((PROJECT / "docs/rulegraph.svg").read_text())
    names = dict(re.findall(r"<title>(\d+)</title>.*?<text[^>]*>(\w+)<", svg, re.S))
    drawn = {(names[origin], names[to]) for origin, to in re.findall(r"<title>(\d+)->(\d+)<", svg)}
    assert drawn == rule_graph(demo)
    assert between_steps(drawn) == planned_edges(demo)
    assert {("track", "severity_crop"), ("severity_folds", "severity_train")} < drawn


def test_the_optional_rules_have_their_edges_too(demo):
    for name in "scripts/demo_inference.py", "config", "weights":
        (demo.path / name).parent.mkdir(exist_ok=True)
        (demo.path / name).touch()
    alphapose = {"folder": ".", "python": sys.executable, "config": "config", "checkpoint": "weights"}
    demo.set(report={"show_frames": True}, shortform={"spearman_shards": 2})
    for keep, magnify in (True, "magnify"), (False, "magnify_temporarily"):
        demo.set(tremor_type={"pose": "alphapose", "alphapose": alphapose, "keep_magnified": keep})
        edges = between_steps(rule_graph(demo))
        assert edges == planned_edges(demo)
        assert {
            (magnify, "alphapose"),
            ("frame", "page"),
            ("shortform_spearman", "shortform_section"),
        } < edges


def test_the_graph_is_the_same_once_the_study_is_built(new_study):
    study = new_study()
    (study.path / "data/a.mp4").write_text("not a video")
    (study.path / "data/recordings.csv").write_text("video,participant\na.mp4,P1")
    before = rule_graph(study)
    study.build()
    assert ("track", "measure") in before and rule_graph(study) == before
