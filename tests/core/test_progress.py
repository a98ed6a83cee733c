import sys

from pdscope.core.progress import ProgressDisplay


def test_a_log_gets_plain_lines_and_few_of_them(capsys):
    with ProgressDisplay("searching") as progress:
        progress(1, 4000)
        progress.due = 0
        progress(1000, 4000)
        progress(2000, 4000)
    assert capsys.readouterr().err == "searching: 25.0% of 4,000\n"


def test_a_terminal_gets_a_bar(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with ProgressDisplay("searching") as progress:
        progress.due = 0
        progress(1, 4)
        progress(3, 4)
    assert "75%" in capsys.readouterr().err
