import numpy as np
import pytest
from safetensors.numpy import save

from pdscope.core.errors import InputError
from pdscope.models.bundle import Bundle, Card

CARD = Card(study="s", kind="k", predicts="p", classes=["a", "b"], trained_on="t", generated=True)
WEIGHTS = {"layer/weight": np.arange(6.0).reshape(2, 3).T, "steps": np.array(4)}


def test_a_bundle_comes_back_as_it_was_saved(tmp_path):
    members = [WEIGHTS | {"steps": np.array(number)} for number in range(12)]
    Bundle(CARD, members).save(tmp_path / "model")
    loaded = Bundle.load(tmp_path / "model")
    assert loaded.card == CARD
    np.testing.assert_equal(loaded.members, members)


def swap(old, new):
    return lambda path: path.write_bytes(path.read_bytes().replace(old, new))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.unlink(), "no such model"),
        (lambda path: path.write_bytes(b""), "not a pdscope model"),
        (lambda path: path.write_bytes(path.read_bytes()[:-5]), "damaged"),
        (lambda path: path.write_bytes(save({"w": np.ones(1)})), "not a pdscope model"),
        (Bundle(CARD.model_copy(update={"version": 2}), [WEIGHTS]).save, "upgrade"),
        (swap(np.float64(5).tobytes(), bytes(8)), "changed since it was saved"),
        (swap(b" true", b"false"), "changed since it was saved"),
        (Bundle(CARD, []).save, "holds no model"),
    ],
)
def test_another_file_is_refused_with_the_cause(tmp_path, spoil, message):
    Bundle(CARD, [WEIGHTS]).save(tmp_path / "model")
    spoil(tmp_path / "model")
    with pytest.raises(InputError, match=message):
        Bundle.load(tmp_path / "model")
