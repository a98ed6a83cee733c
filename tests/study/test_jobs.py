import pytest

from pdscope.errors import InputError
from pdscope.study import keys
from pdscope.study.jobs import TrackJob
from pdscope.tremor.options import TrackingOptions


@pytest.fixture
def job(tmp_path):
    video = tmp_path / "a.mp4"
    video.write_text("not a video")
    return TrackJob(path=video, digest=keys.digest(video), options=TrackingOptions())


def test_a_passing_failure_is_not_stored(job, tmp_path, monkeypatch):
    def fail(*_):
        raise MemoryError

    monkeypatch.setattr("pdscope.tremor.track.track", fail)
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
