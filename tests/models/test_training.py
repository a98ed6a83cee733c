import numpy as np
import pytest
import torch
from torch import nn

from pdscope.core.errors import InputError
from pdscope.models import training
from pdscope.models.settings import TrainingSettings
from pdscope.models.training import Epoch, TrainingTask, best_epoch, next_rate, oversample, train

SETTINGS = TrainingSettings(epochs=12, learning_rate=0.05, patience=1, stop_rate=0, device="cpu")
X = torch.tensor(np.random.default_rng(0).normal(size=(60, 3)), dtype=torch.float32)
Y = (X[:, 0] > 0).long()


def loss(network, rows):
    return nn.functional.cross_entropy(network(X[rows]), Y[rows])


TASK = TrainingTask(
    build=lambda: nn.Sequential(nn.Linear(3, 8), nn.BatchNorm1d(8), nn.Dropout(0.2), nn.Linear(8, 2)),
    batches=lambda rng: rng.permutation(40).reshape(4, 10),
    loss=loss,
    validation_loss=lambda network: float(loss(network, slice(40, 60))),
)


def test_keeps_the_epoch_with_the_least_validation_loss():
    network, history = train(TASK, SETTINGS)
    with torch.no_grad():
        kept = TASK.validation_loss(network)
    assert kept == min(epoch.validation_loss for epoch in history) == best_epoch(history).validation_loss
    assert kept < 0.3


def test_a_killed_run_resumes_and_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    def kill(epoch):
        if epoch.number == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "_CHECKPOINT_S", 0)
    with pytest.raises(KeyboardInterrupt):
        train(TASK, SETTINGS, checkpoint=tmp_path / "state", progress=kill)
    seen = []
    resumed, history = train(TASK, SETTINGS, checkpoint=tmp_path / "state", progress=seen.append)
    unbroken, expected = train(TASK, SETTINGS)
    assert seen == expected[5:] and history == expected
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)


def test_the_plateau_schedule_is_pytorchs():
    settings = TrainingSettings(patience=3, stop_rate=0)
    optimiser = torch.optim.Adam(nn.Linear(1, 1).parameters(), settings.learning_rate)
    reference = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, factor=0.1, patience=3, eps=0)
    history = []
    for number, value in enumerate(np.random.default_rng(1).random(40)):
        history.append(Epoch(number + 1, 0, 0, value))
        reference.step(value)
        assert next_rate(history, settings) == pytest.approx(optimiser.param_groups[0]["lr"], rel=1e-9, abs=0)


def test_the_papers_schedule_stops_at_its_third_fall():
    flat = [Epoch(number, 0, 1, 1) for number in range(1, 50)]
    assert next_rate(flat[:48], TrainingSettings()) == pytest.approx(6e-6)
    assert next_rate(flat, TrainingSettings()) is None


def test_oversampling_evens_the_classes_and_repeats_no_common_example():
    labels = np.repeat([0, 1, 3], [50, 8, 2])
    drawn = oversample(labels, np.random.default_rng(0))
    assert np.bincount(labels[drawn]).tolist() == [20, 20, 0, 20]
    assert len(set(drawn[drawn < 50])) == 20


@pytest.mark.optional
@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_asking_for_a_missing_gpu_is_an_error():
    with pytest.raises(InputError, match="no CUDA"):
        train(TASK, TrainingSettings(device="cuda"))
