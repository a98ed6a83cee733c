"""The short form's steps: the search, its bootstrap, Spearman's correlation in shards, and the section."""

import json
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from pdscope.analyses.shortform.settings import AnalysisOptions, Constraints, SearchOptions, ShortFormSettings
from pdscope.core.errors import InputError
from pdscope.core.files import write_text
from pdscope.core.problems import Problem, Problems, collecting
from pdscope.core.progress import Progress, ProgressDisplay
from pdscope.core.tables import csv_text
from pdscope.report.section import Section
from pdscope.scales.dataset import Dataset
from pdscope.scales.load import load_dataset, source_files
from pdscope.scales.options import TableOptions
from pdscope.study.analysis import Analysis, Published
from pdscope.study.digests import cached_digests
from pdscope.study.files import PARAMS, SCRATCH
from pdscope.study.provenance import Sources
from pdscope.study.step import Input, Step

if TYPE_CHECKING:  # planning a study does not wait for numba
    from pdscope.analyses.shortform.problem import SearchProblem

IN_TRAINING = "the participant is also in the training data"
NEEDS = (
    "rating tables: in params.yaml, set shortform.training to a PPMI or AMP-PD folder, or to one table "
    "with a column for each item"
)


class Ratings(BaseModel):
    """One data set: a table or a folder of them, and how it is read."""

    source: Path
    files: dict[Path, Input] = {}  # the user's files that are read
    generated: Input | None = None  # or else the demo's folder
    options: TableOptions

    def digests(self, prefix: str) -> dict[str, str]:
        """Of each file, by its name within the source."""
        return {
            f"{prefix}{path.relative_to(self.source) if self.source in path.parents else path.name}": file.key
            for path, file in self.files.items()
        }

    def load(self, **options: Any) -> Dataset:
        if not self.generated and set(source_files(self.source, self.options)) != set(self.files):
            raise InputError(f"{self.source} changed while the workflow ran; run it again")
        return load_dataset(self.source, self.options.model_copy(update=options))

    def problem(
        self, given: SearchOptions, threads: int, progress: Progress | None = None
    ) -> "SearchProblem":
        from pdscope.analyses.shortform.problem import SearchProblem

        return SearchProblem(self.load(), given, threads, progress)

    def as_validation(self, training: Dataset | None, same_ids: bool) -> Dataset:
        """The training data's items, without anyone who is in the training data."""
        from pdscope.analyses.shortform.problem import require_rows

        if training is None:
            data = self.load()
        else:
            scale = "mds-updrs" if training.mds_updrs else "other"
            data = self.load(items=tuple(training.items), total=tuple(training.total_items), scale=scale)
            data = data.dropping(data.shares_people_with(training), IN_TRAINING) if same_ids else data
        advice = " If equal ids are different people, set same_ids: false."
        require_rows(data, f"{self.source}: ", advice if IN_TRAINING in data.dropped() else "")
        return data


class DemoRatings(Step):
    """Writes training/ and validation/."""

    output = "shortform/shortform_demo/{key}"

    seed: int

    def run(self, output: Path, threads: int) -> None:
        from pdscope.synthetic.rating_tables import write_demo

        write_demo(output, self.seed)


class Search(Step):
    """Writes results.json, predictions.parquet, top.csv, any_item.json and remote.json."""

    output = "shortform/shortform_search/{key}"

    training: Ratings
    validation: Ratings | None
    same_ids: bool
    options: AnalysisOptions

    def run(self, output: Path, threads: int) -> None:
        from pdscope.analyses.shortform.analysis import analyse

        generated, second = bool(self.training.generated), self.validation
        with ProgressDisplay("searching") as progress:
            problem = self.training.problem(self.options, threads, progress)
            validation = second.as_validation(problem.data, self.same_ids) if second else None
            results, predictions = analyse(problem, validation, self.options, generated)
        write_text(output / "results.json", json.dumps(results.as_json(), allow_nan=False))
        predictions.to_parquet(output / "predictions.parquet")
        write_text(output / "remote.json", "null")  # unless there is such a form
        for kind, found in results.forms.items():
            found.form.save(output / f"{kind}.json")
        columns = ["kind", "rank", "items", "evs", "evs_low", "evs_high", "pearson", "spearman"]
        columns += ["slope", "intercept", "generated"]
        rows = (row | {"items": "; ".join(row["items"]), "generated": generated} for row in results.ranked())
        write_text(output / "top.csv", csv_text(columns, (map(row.get, columns) for row in rows)))


class Stability(Step):
    output = "shortform/shortform_stability/{key}.json"

    training: Ratings
    options: SearchOptions
    bootstraps: int

    def run(self, output: Path, threads: int) -> None:
        from pdscope.analyses.shortform.resampling import stability

        with ProgressDisplay("bootstrap samples") as progress:
            found = stability(self.training.problem(self.options, threads, progress), self.bootstraps)
        write_text(output, json.dumps(found))


class SpearmanShard(Step):
    output = "shortform/shortform_spearman/{key}.json"

    training: Ratings
    options: SearchOptions
    shard: tuple[int, int]  # its index, and their number

    def run(self, output: Path, threads: int) -> None:
        from pdscope.analyses.shortform.spearman import Spearman

        found = Spearman(self.training.problem(self.options, threads)).shard(*self.shard)
        write_text(output, json.dumps(found))


class ShortFormSection(Step):
    """Writes analysis.json and section.json."""

    output = "shortform/shortform_section/{key}"

    search: Input | None  # None in a study without tables
    stability: Input | None = None
    shards: tuple[Input, ...] = ()
    options: SearchOptions

    def run(self, output: Path, threads: int) -> None:
        if self.search is None:
            reason = {"version": 1, "reason": "the study has no rating tables"}
            write_text(output / "analysis.json", json.dumps(reason, indent=1))
            Section(name="shortform", title="Short form", needs=NEEDS).save(output / "section.json")
            return
        import pandas as pd

        from pdscope.analyses.shortform.results import ShortFormResults
        from pdscope.report.shortform import shortform_section

        found = _read_json(self.search / "results.json")
        found["stability"] = _read_json(self.stability) if self.stability else {}
        if self.shards:
            from pdscope.analyses.shortform.spearman import merge_shards

            found["spread"]["spearman_all"] = merge_shards(list(map(_read_json, self.shards)))
        write_text(output / "analysis.json", json.dumps(found, indent=1))
        predictions = pd.read_parquet(self.search.path / "predictions.parquet")
        shortform_section(ShortFormResults(**found), predictions, self.options).save(output / "section.json")


def _read_json(product: Input) -> Any:
    return json.loads(product.path.read_bytes())


class _Check(Step):
    """Runs while a study is planned, and not in a job. By its key, unchanged tables are read once."""

    output = "shortform/{key}.json"  # under results/scratch

    training: Ratings
    validation: Ratings | None
    settings: ShortFormSettings

    def run(self, output: Path, threads: int) -> None:
        from pdscope.analyses.shortform.resampling import require_feasible_curve, require_feasible_repeats
        from pdscope.analyses.shortform.spearman import Spearman

        faults: list[Problem] = []
        settings, problem = self.settings, None
        with collecting(faults, PARAMS, "shortform: "):
            problem = self.training.problem(settings, threads)
            require_feasible_curve(problem, settings.curve_length)
            require_feasible_repeats(problem, settings.folds + settings.bootstraps)
            if settings.spearman_shards:
                Spearman(problem).require_feasible(settings.spearman_shards)
        if self.validation:
            with collecting(faults, PARAMS, "shortform: "):
                self.validation.as_validation(problem.data if problem else None, settings.same_ids)
        if faults or problem is None:
            raise Problems(faults)
        summary = f"{len(problem.total):,} of {len(problem.data.used):,} training assessments can be used"
        write_text(output, json.dumps({"remote": "remote" in problem.spaces, "summary": summary}))


class ShortForm(Analysis):
    name = "shortform"
    Settings = ShortFormSettings
    settings: ShortFormSettings

    @cached_property
    def training(self) -> Ratings | None:
        return self._ratings("training", self.settings.training, self.settings.id)

    @cached_property
    def validation(self) -> Ratings | None:
        id_column = self.settings.validation_id or self.settings.id
        return self._ratings("validation", self.settings.validation, id_column)

    def check(self) -> None:
        if self.settings.validation and not self.settings.training:
            raise InputError("shortform.validation is given, so shortform.training must be too.")
        _ = self._checked

    def summary(self) -> str:
        return self._checked["summary"]

    @property
    def sources(self) -> Sources:
        sets = {"training": self.training, "validation": self.validation}
        return {f"the {name} ratings": data.digests(f"{name}: ") for name, data in sets.items() if data}

    @cached_property
    def section(self) -> ShortFormSection:
        settings, training, count = self.settings, self.training, self.settings.spearman_shards
        # The options that a step does not use stay at their defaults, so that they do not change its key.
        bare = SearchOptions(**dict(settings.only(Constraints)))
        seeded = bare.model_copy(update={"seed": settings.seed})
        if training is None:
            return ShortFormSection(search=None, options=seeded)
        options, same_ids = settings.only(AnalysisOptions), settings.same_ids
        search = Search(training=training, validation=self.validation, same_ids=same_ids, options=options)
        stability = Stability(training=training, options=seeded, bootstraps=settings.bootstraps)
        shards = [SpearmanShard(training=training, options=bare, shard=(at, count)) for at in range(count)]
        return ShortFormSection(
            search=search.product,
            stability=stability.product if settings.bootstraps else None,
            shards=tuple(shard.product for shard in shards),
            options=seeded,
        )

    @property
    def sections(self) -> list[Input]:
        return [self.section.product / "section.json"]

    @property
    def published(self) -> Published:
        search = self.section.search
        return {
            "shortform/analysis.json": self.section.product / "analysis.json",
            "shortform/top.csv": search and search / "top.csv",
            "shortform/any_item.json": search and search / "any_item.json",
            "shortform/remote.json": search / "remote.json" if search and self._checked["remote"] else None,
        }

    def _ratings(self, name: str, path: str | None, id_column: str | None) -> Ratings | None:
        options = self.settings.only(TableOptions).model_copy(update={"id": id_column})
        if self.study.demo and not self.settings.training:
            folder = DemoRatings(seed=self.study.settings.demo.seed).product / name
            return Ratings(source=folder.path, generated=folder, options=options)
        if not path:
            return None
        source = Path(path).expanduser()
        digests = cached_digests(source_files(source, options))
        files = {file: Input(path=file, key=digests[file]) for file in sorted(digests)}
        return Ratings(source=source, files=files, options=options)

    @cached_property
    def _checked(self) -> dict[str, Any]:
        """Whether there is a `remote` form, and a `summary` of the tables. Raises Problems."""
        if self.training is None or self.training.generated:
            return {"remote": True, "summary": "the rating tables are generated" if self.training else ""}
        check = _Check(training=self.training, validation=self.validation, settings=self.settings)
        if not (path := SCRATCH / check.output.format(key=check.key)).exists():
            check.run(path, 1)
        return json.loads(path.read_bytes())
