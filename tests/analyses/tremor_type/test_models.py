"""The table of models, and the contract that each of them keeps."""

import numpy as np
import pytest

from pdscope import InputError, load_model
from pdscope.analyses.tremor_type.design import recipe_of
from pdscope.analyses.tremor_type.models import MODELS, vote
from pdscope.analyses.tremor_type.recipe import PoseSource, Recipe
from pdscope.analyses.tremor_type.settings import TremorTypeSettings
from pdscope.models.bundle import Bundle, Card

SHORT = {"epochs": 2, "device": "cpu"}
SMALL = TremorTypeSettings(
    network={"channels": (8, 8), "st_gcn_channels": (8,)},
    **dict.fromkeys(["training", "baseline_training", "temporal_training"], SHORT),
)
CLIPS = np.random.default_rng(0).normal(size=(18, 40, 9, 3)).astype(np.float32)
# For each model, a weight that no other has.
MARKS = {
    "spa_pta": "fusion.fuse",
    "spa_pta_temporal": "gates",
    "st_gcn": "blocks.0.importance",
    "conv1d": "layers.1.weight",
    "decision_tree": "threshold",
    "svm": "duals",
}


def fitted(name):
    """A model of three classes, and features that it has not seen."""
    kind, recipe = MODELS[name], recipe_of(name, PoseSource(estimator="mediapipe"), SMALL)
    X = kind.features(CLIPS, 30, "rest")
    return kind(recipe=recipe, n_classes=3).fit(X[:12], np.arange(12) % 3), X[12:]


def save(model, kind, path):
    about = {"predicts": "type", "classes": [*"abc"], "trained_on": "Noise.", "generated": True}
    card = Card(study="tremor_type", kind=kind, preprocessing=model.recipe.model_dump(mode="json"), **about)
    Bundle(card, [model.weights]).save(path)
    return path


@pytest.mark.parametrize("name", MODELS)
def test_each_name_builds_its_own_model(name):
    weights = fitted(name)[0].weights
    assert [other for other, mark in MARKS.items() if mark in weights] == [name]


@pytest.mark.parametrize("name", MODELS)
def test_a_model_gives_the_same_probabilities_when_fitted_again_or_saved_and_loaded(name, tmp_path):
    model, X = fitted(name)
    proba = model.predict_proba(X)
    assert proba.shape == (6, 3) and proba.min() >= 0 and np.ptp(proba, axis=0).max() > 0
    assert proba.sum(axis=1) == pytest.approx(1)
    assert model.predict_proba(X[:1]) == pytest.approx(proba[:1], abs=1e-6)
    np.testing.assert_array_equal(fitted(name)[0].predict_proba(X), proba)
    bundle = Bundle.load(save(model, name, tmp_path / "model"))
    recipe = Recipe.model_validate(bundle.card.preprocessing)
    loaded = MODELS[bundle.card.kind](recipe=recipe, n_classes=3, weights=bundle.members[0])
    np.testing.assert_array_equal(loaded.predict_proba(X), proba)


def test_a_file_of_an_unknown_kind_is_not_taken_for_another(tmp_path):
    path = save(fitted("svm")[0], "transformer", tmp_path / "model")
    (tmp_path / "a.mp4").touch()
    with pytest.raises(InputError, match="cannot apply a model of the kind 'transformer'"):
        load_model(path).predict(tmp_path / "a.mp4")


def test_a_tie_of_votes_goes_to_the_likelier_class():
    assert vote(np.array([[0.5, 0.4, 0.1], [0.5, 0.4, 0.1], [0, 1, 0]])) == 0
    assert vote(np.array([[0.5, 0.05, 0.45], [0, 0.55, 0.45], [0.5, 0.05, 0.45], [0, 0.55, 0.45]])) == 1
