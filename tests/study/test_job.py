import sys
import time
import types
from pathlib import Path

import pytest

from pdscope.core.digests import content_digests, digest
from pdscope.core.errors import Unmeasurable
from pdscope.study.files import STORE
from pdscope.study.job import Job, Order
from pdscope.study.step import Input
from pdscope.study.steps.measurement import Track
from pdscope.video.options import TrackingOptions

pytestmark = pytest.mark.usefixtures("folder")


def track(name):
    video = Path(f"{name}.mp4")
    video.write_text(f"not a video: {name}")
    return Track(video=Input(path=video, key=digest(video)), options=TrackingOptions())


def failures(*steps, code_changed_ns=None):
    job = Job(orders=list(map(Order.of, steps)), code_changed_ns=code_changed_ns or time.time_ns())
    return Job.model_validate_json(job.model_dump_json()).run(Track, 1)


def stored():
    return {path for path in STORE.rglob("*") if path.is_file()}


def test_what_cannot_be_measured_is_stored_with_its_reason():
    step = track("a")
    assert failures(step) == 0
    with pytest.raises(Unmeasurable, match="video"):
        step.product.load(Path.read_bytes)


def test_a_passing_failure_is_not_stored(monkeypatch):
    def fail(*_):
        raise MemoryError

    monkeypatch.setattr("pdscope.tracking.track.track", fail)
    assert failures(track("a")) == 1
    assert not stored()


def test_a_failing_step_stops_no_other_and_is_the_only_one_tried_again(capsys):
    steps = [track(name) for name in "abc"]
    Path("a.mp4").rename("away")
    assert failures(*steps) == 1
    assert stored() == {step.product.path for step in steps[1:]}
    Path("away").rename("a.mp4")
    capsys.readouterr()
    assert failures(*steps) == 0
    assert capsys.readouterr().err == f"Making {steps[0].product.path} a.mp4\n"


def test_a_video_that_changed_is_not_stored_under_its_old_key(capsys):
    step = track("a")
    step.video.path.write_text("another")
    assert failures(step) == 1
    assert "a.mp4 changed while the workflow ran" in capsys.readouterr().err
    assert not stored()


def test_code_that_changed_after_planning_stores_nothing(monkeypatch, capsys):
    first, second, module = track("a"), track("b"), types.ModuleType("pdscope.edited")
    module.__file__ = "edited.py"
    Path("edited.py").touch()
    monkeypatch.setitem(sys.modules, module.__name__, module)
    changed_ns = Path("edited.py").stat().st_ctime_ns
    assert failures(first, code_changed_ns=changed_ns) == 0
    assert failures(second, code_changed_ns=changed_ns - 1) == 1
    assert "edited.py changed while the workflow ran" in capsys.readouterr().err
    assert stored() == {first.product.path}


def test_a_key_holds_the_content_and_settings_but_not_the_place_or_the_batch_size():
    step = track("a")
    moved = Input(path=Path("elsewhere.mp4"), key=step.video.key)
    assert Track(video=moved, options=TrackingOptions(), batch_size=3).key == step.key
    assert len({step.key, track("b").key, Track(video=moved, options=TrackingOptions(start=1)).key}) == 3


def test_a_pose_folder_is_known_by_its_frame_numbers_and_not_by_its_name():
    def digest_of_folder(name, frames):
        Path(name).mkdir()
        for place, frame in enumerate(frames):
            Path(name, f"{name}_{frame}_keypoints.json").write_text(str(place))
        return content_digests({Path(name)})[Path(name)]

    first = digest_of_folder("a", [100, 101])
    assert digest_of_folder("copy", [100, 101]) == first
    assert digest_of_folder("spaced", [100, 102]) != first
    assert digest_of_folder("later", [200, 201]) != first
