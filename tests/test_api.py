"""The public API, through the examples of docs/api.md."""

import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pdscope
from pdscope.synthetic.rating_tables import Design, write_download
from pdscope.synthetic.render import render
from pdscope.synthetic.scene import Camera, Rhythm, Scene, Tremor

DOCS = Path(__file__).parents[1] / "docs"
PAGE = (DOCS / "api.md").read_text(encoding="utf-8")


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True).stdout


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page, flags=re.M | re.S)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, released):
    """The files that the examples name, all generated."""
    folder = tmp_path_factory.mktemp("api")
    scene = Scene(11, "raised", Tremor(Rhythm(20, 5.3)), seconds=4, camera=Camera(size=(960, 540)))
    render(scene, folder / "visit1.mp4")
    (folder / "recordings.csv").write_text("video,participant,left_rating\nvisit1.mp4,P1,2\n")
    write_download(folder / "ppmi", Design(rows=400, complete=300), seed=0)
    shutil.copytree(released / "severity", folder / "results/severity")
    return folder


@pytest.fixture(scope="module")
def names(folder):
    """What the page's examples define, when they are run in order."""
    defined = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for example in examples(PAGE):
            exec(example, defined)
    return defined


def test_the_measurement_example_finds_the_tremor(names):
    hands = names["hands"].set_index("hand")
    assert isinstance(names["found"], pdscope.Assessment)
    assert hands.frequency_hz["left"] == pytest.approx(5.3, abs=0.05)
    assert hands.rating.to_dict() == {"left": 2, "right": 0}


def test_the_model_example_gives_each_hands_probabilities(names):
    predictions = names["predictions"]
    assert (list(predictions.of), set(predictions.status)) == (["left", "right"], {"ok"})
    assert list(predictions.filter(regex="^p_").sum(axis=1)) == pytest.approx([1, 1], abs=0.001)
    assert "generated data" in names["output"].warnings[0]


def test_the_sheet_example_measures_each_row(names):
    assert names["recordings"].left_rating.to_dict() == {2: 2}
    assert names["measured"][["participant", "rating"]].to_numpy().tolist() == [["P1", 2], ["P1", 0]]


def test_the_short_form_example_ranks_forms_of_the_loaded_items(names, folder):
    assert names["visits"].dropped.value_counts().to_dict() == names["ratings"].dropped()
    best = names["forms"].query("kind == 'any_item'")
    assert list(best["rank"]) == [1, 2, 3, 4, 5] and best.evs.is_monotonic_decreasing
    assert [item[:2] for item in best["items"][0]] == ["3."] * 3
    assert (folder / "form.json").is_file()


def test_the_magnification_example_writes_every_frame(names, folder):
    assert names["frames"] == 120 and (folder / "magnified.mp4").is_file()


def test_bad_input_raises_input_error(names, folder):
    assert "no-such-sheet.csv: cannot be read" in names["message"]
    with pytest.raises(pdscope.InputError, match="must be below its high end"):
        pdscope.magnify(folder / "visit1.mp4", folder / "other.mp4", band=(7, 3))
    with pytest.raises(pdscope.InputError, match="no such model file"):
        pdscope.load_model(folder / "other.safetensors")


def test_the_example_of_the_measurement_page_runs(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    (example,) = examples((DOCS / "measurement.md").read_text(encoding="utf-8"))
    exec(example, {})
    assert [float(word) for word in capsys.readouterr().out.split()] == pytest.approx([5.3, 2], abs=0.05)


@pytest.mark.parametrize("name", pdscope.__all__)
def test_the_page_names_every_public_name_and_its_parameters(name):
    public, expected = getattr(pdscope, name), {name}
    if inspect.isfunction(public) or name in ("RecordingOptions", "MeasurementSettings"):
        expected |= set(inspect.signature(public).parameters) - {"digests_of"}  # a study's cache
    quoted = re.findall(r"`([^`]+)`", re.sub(r"```.*?```", "", PAGE, flags=re.S))
    assert expected <= set(re.findall(r"\w+", " ".join(quoted)))


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(pdscope, "asess") and "assess" in dir(pdscope)


def test_importing_pdscope_loads_only_the_standard_library():
    loaded = python(
        "-c", "import sys; old = set(sys.modules); import pdscope; print(*set(sys.modules) - old)"
    )
    assert {name for name in loaded.split() if name.split(".")[0] not in sys.stdlib_module_names} == {
        "pdscope"
    }


def test_the_command_prints_the_version():
    assert python("-m", "pdscope.cli", "--version") == f"pdscope {pdscope.__version__}\n"


def test_the_imports_that_earlier_docs_showed_still_work():
    from pdscope.synthetic import cohort
    from pdscope.tremor.assess import assess
    from pdscope.tremor.options import RecordingOptions

    # The generator's other names are imported at the top of this file, as those docs had them.
    assert (assess, RecordingOptions) == (pdscope.assess, pdscope.RecordingOptions)
    assert cohort.plan(seed=1, participants=1) and callable(cohort.write_cohort)
