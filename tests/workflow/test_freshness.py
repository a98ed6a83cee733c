"""Never stale and never wasteful, with real Snakemake, DVC, git and MediaPipe.

Each test changes its own copy of one built study, and updates it through `snakemake` or `dvc repro`.
The slow variant swaps the two, and checks each update against a clean run.
"""

import itertools
import os
import shutil
import signal
import subprocess
import time
from base64 import urlsafe_b64encode

import pytest

ODD_ID = "=<img src=x onerror=alert(1)>/../$(touch {pwned})"
ODD_VIDEO = "é {b} $x's.mp4"
SNAKEMAKE, DVC = ("snakemake", "--cores", "2", "results/report.html"), ("dvc", "repro")
ONE_CORE = ("snakemake", "--cores", "1")


@pytest.fixture(scope="module")
def built(new_study, film):
    study = new_study()
    data = study.path / "data"
    film(data / "a.mp4", 18, 5)
    film(data / ODD_VIDEO, 7, 7)
    (data / "broken.mp4").write_text("not a video")
    rows = f"a.mp4,007,A\nbroken.mp4,P3,A\n{ODD_VIDEO},{ODD_ID},A\n"
    (data / "recordings.csv").write_text(f"video,participant,site\n{rows}", encoding="utf-8")
    assert study.build(*DVC)["track"] == 3
    study.commit()
    return study


@pytest.fixture
def study(built, tmp_path):
    return built.copy(tmp_path)


@pytest.fixture(params=["quick", pytest.param("swapped", marks=pytest.mark.slow)])
def variant(request):
    return request.param


@pytest.fixture
def update(study, variant, tmp_path_factory):
    def run(driver):
        if variant == "quick":
            return study.build(*driver)
        jobs = study.build(*(DVC if driver == SNAKEMAKE else SNAKEMAKE))
        clean = study.unbuilt_copy(tmp_path_factory.mktemp("clean") / "study")
        clean.build(*ONE_CORE)
        assert study.results() == clean.results()
        return jobs

    return run


def test_measures_each_hand_and_goes_on_past_a_bad_video(study):
    left, right, broken = (study.hands[key] for key in [("007", "left"), ("007", "right"), ("P3", "left")])
    assert float(left["frequency_hz"]) == pytest.approx(5, abs=0.15)
    assert (left["rating"], right["tremor"].lower()) == ("2", "false")
    assert (broken["status"], broken["rating"]) == ("failed", "")
    assert broken["reason"]
    assert study.hands[f"'{ODD_ID}", "left"]["rating"] == "1"
    assert study.metrics["measurement"].items() >= {"recordings": 3, "failed": 1}.items()


def test_a_dot_opens_its_recording(study, tab):
    tab.goto((study.path / "results/report.html").as_uri())
    assert tab.locator("h2").first.inner_text() == "Findings"
    assert tab.locator(".banner, img").count() == 0
    assert "broken.mp4" in tab.locator("#failures ~ details").first.inner_text()
    tab.locator(".plot a", has_text=ODD_ID).first.locator("circle, path").last.click()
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


def test_a_new_video_is_processed_alone(study, update, film):
    film(study.path / "data/new.mp4", 12, 6)
    study.edit("data/recordings.csv", "P3,A\n", "P3,A\nnew.mp4,P4,A\n")
    jobs = update(DVC)
    assert (jobs["track"], jobs["measure"]) == (1, 1)
    assert float(study.hands["P4", "left"]["frequency_hz"]) == pytest.approx(6, abs=0.15)


def test_a_commit_and_touching_a_video_start_no_job(study, update):
    study.commit()
    (study.path / "data/a.mp4").touch()
    assert update(SNAKEMAKE) == {}
    assert "note:" not in study.said


def test_moving_a_video_and_correcting_its_row_decodes_nothing(study, update):
    (study.path / "data/a.mp4").rename(study.path / "data/moved.mp4")
    study.edit("data/recordings.csv", "a.mp4,007,A", "moved.mp4,007,B")
    jobs = update(DVC)
    assert (jobs["track"], jobs["measure"], jobs["page"]) == (0, 0, 1)
    assert study.hands["007", "left"]["site"] == "B"
    assert {page.name for page in (study.path / "results/pages").glob("0002*")} == {"0002-007-moved.html"}


def test_a_setting_and_the_way_back_through_an_older_commit(study, update):
    older, before = study.commit(), study.results()
    study.set(measurement={"min_amplitude_cm": 1.0})
    jobs = update(SNAKEMAKE)
    assert (jobs["track"], jobs["measure"]) == (0, 3)
    assert study.metrics["measurement"]["hands_with_tremor"] == 1
    assert older in study.read("results/report.html")
    changed = study.run("dvc", "metrics", "diff").stdout
    assert "measurement.hands_with_tremor" in changed and "measurement.recordings" not in changed
    study.commit()
    study.run("git", "checkout", older)  # which leaves DVC's outputs as they are
    assert not update(DVC).keys() & {"track", "measure", "page", "cohort", "assemble"}
    assert study.results() == before


def test_restored_results_of_other_settings_are_not_taken_for_fresh(study, update):
    study.set(measurement={"min_amplitude_cm": 1.0})
    study.build(*DVC)
    fresh = study.results()
    study.run("git", "checkout", "dvc.lock", "results/metrics.json")
    study.run("dvc", "checkout", "--force")
    assert study.metrics["measurement"]["hands_with_tremor"] == 2
    os.utime(study.path / "results/metrics.json", (time.time() + 3600,) * 2)  # as from a clock that is ahead
    assert update(SNAKEMAKE)["track"] == 0
    assert study.results() == fresh


@pytest.mark.parametrize("options", [(), ("--forcerun", "cohort"), ("--workflow-profile", "none")])
def test_a_job_that_is_forced_or_was_cut_off_hides_no_stale_result(study, options):
    fresh, marks = study.results(), study.path / ".snakemake/incomplete"
    [cohort] = study.path.glob("results/store/measurement/cohort/*")
    if not options:
        (marks / urlsafe_b64encode(bytes(cohort.relative_to(study.path))).decode()).write_text("{}")
    for name in "measurements.csv", "metrics.json", "report.html":
        (study.path / "results" / name).write_text("stale")
    jobs = study.build(*SNAKEMAKE, *options)
    assert jobs["cohort"] or "--forcerun" not in options
    assert study.results() == fresh


def test_new_content_under_an_old_timestamp_is_tracked_alone(study, update, film, tmp_path):
    video = study.path / "data/a.mp4"
    study.run("pdscope", "check")  # so that the cache of digests knows this copy of the file
    before = video.stat()
    film(tmp_path / "new.mp4", 18, 8)
    shutil.copyfile(tmp_path / "new.mp4", video)
    os.utime(video, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert update(DVC)["track"] == 1
    assert float(study.hands["007", "left"]["frequency_hz"]) == pytest.approx(8, abs=0.15)
    assert "the inputs differ from those of commit" in study.said and "new or changed: a.mp4;" in study.said


def test_a_change_of_library_code_reaches_the_results(study, update):
    study.edit("tremor/rating.py", "THRESHOLDS_CM = (1.0,", "THRESHOLDS_CM = (2.9,")
    assert update(DVC)["track"] == 0
    assert study.hands["007", "left"]["rating"] == "1"


def test_a_page_shows_a_frame_on_request_and_a_new_style_does_not_decode_it_again(study, update):
    study.set(report={"show_frames": True})
    jobs = update(SNAKEMAKE)
    assert (jobs["track"], jobs["frame"]) == (0, 3)
    study.edit("report/templates/style.css", "--link: #", "--spare: red; --link: #")
    jobs = update(DVC)
    assert (jobs["track"], jobs["frame"], jobs["measure"]) == (0, 0, 0)
    page = study.read("results/pages/0002-007-a.html")
    assert "data:image/jpeg" in page and "--spare: red" in page


def test_a_clean_run_on_one_core_outlives_a_full_disk_and_kills_and_gives_the_same(built, variant, tmp_path):
    clean = built.unbuilt_copy(tmp_path / "clean")
    inputs = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in (clean.path / "data").iterdir()}
    full = clean.run("bash", "-c", "ulimit -f 8 && snakemake --cores 1 results/measurements.csv", check=False)
    assert full.returncode and "File too large" in full.stderr
    moments = ["track/[!.]*", "measure/[!.]*", "cohort/[!.]*", "assemble/[!.]*"]
    for moment, command in zip(
        moments[: 2 if variant == "quick" else None], itertools.cycle([DVC, ONE_CORE])
    ):
        kill_once_written(clean, command, f"store/*/{moment}")
    (clean.path / "results/store/measurement/track/.draft-0-half.npz").write_bytes(b"PK")
    clean.build(*ONE_CORE)
    assert clean.results() == built.results()
    assert not list((clean.path / "results").rglob(".draft-*"))
    assert inputs == {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in inputs}


def kill_once_written(study, command, pattern):
    written = lambda: set((study.path / "results").glob(pattern))  # noqa: E731
    before, quiet = written(), dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
    run = subprocess.Popen(command, cwd=study.path, env=study.environment, start_new_session=True, **quiet)
    while written() <= before:
        assert run.poll() is None
        time.sleep(0.005)
    os.killpg(run.pid, signal.SIGSTOP)
    second = study.run(*ONE_CORE, check=False) if command == ONE_CORE else None
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()
    assert not second or (second.returncode and "another run is at work" in second.stderr)


def test_bad_input_stops_the_run_before_any_job(study):
    study.set(measurement={"min_held": 1})
    study.edit("data/recordings.csv", "broken.mp4", "absent.mp4")
    done = study.run(*ONE_CORE, check=False)
    assert done.returncode
    assert "did you mean min_held_s?" in done.stderr
    assert "recordings.csv, row 3, column video" in done.stderr
    assert "Traceback" not in done.stderr
