import numpy as np
import pytest

from pdscope.evaluation.embedding import embed


def test_a_mislabelled_hand_lies_outside_its_envelope():
    labels = np.repeat([0, 1, 2], [30, 30, 3])
    features = np.random.default_rng(0).normal(4 * labels[:, None], 1, (63, 16))
    labels[40] = 0
    found = embed(features, labels, perplexity=50, exaggeration=30)
    assert found.perplexity == 62 / 3 and [each.label for each in found.envelopes] == [0, 1]
    assert 40 in found.outliers and len(found.outliers) <= 6


def test_few_or_equal_features_have_no_embedding():
    assert embed(np.eye(5, 16), np.zeros(5), 50, 30) is embed(np.ones((40, 16)), np.zeros(40), 50, 30) is None


@pytest.mark.parametrize("count", [6, 10, 16])
def test_a_small_fold_does_not_collapse_into_one_point(count):
    features = np.random.default_rng(1).normal(size=(count, 16)) * [1, *[0.1] * 15]
    assert np.ptp(embed(features, np.zeros(count), 50, 30).points) > 1
