from types import SimpleNamespace

import numpy as np
import pytest

from pdscope.tracking.joining import join_hands

TIP = np.array([50.0, 0])


def segment(rng, start_s, with_tip):
    """A still palm, whose parts lie elsewhere each time, and a fingertip that shakes by ±3 px."""
    time_s = start_s + np.arange(31) / 30
    parts = np.tile(rng.uniform(-20, 20, (2, 16, 2)), (31, 1, 1, 1))
    if with_tip:
        parts[:, 0, rng.integers(16)] = TIP + np.outer(3 * np.sin(2 * np.pi * 5 * time_s), [0, 1])
    return SimpleNamespace(parts=parts, last_seen=parts[-1])


@pytest.mark.parametrize("seed", range(5))
def test_one_path_returns_to_a_fingertip_that_key_frames_missed(seed):
    rng, seen = np.random.default_rng(seed), [True, False, False, True, False, True]
    paths, keys = join_hands([segment(rng, second, tip) for second, tip in enumerate(seen)])
    shakes = paths[1:, 0, :, 1].reshape(6, 30, -1).std(axis=1) > 2
    assert seen in shakes.T.tolist()
    assert np.abs(np.diff(paths, axis=0)).max() < 3  # and no path jumps where another part takes over
    assert len(keys) == 6
