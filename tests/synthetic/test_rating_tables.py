import numpy as np

from pdscope.scales.load import load_ratings
from pdscope.synthetic.rating_tables import Design, write_demo, write_download


def test_the_demo_has_the_papers_sizes_and_a_clinical_structure(tmp_path):
    write_demo(tmp_path, seed=1)
    training, validation = load_ratings(tmp_path / "training"), load_ratings(tmp_path / "validation")
    assert [(len(data.used), data.used.sum()) for data in (training, validation)] == [
        (15_986, 7_594),
        (402, 377),
    ]
    assert not training.warnings
    assert not validation.shares_people_with(training).any()
    assert training.people().max() < training.used.sum() / 3
    total, state = training.total()[training.used], training.visits.state[training.used]
    assert total[state == "ON"].mean() + 5 < total[state == "OFF"].mean()
    tapping, hands, tremor = training.of(["3.4", "3.5", "3.17"])[training.used].T
    assert np.corrcoef(tapping, hands)[0, 1] > 0.5 > 0.3 > np.corrcoef(tapping, tremor)[0, 1]


def test_sizes_are_exact_for_any_seed(tmp_path):
    for seed in range(12):
        write_download(tmp_path, Design(rows=90, complete=20 + 5 * seed), seed)
        data = load_ratings(tmp_path)
        assert (len(data.used), data.used.sum()) == (90, 20 + 5 * seed)
