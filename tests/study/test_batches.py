import os
import random
import sys
import types
from pathlib import Path

import pytest

from pdscope.core.digests import digest
from pdscope.core.errors import InputError
from pdscope.core.files import write_text
from pdscope.study import keys, run
from pdscope.study.batches import Steps, run_batch
from pdscope.study.files import CODE_CHANGED_NS, STORE
from pdscope.study.jobs import TrackJob
from pdscope.video.options import TrackingOptions


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ.copy())


def job(name):
    video = Path(f"{name}.mp4")
    video.write_text(f"not a video: {name}")
    return TrackJob(path=video, digest=digest(video), options=TrackingOptions())


def size(batch):
    return int(batch.name.split("-")[0])


@pytest.mark.parametrize("seed", range(8))
def test_each_missing_file_is_in_one_batch_and_the_cores_get_equal_shares(seed):
    rng, steps, work = random.Random(seed), Steps(), job("a")
    cores, files = rng.choice([1, 2, 16]), [Path(f"{number}.npz") for number in range(rng.randint(1, 200))]
    missing = rng.sample(files, rng.randint(1, len(files)))
    for file in files:
        steps.order("track", work, file)
        if file not in missing:
            file.touch()
    batches = steps.awaited(files + files, cores)
    sizes = [size(batch) for batch in batches]
    assert sum(sizes) == len(missing) and max(sizes) <= min(16, min(sizes) + 1)
    assert len(batches) == len(missing) or len(batches) % cores == 0
    assert set(steps.awaited(missing, cores)) == set(batches)


def test_a_batch_waits_for_what_it_reads_and_other_paths_pass_through():
    steps = Steps()
    tracks = [steps.order("track", job(name), Path(f"{name}.npz")) for name in "ab"]
    clips = [steps.order("crop", job("c"), each.with_suffix(".clip"), reads=[each]) for each in tracks]
    tracks[0].touch()
    cropping, other = steps.awaited([*clips, Path("other")], 1)
    [tracking] = steps.awaited(steps.needs(cropping.stem), 1)
    assert (size(cropping), size(tracking), tracking.suffix, other) == (2, 1, ".track", Path("other"))


def test_a_failing_step_stops_no_other_and_is_the_only_one_tried_again():
    def plan():
        steps = Steps()
        return steps.awaited([steps.order("track", each, each.path.with_suffix(".npz")) for each in jobs], 1)

    jobs = [job(name) for name in "abc"]
    Path("a.mp4").unlink()
    with pytest.raises(SystemExit, match="1 of"):
        run_batch(plan()[0].with_suffix(".json"), 1)
    assert {path.name for path in Path().glob("*.npz")} == {"b.npz", "c.npz"}
    [again] = plan()
    again.touch()  # as if it had run, and its product had then been deleted
    assert size(again) == 1 and plan() == [again] and not again.exists()


def test_code_that_changed_after_planning_stores_nothing(monkeypatch):
    module = types.ModuleType("pdscope.edited")
    module.__file__ = str(job("a").path)
    monkeypatch.setitem(sys.modules, module.__name__, module)
    changed_ns = Path(module.__file__).stat().st_ctime_ns
    os.environ[CODE_CHANGED_NS] = str(changed_ns)
    write_text(STORE / "a", "")
    os.environ[CODE_CHANGED_NS] = str(changed_ns - 1)
    with pytest.raises(InputError, match="changed while the workflow ran"):
        write_text(STORE / "b", "")
    assert list(STORE.iterdir()) == [STORE / "a"]


def test_a_cluster_job_has_the_planned_settings_and_refuses_another_sheet():
    job("a")
    Path("params.yaml").write_text("recordings: sheet.csv\nmeasurement: {min_held_s: 3}")
    Path("sheet.csv").write_text("video,participant,left_rating\na.mp4,P1,1")
    planned = run.open_study({"report": {"title": "Pilot"}})
    Path("params.yaml").write_text("recordings: null")
    assert run.inherited_study().settings == planned.settings
    run.require_planned_data(run.inherited_study())
    Path("sheet.csv").write_text("video,participant,left_rating\na.mp4,P1,2")
    with pytest.raises(InputError, match="changed while the workflow ran"):
        run.require_planned_data(run.inherited_study())


def test_a_second_run_is_kept_out_until_the_first_ends():
    with run.claim_folder() as lock:
        with pytest.raises(InputError, match="another run"):
            run.claim_folder()
        lock.release(force=True)
    run.claim_folder().release()


def test_compiled_code_is_forgotten_when_a_module_that_it_imports_changes(tmp_path, monkeypatch):
    package = tmp_path / "pdscope"
    for module in run, keys:
        monkeypatch.setattr(module, "PACKAGE", package)
    texts = {
        "a.py": "from pdscope.b import X",
        "c.py": "",
        "__pycache__/a.f-1.nbi": "",
        "__pycache__/c.f-1.nbi": "",
    }
    for second, (name, text) in enumerate((texts | {"b.py": "X = 2"}).items()):
        write_text(package / name, text)
        os.utime(package / name, (second, second))
    run.forget_outdated_machine_code()
    assert [index.name for index in package.rglob("*.nbi")] == ["c.f-1.nbi"]
