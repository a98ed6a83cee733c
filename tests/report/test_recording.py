import numpy as np

from pdscope.report.recording import write_page
from pdscope.tremor.result import Assessment, Evidence, HandAssessment, HandSignal, Sketch


def ten_minutes_with_one_burst():
    time = np.arange(0, 600, 1 / 30)
    burst = (time > 450) & (time < 452)
    displacement = np.where(time < 60, np.nan, burst * np.sin(2 * np.pi * 5 * time))
    hz = np.arange(1, 15.0)
    signal = HandSignal(
        time,
        displacement,
        2.0 * burst,
        time >= 60,
        burst,
        hz,
        1.0 * (hz == 5),
        time[::30],
        np.zeros((14, 600)),
    )
    sketch = Sketch((640, 480), 0.0, np.empty((0, 2, 2)), np.empty((0, 2)), {})
    hands = {
        "left": HandAssessment(status="ok", tremor=True, frequency_hz=5, peak_amplitude_cm=2, rating=2),
        "right": HandAssessment(status="failed", reason="hand not in view"),
    }
    return Assessment(video="<b>.mp4", status="ok", hands=hands, evidence=Evidence({"left": signal}, sketch))


def test_a_long_trace_stays_small_and_keeps_its_burst_and_its_gap(tmp_path, tab):
    page = tmp_path / "page.html"
    write_page(ten_minutes_with_one_burst(), page)
    assert page.stat().st_size < 100_000
    tab.goto(page.as_uri())
    left, height = tab.locator(".chart path").first.evaluate("p => [p.getBBox().x, p.getBBox().height]")
    assert round(left) == 10  # percent of the width: the first minute is missing
    assert height > 60
    assert tab.locator("h1").inner_text() == "<b>.mp4"
    assert "Tremor of 2.00 cm at 5.0 Hz" in tab.locator(".hand").first.inner_text()
    assert "Hand not in view." in tab.locator(".hand").last.inner_text()


def test_a_failed_recording_has_a_page_with_its_cause_and_no_rating(tmp_path):
    write_page(Assessment.failure("a.mp4", "nobody in view"), tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "Nobody in view." in page
    assert "MDS-UPDRS" not in page
