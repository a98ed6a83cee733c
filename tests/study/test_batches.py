import random
from pathlib import Path

import pytest

from pdscope.core.files import write_text
from pdscope.study.batches import Batches
from pdscope.study.step import Input
from pdscope.study.steps.measurement import Measure, Track
from pdscope.tremor.options import MeasurementSettings, RecordingOptions

pytestmark = pytest.mark.usefixtures("folder")


def track(number):
    return Track(video=Input(path=Path(f"{number}.mp4"), key=str(number)), options=RecordingOptions())


def measure(step):
    return Measure(tracks=step.product, options=RecordingOptions(), settings=MeasurementSettings())


@pytest.mark.parametrize("seed", range(8))
def test_each_missing_product_is_in_one_batch_and_the_cores_get_equal_shares(seed):
    rng = random.Random(seed)
    cores, steps = rng.choice([1, 2, 16]), [track(number) for number in range(rng.randint(1, 200))]
    missing = rng.sample(steps, rng.randint(1, len(steps)))
    for key in {step.product.path for step in steps} - {step.product.path for step in missing}:
        write_text(key, "")
    batches = Batches(cores)
    outputs = batches.outputs(steps + steps)
    jobs = [batches.jobs[path.stem] for path in outputs]
    assert sorted(step.key for job in jobs for step in job) == sorted(step.key for step in missing)
    assert max(map(len, jobs)) <= min(16, min(map(len, jobs)) + 1)
    assert len(jobs) == len(missing) or len(jobs) % cores == 0
    assert set(batches.outputs(missing)) == set(outputs)


def test_a_batch_waits_only_for_what_is_missing():
    tracks = [track(number) for number in range(3)]
    write_text(tracks[0].product.path, "")
    batches = Batches()
    [measuring] = batches.outputs(map(measure, tracks))
    [tracking] = batches.outputs(tracks)
    assert len(batches.jobs[measuring.stem]) == 3
    assert [step.key for step in batches.jobs[tracking.stem]] == [step.key for step in tracks[1:]]


def test_forcing_a_rule_repeats_its_stored_steps_and_what_follows_them():
    steps = [first := track(0), measure(first)]
    for step in steps:
        write_text(step.product.path, "")
    due = {rule: list(map(Batches(1, {rule}).is_due, steps)) for rule in ("track", "measure", "cohort")}
    assert due == {"track": [True, True], "measure": [False, True], "cohort": [False, False]}
