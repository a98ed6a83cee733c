"""The search as the command and the Python API run it, with the slower extras only on request."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pdscope.analyses.shortform import resampling
from pdscope.analyses.shortform.forms import Form
from pdscope.analyses.shortform.problem import SearchProblem
from pdscope.analyses.shortform.results import SearchResult
from pdscope.analyses.shortform.settings import CommandOptions
from pdscope.analyses.shortform.summary import summarise
from pdscope.core.errors import InputError
from pdscope.core.problems import validated
from pdscope.core.progress import Progress
from pdscope.core.threads import one_blas_thread
from pdscope.scales.dataset import Dataset
from pdscope.scales.load import load_dataset
from pdscope.scales.options import TableOptions

if TYPE_CHECKING:
    import pandas as pd

BUDGET_S = 10  # of one core, for scoring every subset; a longer search prunes


def search_short_form(
    source: "Path | str | Dataset | pd.DataFrame",
    length: int = 8,
    *,
    validate: bool = False,
    save: Path | str | None = None,
    save_remote: Path | str | None = None,
    progress: Progress | None = None,
    warn: Callable[[str], None] | None = None,
    **options: Any,
) -> SearchResult:
    """Find the items that best predict a scale's total, by an exact search of every subset.

    Parameters
    ----------
    source : str, Path, Dataset or DataFrame
        A PPMI or AMP-PD folder, a table with a column for each item, or what `load_ratings` gave.
    length : int
        Items in the form.
    validate : bool
        Add credible intervals, prediction intervals and nested cross-validation.
    save, save_remote : str or Path, optional
        Where to write the best form, and the best remote form, with their prediction intervals.
    progress, warn : callable, optional
        Are called with (done, total) during the search, and with each warning before it.
    **options
        `weights`, `include`, `exclude`, `quotas`, `top`, `keep`, `folds`, `draws` and `seed`, as in
        params.yaml; `curve` and `threads`, as in the command; and those of `load_ratings`.

    Returns
    -------
    SearchResult
        `to_pandas()` lists the best forms, and `forms` holds the winner of each kind.

    Raises
    ------
    InputError
        If an option or a table cannot be used, or the search would take too long.

    Examples
    --------
    >>> search_short_form("ppmi", 6, quotas={"III": "2..4"}).to_pandas()  # doctest: +SKIP
    """
    chosen = validated(CommandOptions, options | {"length": length})
    if not isinstance(source, Dataset):
        source = load_dataset(source, chosen)
    elif reading := chosen.model_fields_set & set(TableOptions.model_fields):
        raise InputError(f"{min(reading)}: the ratings are already loaded, so give this to load_ratings")
    problem = SearchProblem(source, chosen, chosen.threads, progress)
    if warn:
        for warning in problem.warnings():
            warn(warning)
    paths = {kind: Path(path) for kind, path in (("any_item", save), ("remote", save_remote)) if path}
    _require_savable(problem, paths)
    resampling.require_feasible_curve(problem, chosen.curve)

    with one_blas_thread():
        rankings = problem.rankings(BUDGET_S)
        held_out = resampling.nested_cv(problem) if validate or paths else {}
        forms = resampling.best_forms(problem, rankings, held_out)
        result = SearchResult(**summarise(problem, rankings, intervals=validate), forms=forms)
        if validate:
            result.nested = {kind: found.fit(problem) for kind, found in held_out.items()}
        if chosen.curve:
            result.curve = resampling.length_curve(problem, chosen.curve)
    for kind, path in paths.items():
        forms[kind].save(path)
    return result


def _require_savable(problem: SearchProblem, paths: dict[str, Path]) -> None:
    if "remote" in paths and "remote" not in problem.spaces:
        reason = "it needs the MDS-UPDRS, and constraints that allow one"
        raise InputError(f"There is no remote form to save: {reason}.")
    for path in filter(Path.exists, paths.values()):
        try:
            Form.load(path)
        except InputError:
            message = f"{path} exists and is not a short form, so it is left as it is. Choose another path."
            raise InputError(message) from None
