"""The table of severity models, and the contract that each of them keeps."""

from contextlib import chdir
from itertools import product

import numpy as np
import pytest
from pydantic import ValidationError

from pdscope import InputError, load_model
from pdscope.analyses.severity.models import MODELS
from pdscope.analyses.severity.settings import SeveritySettings
from pdscope.core.sides import SIDES
from pdscope.models.bundle import Bundle, Card

TRAINED = [name for name, kind in MODELS.items() if kind]


@pytest.fixture(scope="module")
def study(toy_study):
    study = toy_study()
    for number in range(6):
        study.add(f"P{number}", (0, 1 + number % 2 * 2))
    study.run()
    return study


def test_an_unknown_name_in_the_settings_is_an_error():
    with pytest.raises(
        ValidationError, match=r"'random_forrest' is not one of .* did you mean random_forest"
    ):
        SeveritySettings(models=["ordinal", "random_forrest"])


@pytest.mark.parametrize("kind", ["transformer", "measured"])
def test_a_model_file_of_an_unknown_kind_is_an_error(study, tmp_path, kind):
    known = Bundle.load(study.result("ordinal.safetensors"))
    Bundle(Card(**dict(known.card) | {"kind": kind}), known.members).save(tmp_path / "model")
    with pytest.raises(InputError, match=f"cannot apply a model of the kind '{kind}'"):
        load_model(tmp_path / "model").predict(study.folder / "0.mp4")


@pytest.mark.parametrize(
    ("name", "weight"), [("conv_lstm", "prediction.weight"), ("random_forest", "roots"), ("ordinal", "cuts")]
)
def test_each_name_trains_its_own_model(study, name, weight):
    bundles = {each: Bundle.load(study.result(f"{each}.safetensors")) for each in TRAINED}
    assert bundles[name].card.kind == name
    assert [each for each, bundle in bundles.items() if weight in bundle.members[0]] == [name]


@pytest.mark.parametrize("name", TRAINED)
def test_a_model_gives_the_same_probabilities_after_saving_and_loading(study, tmp_path, name):
    step = study.analysis.statistics.trained[name]["0"].step
    model, y = MODELS[name](**step.parameters, n_classes=4), np.tile([0, 1, 0, 3], 3)  # none in class 2
    with chdir(study.folder):
        X = np.array([model.features(*hand) for hand in product(step.recordings, SIDES)])
        assert model.fit(X[:8], y[:8], (X[8:], y[8:])) is model
        proba = model.predict_proba(X)
        assert proba.shape == (12, 4) and proba.min() >= 0 and proba.sum(1) == pytest.approx(np.ones(12))
        assert np.ptp(proba, axis=0).max() > 0
        np.testing.assert_allclose(model.predict_proba(X[3:4]), proba[3:4], atol=1e-6)

        Bundle(step.card, [model.weights]).save(tmp_path / "model")
        loaded = Bundle.load(tmp_path / "model")
        restored = MODELS[name](**loaded.card.preprocessing, n_classes=4, weights=loaded.members[0])
        np.testing.assert_array_equal(restored.predict_proba(X), proba)
