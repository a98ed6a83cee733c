import pytest

from pdscope.core.problems import Problems
from pdscope.study.files import PROJECT
from pdscope.study.plan import Settings
from pdscope.study.settings import read_settings


def load(tmp_path, text, overrides=None):
    (tmp_path / "params.yaml").write_text(text)
    settings, problems = read_settings(tmp_path / "params.yaml", Settings, overrides)
    if problems:
        raise Problems(problems)
    return settings


def test_the_shipped_file_holds_the_defaults():
    assert read_settings(PROJECT / "params.yaml", Settings) == (Settings(recordings="demo"), [])


def test_every_fault_is_named_with_its_line(tmp_path):
    with pytest.raises(Problems) as raised:
        load(tmp_path, "recording: a.csv\nmeasurement:\n  min_held_s: -1\n  min_amplitud_cm: 1\n")
    assert {problem.row: problem.message for problem in raised.value.problems} == {
        1: "recording: is not a setting; did you mean recordings?",
        3: "measurement.min_held_s: should be greater than 0, but is -1",
        4: "measurement.min_amplitud_cm: is not a setting; did you mean min_amplitude_cm?",
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("recordings: a.csv\nrecordings: demo\n", "row 2.*duplicate"),
        ("- a\n", "name: value"),
        ("version: 2", "version"),
    ],
)
def test_a_file_that_would_be_misread_is_refused(tmp_path, text, message):
    with pytest.raises(Problems, match=message):
        load(tmp_path, text)


def test_an_override_keeps_the_rest_of_its_section(tmp_path):
    demo = load(tmp_path, "demo: {seed: 5, participants: 3}", {"demo": {"seed": 6}}).demo
    assert (demo.seed, demo.participants) == (6, 3)
