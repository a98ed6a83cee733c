import pytest

from pdscope.core.arrays import load_arrays, save_arrays
from pdscope.core.errors import InputError


def test_arrays_load_unless_their_format_is_later(tmp_path):
    save_arrays(tmp_path / "no suffix", 2, counts=[1, 2])
    for version in 2, 3:
        loaded = load_arrays(tmp_path / "no suffix", version)
        assert {name: array.tolist() for name, array in loaded.items()} == {"counts": [1, 2]}
    with pytest.raises(InputError, match="later pdscope"):
        load_arrays(tmp_path / "no suffix", 1)
