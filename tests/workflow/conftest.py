import pytest

from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Camera, Rhythm, Scene, Tremor


@pytest.fixture(scope="session")
def film():
    def write(path, mm, hz, seed=3):
        tremor = Tremor(Rhythm(mm=mm, hz=hz), mode="translation")
        render(Scene(seed, "raised", tremor, seconds=3.6, camera=Camera(size=(640, 360))), path)

    return write


@pytest.fixture(scope="module")
def labelled(new_study, film):
    """An unbuilt study in which every analysis runs, at the least size."""
    from pdscope.synthetic.rating_tables import write_demo

    study, rows = new_study(), ["video,participant,left_rating,right_rating,diagnosis"]
    for number, diagnosis in enumerate(["PT", "ET"] * 2):
        film(study.path / f"data/{number}.mp4", 15 + number, 5 + 2 * (number % 2), seed=3 + number)
        rows.append(f"{number}.mp4,P{number},2,0,{diagnosis}")
    (study.path / "data/recordings.csv").write_text("\n".join(rows))
    write_demo(study.path / "data/ratings", 1)
    study.set(
        severity={"folds": 3, "models": ["conv_lstm", "measured"], "training": {"epochs": 1}},
        tremor_type={"folds": 2, "models": ["conv1d"], "ablations": [], "training": {"epochs": 1}},
        shortform={"training": "data/ratings/validation"},
    )
    return study
