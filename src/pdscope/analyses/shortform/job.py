"""The short form's part of a study: its data, its keys, and the steps that the workflow runs."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pdscope.analyses.shortform.progress import ProgressLine
from pdscope.analyses.shortform.settings import ShortFormSettings
from pdscope.core.errors import InputError
from pdscope.core.files import write_text
from pdscope.core.problems import Problem, Problems
from pdscope.report.section import Section
from pdscope.study.files import SCRATCH, STORE
from pdscope.study.keys import code_key, file_digests, key, versions
from pdscope.study.settings import PARAMS, Settings

if TYPE_CHECKING:  # every cluster job imports this module, so the heavy imports wait
    from pdscope.analyses.shortform.task import Task
    from pdscope.scales.dataset import Dataset

SHORTFORMS = STORE / "shortform"
DEMO_TABLES = STORE / "demo" / "ratings"
IN_TRAINING = "the participant is also in the training data"
WITHOUT_TABLES = Section(
    name="shortform",
    title="Short form",
    needs="rating tables: in params.yaml, set shortform.training to a PPMI or AMP-PD folder, or to one table "
    "with a column for each item",
)


@dataclass
class ShortFormJob:
    study: Settings

    @property
    def settings(self) -> ShortFormSettings:
        return self.study.shortform

    @property
    def generated(self) -> bool:
        return self.study.is_demo and self.settings.training is None

    @cached_property
    def sources(self) -> dict[str, Path]:
        """The training data and, if there is any, the validation data. Empty in a study without tables."""
        if self.generated:
            code = code_key("synthetic/rating_tables.py", "shortform/scale.py", "scripts/shortform_demo.py")
            folder = DEMO_TABLES / key(self.study.demo.seed, code, versions("numpy"))
            return {"training": folder / "training", "validation": folder / "validation"}
        given = {"training": self.settings.training, "validation": self.settings.validation}
        return {name: Path(path).expanduser() for name, path in given.items() if path and given["training"]}

    @cached_property
    def digests(self) -> dict[str, str]:
        """Of each file of the user's that is read."""
        from pdscope.scales.load import source_files

        return {
            f"{name}: {path.relative_to(source) if source in path.parents else path.name}": digest
            for name, source in ({} if self.generated else self.sources).items()
            for path, digest in file_digests(source_files(source, self.settings)).items()
        }

    def to_generate(self) -> list[Path]:
        return [self.sources["training"].with_name("README.txt")] if self.generated else []

    def stored(self, name: str) -> Path | None:
        """Where one of the main analysis's files is."""
        return self._folder("bootstraps", "spearman_shards") / name if self.sources else None

    def stability(self) -> list[Path]:
        folder = self._folder(
            "curve_length", "spearman_sample", "spearman_shards", "top", "keep", "draws", "folds"
        )
        return [folder / "stability.json"] if self.sources and self.settings.bootstraps else []

    def shards(self) -> list[Path]:
        count = self.settings.spearman_shards if self.sources else 0
        folder = self._folder(
            "bootstraps", "curve_length", "spearman_sample", "keep", "draws", "folds", "seed"
        )
        return [folder / f"spearman-{index}.npz" for index in range(count)]

    def section(self) -> Path:
        drawing = code_key("report", "scripts/shortform_section.py"), versions("jinja2", "matplotlib")
        return SHORTFORMS / key(self._folder(), drawing) / "section.json"

    def remote_form(self) -> Path | None:
        """Where the remote form is, if the scale and the constraints allow one."""
        barred = self.sources and not self.generated and not self._verdict()["remote"]
        return None if barred else self.stored("remote.json")

    def check(self) -> None:
        """Raise for whatever would stop the analysis."""
        if self.settings.validation and not self.settings.training:
            raise InputError("shortform.validation is given, so shortform.training must be too.")
        if self.sources and not self.generated:
            self._verdict()

    def require_planned(self, output: Path | str) -> None:
        """Raise unless the tables, as they are now, still give the key that a job was planned under."""
        now = ShortFormJob(self.study)
        if Path(output) not in (now.stored("analysis.json"), now.section(), *now.stability(), *now.shards()):
            raise InputError("the rating tables or the code changed while the workflow ran; run it again")

    def summary(self) -> str:
        """The tables in a few words, or "" in a study without any."""
        if self.generated or not self.sources:
            return "the rating tables are generated" if self.generated else ""
        return str(self._verdict()["summary"])

    def task(self) -> "Task":
        from pdscope.analyses.shortform.task import Task
        from pdscope.scales.load import load_ratings

        return Task(load_ratings(self.sources["training"], self.settings), self.settings)

    def validation(self, training: "Dataset | None") -> "Dataset | None":
        """The same items in the validation data, without anyone who is in the training data."""
        from pdscope.analyses.shortform.task import require_rows
        from pdscope.scales.load import load_ratings

        if "validation" not in self.sources:
            return None
        reading: dict[str, Any] = {"id": self.settings.validation_id or self.settings.id}
        if training is not None:
            scale = "mds-updrs" if training.mds_updrs else "other"
            reading |= {"items": tuple(training.items), "total": tuple(training.total_items), "scale": scale}
        data = load_ratings(self.sources["validation"], self.settings.model_copy(update=reading))
        if training is not None and self.settings.same_ids:
            data = data.dropping(data.shares_people_with(training), IN_TRAINING)
        advice = (
            " If equal ids are different people, set same_ids: false."
            if IN_TRAINING in data.dropped()
            else ""
        )
        require_rows(data, f"{self.sources['validation']}: ", advice)
        return data

    def analyse(self, folder: Path, threads: int) -> None:
        from threadpoolctl import threadpool_limits

        from pdscope.analyses.shortform.analysis import analyse
        from pdscope.core.tables import csv_text

        task = self.task()
        with threadpool_limits(1):
            analysis = analyse(
                task, self.validation(task.data), self.settings, self.generated, threads, ProgressLine()
            )
        write_text(folder / "analysis.json", json.dumps(analysis.results, indent=1, allow_nan=False))
        for kind in ("any_item", "remote"):
            form = analysis.forms.get(kind)
            write_text(folder / f"{kind}.json", form.model_dump_json(indent=1) if form else "null")
        figures = ["evs", "evs_low", "evs_high", "pearson", "spearman", "slope", "intercept"]
        rows = [
            [
                kind,
                entry.get("rank", place),
                "; ".join(entry["items"]),
                *map(entry.get, figures),
                self.generated,
            ]
            for kind, name in (("any_item", "best"), ("remote", "remote"))
            for place, entry in enumerate(analysis.results.get(name, []), 1)
        ]
        write_text(folder / "top.csv", csv_text(["kind", "rank", "items", *figures, "generated"], rows))

    def resample(self, path: Path, threads: int) -> None:
        from threadpoolctl import threadpool_limits

        from pdscope.analyses.shortform.resampling import stability

        with threadpool_limits(1):
            found = stability(self.task(), self.settings.bootstraps, threads, ProgressLine())
        write_text(path, json.dumps(found))

    def _folder(self, *irrelevant: str) -> Path:
        scripts = [f"scripts/shortform_{step}.py" for step in ("analyse", "stability", "spearman")]
        code = code_key("shortform", "study/ratings", "study/tables.py", "study/cells.py", *scripts)
        settings = self.settings.model_dump(exclude=set(irrelevant))
        libraries = versions("numba", "numpy", "openpyxl", "python-dateutil", "scikit-learn", "scipy")
        return SHORTFORMS / key(settings, self.sources if self.generated else self.digests, code, libraries)

    def _verdict(self) -> dict[str, Any]:
        """What checking found. It is kept under the key, so that unchanged tables are read once."""
        path = SCRATCH / "shortform" / f"{self._folder().name}.json"
        if not path.exists():
            task = self._checked_task()
            summary = f"{len(task.total):,} of {len(task.data.used):,} training assessments can be used"
            write_text(path, json.dumps({"remote": "remote" in task.spaces, "summary": summary}))
        return json.loads(path.read_bytes())

    def _checked_task(self) -> "Task":
        from pdscope.analyses.shortform.resampling import require_feasible_curve, require_feasible_repeats
        from pdscope.analyses.shortform.spearman import Spearman

        problems: list[Problem] = []
        task = None
        with _collected(problems):
            task = self.task()
            require_feasible_curve(task, self.settings.curve_length)
            require_feasible_repeats(task, self.settings.folds + self.settings.bootstraps)
            if self.settings.spearman_shards:
                Spearman(task).require_feasible(self.settings.spearman_shards)
        with _collected(problems):
            self.validation(task.data if task else None)
        if problems or task is None:
            raise Problems(problems)
        return task


def gather(
    analysis: Path | str | None, stability: Sequence[Path | str] = (), shards: Sequence[Path | str] = ()
) -> dict[str, Any]:
    """What the steps have stored, as one record."""
    if not analysis:
        return {"version": 1, "reason": "the study has no rating tables"}
    results = json.loads(Path(analysis).read_bytes())
    results["stability"] = next((json.loads(Path(path).read_bytes()) for path in stability), {})
    if shards:
        from pdscope.analyses.shortform.analysis import outline
        from pdscope.analyses.shortform.search import Ranking
        from pdscope.analyses.shortform.spearman import load_shard

        every = Ranking.merged([load_shard(path) for path in shards], keep=1)
        assert every.distribution is not None
        items = list(results["data"]["training"]["item_means"])
        best = {"items": [items[at] for at in every.subsets[0]], "best": every.scores[0]}
        results["spread"]["spearman_all"] = outline(every.distribution) | best
    return results


@contextmanager
def _collected(problems: list[Problem]) -> Iterator[None]:
    try:
        yield
    except Problems as found:
        problems += found.problems
    except InputError as error:
        problems.append(Problem(PARAMS, f"shortform: {error}"))
