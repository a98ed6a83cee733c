import numpy as np
import pytest

from pdscope.analyses.severity.features import path_features


def test_table_7s_features_of_known_sines():
    time = np.arange(1200) / 120
    path = np.column_stack([np.sin(2 * np.pi * 15 * time), 2 * np.sin(2 * np.pi * 5 * time)])
    # The powers are 1 at 15 Hz and 4 at 5 Hz, so their mean is 7 Hz, from which 15 Hz is too far.
    assert path_features(path, 120, half_width_hz=6) == pytest.approx([4, 4, 5, 7, 0.8])


def test_a_point_that_never_moves_has_finite_features():
    assert np.isfinite(path_features(np.ones((30, 2)), 30, 6)).all()
