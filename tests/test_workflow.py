"""The whole workflow, with real Snakemake, DVC, git and MediaPipe. The tests build on each other."""

import os
import shutil

import pytest

from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Camera, Rhythm, Scene, Tremor

ODD_ID = "=<img src=x onerror=alert(1)>/../$(touch {pwned})"
ODD_VIDEO = "é {b} $x's.mp4"


def film(path, mm, hz):
    tremor = Tremor(Rhythm(mm=mm, hz=hz), mode="translation")
    scene = Scene(seed=3, posture="raised", left=tremor, seconds=4, camera=Camera(size=(960, 540)))
    render(scene, path)


@pytest.fixture(scope="module")
def study(new_study):
    study = new_study()
    data = study.path / "data"
    film(data / "a.mp4", 18, 5)
    film(data / ODD_VIDEO, 6, 7)
    (data / "broken.mp4").write_text("not a video")
    rows = ["video,participant,site", "a.mp4,007,A", f"{ODD_VIDEO},{ODD_ID},A", "broken.mp4,P3,A"]
    (data / "recordings.csv").write_text("\n".join(rows), encoding="utf-8")
    assert study.build()["track"] == 3
    return study


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_measures_each_hand_and_goes_on_past_a_bad_video(study):
    left, right, broken = (study.hands[key] for key in [("007", "left"), ("007", "right"), ("P3", "left")])
    assert float(left["frequency_hz"]) == pytest.approx(5, abs=0.15)
    assert (left["rating"], right["rating"]) == ("2", "0")
    assert (broken["status"], broken["rating"]) == ("failed", "")
    assert broken["reason"]
    assert study.hands[f"'{ODD_ID}", "left"]["rating"] == "1"
    assert study.metrics["measurement"].items() >= {"recordings": 3, "failed": 1}.items()


def test_a_dot_opens_its_recording(study, tab):
    tab.goto((study.path / "results/report.html").as_uri())
    assert tab.locator("h2").first.inner_text() == "Findings"
    assert tab.locator(".banner, img").count() == 0
    assert "broken.mp4" in tab.locator("#failures ~ details").first.inner_text()
    tab.locator(".plot a", has_text=ODD_ID).first.locator("use, path").last.click()
    assert tab.locator("h1").inner_text() == ODD_VIDEO
    assert ODD_ID in tab.locator("header").inner_text()
    assert tab.locator(".chart").count() == 6
    assert tab.locator(".scene image").count() == 0
    tab.get_by_text("The study's report").click()
    assert tab.url.endswith("results/report.html")


def test_nothing_is_wider_than_a_phone(study, tab):
    tab.set_viewport_size({"width": 360, "height": 700})
    for page in study.path / "results/report.html", *(study.path / "results/pages").glob("*.html"):
        tab.goto(page.as_uri())
        assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_touching_a_video_reruns_nothing(study):
    (study.path / "data/a.mp4").touch()
    assert study.build() == {}


def test_moving_a_video_and_correcting_its_row_decodes_nothing(study):
    (study.path / "data/a.mp4").rename(study.path / "data/moved.mp4")
    edit(study.path / "data/recordings.csv", "a.mp4,007,A", "moved.mp4,007,B")
    jobs = study.build()
    assert (jobs["track"], jobs["measure"]) == (0, 1)
    assert study.hands["007", "left"]["site"] == "B"
    assert {page.name for page in (study.path / "results/pages").glob("0002*")} == {"0002-007-moved.html"}


def test_git_takes_no_patient_data_and_dvc_follows_a_setting(study):
    study.build("dvc", "repro")
    (study.path / "patients.xlsx").touch()
    study.run("git", "add", ".")
    staged = set(study.run("git", "ls-files").stdout.split())
    assert {name for name in staged if not name.startswith((".", "profiles/"))} == {
        *("Snakefile", "params.yaml", "dvc.yaml", "dvc.lock", "results/metrics.json")
    }
    study.run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "First")
    study.set(measurement={"min_amplitude_cm": 1.0})
    jobs = study.build("dvc", "repro")
    assert (jobs["track"], jobs["measure"]) == (0, 3)
    assert study.metrics["measurement"]["hands_with_tremor"] == 1
    assert "measurement.hands_with_tremor" in study.run("dvc", "metrics", "diff").stdout


def test_restored_old_results_are_not_taken_for_fresh(study):
    fresh = study.read("results/measurements.csv"), study.metrics
    study.run("git", "checkout", "dvc.lock", "results/metrics.json")
    study.run("dvc", "checkout", "--force", "results/measurements.csv")
    assert study.metrics["measurement"]["hands_with_tremor"] == 2
    study.build()
    assert (study.read("results/measurements.csv"), study.metrics) == fresh


def test_new_content_under_an_old_timestamp_is_tracked_alone(study, tmp_path):
    video = study.path / "data/moved.mp4"
    before = video.stat()
    film(tmp_path / "new.mp4", 18, 8)
    shutil.copyfile(tmp_path / "new.mp4", video)
    os.utime(video, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert study.build()["track"] == 1
    assert float(study.hands["007", "left"]["frequency_hz"]) == pytest.approx(8, abs=0.15)


def test_a_change_of_library_code_reaches_the_results(study):
    edit(study.code / "src/pdscope/tremor/rating.py", "THRESHOLDS_CM = (1.0,", "THRESHOLDS_CM = (2.9,")
    assert study.build("dvc", "repro")["track"] == 0
    assert study.hands["007", "left"]["rating"] == "1"


def test_a_frame_is_shown_only_on_request(study):
    study.set(report={"show_frames": True})
    assert study.build()["track"] == 0
    assert "data:image/jpeg" in study.read("results/pages/0002-007-moved.html")


def test_bad_input_stops_the_run_before_any_job(study):
    study.set(measurement={"min_held": 1})
    edit(study.path / "data/recordings.csv", "broken.mp4", "absent.mp4")
    done = study.run("snakemake", "--cores", "1", check=False)
    assert done.returncode
    assert "did you mean min_held_s?" in done.stderr
    assert "recordings.csv, row 4, column video" in done.stderr
    assert "Traceback" not in done.stderr


def test_the_demo_is_marked_and_one_line_leaves_it_behind(new_study):
    study = new_study("--demo")
    study.build("snakemake")
    assert study.build() == {}
    assert study.metrics["measurement"]["generated_data"] is True
    assert study.metrics["measurement"]["truth"]["tremors_found"] >= 1
    for name in "results/report.html", f"results/{study.hands['P001', 'left']['page']}":
        assert "<strong>Generated data." in study.read(name)
    (study.path / "mine.csv").write_text("video,participant\n")
    study.set(recordings="mine.csv")
    study.build()
    assert study.metrics == {}
    assert not any(mark in study.read("results/report.html") for mark in ("enerated data", "P001", "demo:"))
    assert not list((study.path / "results/pages").glob("*.html"))
