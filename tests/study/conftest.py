import os

import pytest


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working directory, with an environment that a run may change."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    return tmp_path
