from pathlib import Path

import pytest

from pdscope.analyses.shortform.job import ShortFormJob
from pdscope.core.errors import InputError
from pdscope.study import keys
from pdscope.study.jobs import TrackJob
from pdscope.study.plan import Study
from pdscope.study.poses import stored_file_poses
from pdscope.study.settings import Settings
from pdscope.video.options import TrackingOptions


@pytest.fixture
def job(tmp_path):
    video = tmp_path / "a.mp4"
    video.write_text("not a video")
    return TrackJob(path=video, digest=keys.digest(video), options=TrackingOptions())


def test_a_passing_failure_is_not_stored(job, tmp_path, monkeypatch):
    def fail(*_):
        raise MemoryError

    monkeypatch.setattr("pdscope.tracking.track.track", fail)
    with pytest.raises(MemoryError):
        job.run(tmp_path / "out/tracks.npz", 1)
    assert not list((tmp_path / "out").iterdir())


def test_a_video_that_changed_is_not_stored_under_its_old_key(job, tmp_path):
    job.path.write_text("another")
    with pytest.raises(InputError, match="changed"):
        job.run(tmp_path / "out/tracks.npz", 1)
    assert not list((tmp_path / "out").iterdir())


def test_an_import_key_follows_imports_and_nothing_else(tmp_path, monkeypatch):
    package = tmp_path / "pdscope"
    package.mkdir()
    monkeypatch.setattr(keys, "PACKAGE", package)
    sources = {
        "a": "def f():\n    from pdscope import b",
        "b": "from pdscope.c import x",
        "c": "x = 1",
        "d": "",
    }

    def key_with(**changes):
        for name, source in (sources | changes).items():
            (package / f"{name}.py").write_text(source)
        return keys.import_key.__wrapped__("pdscope.a")

    assert key_with() == key_with(d="y = 1") != key_with(c="x = 2")


def test_a_pose_folder_is_known_by_its_frame_numbers_and_not_by_its_name(tmp_path):
    def digest(name, frames):
        folder = tmp_path / name
        folder.mkdir()
        for place, frame in enumerate(frames):
            (folder / f"{name}_{frame}_keypoints.json").write_text(str(place))
        return keys.content_digests({folder}, lambda files: {f: keys.digest(f) for f in files})[folder]

    first = digest("a", [100, 101])
    assert digest("copy", [100, 101]) == first
    assert digest("spaced", [100, 102]) != first
    assert digest("later", [200, 201]) != first


@pytest.mark.parametrize(
    ("library", "product"), [("scipy", "demo"), ("scipy", "poses"), ("openpyxl", "short form")]
)
def test_an_upgrade_changes_the_keys_of_what_uses_the_library(library, product, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.json").write_text("[]")
    Path("sheet.csv").write_text("pose,participant,capture_fps\na.json,P1,30")

    def stored():
        keys.versions.cache_clear()
        demo, study = Settings(recordings="demo"), Study(Settings(recordings="sheet.csv"))
        paths = {
            "demo": Study(demo).sheet_path,
            "poses": stored_file_poses(study, study.sheet.rows[0], Path("a.json")),
            "short form": ShortFormJob(demo).stored("analysis.json"),
        }
        keys.versions.cache_clear()
        return paths[product]

    before, installed = stored(), keys.importlib.metadata.version
    monkeypatch.setattr("importlib.metadata.version", lambda name: installed(name) + "1" * (name == library))
    assert stored() != before
