from pathlib import Path

import pytest

from pdscope.core.errors import InputError
from pdscope.core.files import write_text
from pdscope.study import store
from pdscope.study.files import CHECKPOINTS, STORE

pytestmark = pytest.mark.usefixtures("folder")

OLD, NEW = (STORE / "measurement/track" / f"{digit * 20}.npz" for digit in "12")
FOLD = STORE / "severity/severity_train" / ("3" * 20)
MINE = STORE / "measurement/track/notes.txt"


def files():
    return {path for path in Path("results").rglob("*") if path.is_file() and path.suffix != ".lock"}


@pytest.fixture(autouse=True)
def stored(folder):
    for path in OLD, NEW, FOLD / "0.json", MINE:
        write_text(path, path.name)


def test_what_is_not_planned_is_put_aside_and_comes_back():
    before = files()
    store.arrange({NEW})
    assert files() == {NEW, MINE, store.superseded(OLD), store.superseded(FOLD / "0.json")}
    store.arrange({OLD, NEW, FOLD})
    assert files() == before and OLD.read_text() == OLD.name


def test_pruning_deletes_only_what_neither_the_last_run_nor_the_next_uses():
    store.arrange({FOLD})  # the last run's; the planned NEW waits among the superseded
    kept, dropped = CHECKPOINTS / NEW.stem / "epoch", CHECKPOINTS / FOLD.name / "epoch"
    write_text(kept, "")
    write_text(dropped, "")
    before = files()
    listed = store.prune_store({NEW}, dry_run=True)
    assert files() == before and listed.keys() == {store.superseded(OLD), dropped.parent}
    assert listed[store.superseded(OLD)] == len(OLD.name)
    assert store.prune_store({NEW}) == listed
    assert files() == {store.superseded(NEW), FOLD / "0.json", MINE, kept}


def test_a_second_run_is_kept_out_until_the_first_ends():
    held = store.lock()
    with pytest.raises(InputError, match="another run"):
        store.prune_store(set())
    assert OLD.exists()
    held.release()
    store.lock().release()
