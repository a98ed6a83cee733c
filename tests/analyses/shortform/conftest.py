import pytest

from pdscope.analyses.shortform.problem import SearchProblem
from pdscope.analyses.shortform.settings import ShortFormSettings
from pdscope.scales.load import load_dataset
from pdscope.synthetic.rating_tables import Design, write_download


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    """Small generated training and validation folders."""
    folder = tmp_path_factory.mktemp("ratings")
    write_download(folder / "training", Design(rows=1500, complete=700), seed=4)
    write_download(
        folder / "validation", Design(rows=620, complete=600, first_id=9000, controls=0, early=False), seed=4
    )
    return folder


@pytest.fixture(scope="session")
def make_problem(downloads):
    def make(source=downloads / "training", **options):
        quick = {"length": 3, "draws": 200, "folds": 4, "curve_length": 3, "spearman_sample": 500, "top": 5}
        settings = ShortFormSettings(**quick | options)
        return SearchProblem(load_dataset(source, settings), settings)

    return make
